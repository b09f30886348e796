// Evaluation, pins, and facts about the machine and the namespace.
#include <nanobind/stl/string.h>

#include "bind.hpp"

namespace ambidex::python {
namespace {

class Pin {
 public:
  explicit Pin(std::string_view name) {
    const Device device = parse_device(name);
    const Call call(device != Device::gpu);
    use_.emplace(device);
  }
  void release() { use_.reset(); }

 private:
  std::optional<Use> use_;
};

void evaluate(const nb::args& objects) {
  std::vector<Array> arrays;
  for (const nb::handle object : objects) {
    const ArrayObject* array = as_array_object(object);
    if (array == nullptr) refuse_object("an Ambidex array", object);
    // A view is read anew for each use, so what must be stored is its parent, unless it is only a part of
    // that.
    Array value = array->value();
    arrays.push_back(value.size() >= array->whole().size() ? array->whole() : value);
  }
  const Call call(is_small(arrays));
  eval(arrays);
}

nb::dict describe_machine() {
  const Info machine = [] {
    const Call call;
    return info();
  }();
  const nb::object dict = nb::builtins()["dict"];
  nb::object fields =
      dict("version"_a = machine.version, "cpu"_a = machine.cpu, "threads"_a = machine.threads,
           "simd"_a = machine.simd, "blas"_a = machine.blas, "blas_kernel"_a = machine.blas_kernel,
           "no_gpu_reason"_a = machine.no_gpu_reason, "profile"_a = machine.profile);
  if (const std::optional<GpuInfo>& gpu = machine.gpu) {
    fields["gpu"] =
        dict("name"_a = gpu->name, "compute_capability"_a = gpu->compute_capability, "driver"_a = gpu->driver,
             "multiprocessors"_a = gpu->multiprocessors, "memory_bytes"_a = gpu->memory_bytes);
  }
  return nb::borrow<nb::dict>(fields);
}

nb::list every_dtype() {
  nb::list dtypes;
  for (int i = 0; i <= static_cast<int>(DType::complex128); ++i)
    dtypes.append(dtype_object(static_cast<DType>(i)));
  return dtypes;
}

}  // namespace

void bind_devices(nb::module_& module) {
  module.def("eval", evaluate, nb::sig("def eval(*arrays: Array) -> None"),
             "Computes the arrays together and waits. Results never depend on it; timings do.");
  module.def("gpu_available", gpu_available, nb::call_guard<Call>(),
             "Whether work can run on a GPU. The first call starts CUDA.");
  module.def("trim_memory", trim_memory, nb::call_guard<Call>(),
             "Returns cached memory to the system, on both devices.");
  module.def(
      "current_device", [] { return to_string(current_device()); },
      "This thread's innermost `use`, or else AMBIDEX_DEVICE, or else 'auto'.");
  nb::class_<Pin>(module, "_Pin").def(nb::init<std::string_view>()).def("release", &Pin::release);
  module.def("_info", describe_machine, nb::sig("def _info() -> dict[str, typing.Any]"));

  module.attr("_logical_device") = logical_device;
  module.attr("_max_ndim") = max_ndim;
  module.def(
      "_check_device", [](Given<OnDevice> device) { device.get(); }, "device"_a.none());
  module.def("_dtypes", every_dtype, nb::sig("def _dtypes() -> list[numpy.dtype[typing.Any]]"));
  module.def(
      "_checked_dtype", [](Given<DType> dtype) { return dtype_object(dtype.get()); },
      nb::sig("def _checked_dtype(dtype: DTypeLike, /) -> numpy.dtype[typing.Any]"));
}

}  // namespace ambidex::python
