// Passing memory to and from other libraries, through DLPack and NumPy.
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <string>

#include "bind.hpp"

namespace ambidex::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;
using Pair = std::pair<int, int>;

nb::dlpack::dtype dlpack_type(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = is_complex(dtype) ? Code::Complex : Code::Float;
  if (is_integer(dtype)) code = is_signed_integer(dtype) ? Code::Int : Code::UInt;
  if (dtype == DType::boolean) code = Code::Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

Pair dlpack_device(Device side) {
  return {side == Device::gpu ? nb::device::cuda::value : nb::device::cpu::value, 0};
}

[[noreturn]] void refuse_exchange(const std::string& reason) {
  throw nb::buffer_error(("DLPack: " + reason).c_str());
}

Device side_of(Pair device) {
  const auto [kind, number] = device;
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return Device::cpu;
  if ((kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) && number == 0)
    return Device::gpu;
  refuse_exchange(
      "device (" + std::to_string(kind) + ", " + std::to_string(number) +
      ") is neither the host nor the first CUDA device. CUDA_VISIBLE_DEVICES chooses which is first");
}

DType dtype_of_tensor(const Tensor& tensor) {
  for (int i = 0; i <= static_cast<int>(DType::complex128); ++i) {
    if (dlpack_type(static_cast<DType>(i)) == tensor.dtype()) return static_cast<DType>(i);
  }
  refuse_exchange("elements of " + std::to_string(tensor.dtype().bits) + " bits with type code " +
                  std::to_string(tensor.dtype().code) + " are not supported. Convert them first");
}

/// Work on GPU memory is ordered after the default stream, which `from_dlpack` has made wait for the
/// producer.
Memory describe(const Tensor& tensor) {
  return {.data = const_cast<void*>(tensor.data()),
          .dtype = dtype_of_tensor(tensor),
          .shape = Shape(std::span(tensor.shape_ptr(), tensor.ndim())),
          .strides = Shape(std::span(tensor.stride_ptr(), tensor.ndim())),
          .device = side_of({tensor.device_type(), tensor.device_id()})};
}

ArrayObject borrowed(nb::handle source) {
  nb::ndarray<> changeable;
  const bool writable = nb::try_cast(source, changeable, false);
  Tensor tensor(changeable);
  if (!writable && !nb::try_cast(source, tensor, false))
    refuse_exchange("the object does not describe its memory");
  Memory memory = describe(tensor);
  memory.writable = writable;
  memory.owner = std::make_shared<Tensor>(tensor);
  return ArrayObject::over(memory);
}

Result copied(nb::handle source) {
  const auto tensor = nb::cast<Tensor>(source, false);
  const Memory memory = describe(tensor);
  return compute(tensor.size() <= small_size,
                 [&] { return copy_from(memory.data, memory.dtype, memory.shape, memory.strides); });
}

/// An object with `__dlpack__` and, for host memory, the buffer protocol.
nb::object exported(const Memory& memory) {
  const nb::capsule owner(new std::shared_ptr<void>(memory.owner),
                          [](void* held) noexcept { delete static_cast<std::shared_ptr<void>*>(held); });
  const std::vector<std::size_t> shape(memory.shape.begin(), memory.shape.end());
  const auto as = [&]<class... Access>() {
    return nb::cast(nb::ndarray<nb::array_api, Access...>(memory.data, shape.size(), shape.data(), owner,
                                                          memory.strides.data(), dlpack_type(memory.dtype),
                                                          dlpack_device(memory.device).first));
  };
  return memory.writable ? as.operator()<>() : as.operator()<nb::ro>();
}

/// A copy that belongs to the receiver alone.
Memory lent_copy(const ArrayObject& self, Device side) {
  const Array value = self.value();
  const Call call(side == Device::cpu && is_small(value));
  Array own = copy(value);
  return lend(own, side);
}

nb::object to_numpy(ArrayObject& self, nb::handle dtype, std::optional<bool> must_copy) {
  const Memory memory =
      must_copy == true ? lent_copy(self, Device::cpu) : self.memory(Device::cpu, false, must_copy != false);
  const nb::module_ numpy = nb::module_::import_("numpy");
  return numpy.attr("asarray")(numpy.attr("from_dlpack")(exported(memory)), dtype,
                               "copy"_a = must_copy == false ? must_copy : std::nullopt);
}

/// Where shared memory must stay, if the array has any.
std::optional<Device> home_of(const ArrayObject& self) {
  const Array root = self.whole();
  if (!is_borrowed(root)) return std::nullopt;
  const Call call(true);
  return root.device();
}

Device export_side(const ArrayObject& self) {
  return home_of(self).value_or(current_device() == Device::gpu ? Device::gpu : Device::cpu);
}

/// DLPack's numbers for the two default streams are also CUDA's handles for them.
void order_consumer(Device side, std::optional<std::intptr_t> stream) {
  if (side == Device::cpu || stream == -1) return;
  const Call call;
  order_after_gpu_work(reinterpret_cast<void*>(stream.value_or(0)));  // NOLINT(performance-no-int-to-ptr)
}

/// The side for a consumer's `dl_device`. We have neither pinned nor managed memory to give.
Device side_asked(Pair device) {
  const Device side = side_of(device);
  const std::string name =
      "device (" + std::to_string(device.first) + ", " + std::to_string(device.second) + ")";
  if (device != dlpack_device(side))
    refuse_exchange("memory cannot be given on " + name + ", only on the host, (1, 0), or on CUDA, (2, 0)");
  if (const Call call; side == Device::cpu || gpu_available()) return side;
  refuse_exchange("memory cannot be given on " + name + ", since there is no GPU. ambidex.info() says why");
}

/// Whether a stride is negative, on which PyTorch aborts. Strides that are never taken are made positive.
bool runs_backwards(Memory& memory) {
  const bool is_empty = std::find(memory.shape.begin(), memory.shape.end(), 0) != memory.shape.end();
  for (std::size_t axis = 0; axis < memory.strides.size(); ++axis) {
    if (is_empty || memory.shape[axis] == 1) memory.strides[axis] = std::abs(memory.strides[axis]);
  }
  return std::any_of(memory.strides.begin(), memory.strides.end(),
                     [](std::int64_t step) { return step < 0; });
}

/// nanobind has no way to set the flag. A capsule from before version 1 has no flags.
void mark_as_copied(nb::handle capsule) {
  struct VersionedTensorHead {  // DLManagedTensorVersioned, up to its tensor.
    std::uint32_t version[2];
    void* context;
    void (*deleter)(void*);
    std::uint64_t flags;
  };
  constexpr const char* name = "dltensor_versioned";
  constexpr std::uint64_t is_copied = 1 << 1;
  if (PyCapsule_IsValid(capsule.ptr(), name) != 0)
    static_cast<VersionedTensorHead*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags |= is_copied;
}

nb::object to_dlpack(ArrayObject& self, std::optional<std::intptr_t> stream, std::optional<Pair> max_version,
                     std::optional<Pair> device, std::optional<bool> must_copy) {
  const Device side = device ? side_asked(*device) : export_side(self);
  if (stream && (*stream < -1 || (side == Device::cpu && *stream != -1))) {
    throw ValueError("__dlpack__: stream " + std::to_string(*stream) + " does not apply to memory on the " +
                     std::string(to_string(side)));
  }
  // Before version 1, DLPack cannot say that memory is read-only.
  const bool can_share = home_of(self).value_or(side) == side &&
                         (self.is_writable() || (max_version && max_version->first >= 1));
  if (!can_share && must_copy == false)
    refuse_exchange("the array is read-only or held on the other device, but copy=False");
  bool is_shared = can_share && must_copy != true;
  Memory memory = is_shared ? self.memory(side, true) : lent_copy(self, side);
  if (is_shared && runs_backwards(memory) && must_copy != false) {
    is_shared = false;
    memory = {};
    memory = lent_copy(self, side);
  }
  order_consumer(side, stream);
  nb::object capsule = exported(memory).attr("__dlpack__")("max_version"_a = max_version);
  if (!is_shared) mark_as_copied(capsule);
  return capsule;
}

}  // namespace

void bind_exchange(nb::module_& module, nb::class_<ArrayObject>& type) {
  module.def("_borrow", borrowed);
  module.def("_copy_from", copied);
  type.def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none(),
           nb::sig("def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> "
                   "numpy.typing.NDArray[typing.Any]"),
           "The elements as a read-only NumPy array over the same memory, or as a writable copy.");
  type.def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Shares the memory, for reading and writing: on the GPU if that is pinned or asked for, else on "
           "the host. A view that runs backwards is copied, unless `copy` is false.");
  type.def(
      "__dlpack_device__", [](const ArrayObject& self) { return dlpack_device(export_side(self)); },
      "The device on which `__dlpack__` would share the memory.");
}

}  // namespace ambidex::python
