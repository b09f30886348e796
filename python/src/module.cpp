// The extension module, and how the library's errors and warnings reach Python.
#include <system_error>

#include "bind.hpp"
#include "bridge.hpp"
#include "numpy/host.hpp"

namespace ambidex::python {
namespace {

nb::object class_in(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

template <class Kind>
bool is(const Error& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

/// A failure of the system ends with the system's own words for it.
nb::object file_error_class(std::string_view message) {
  const auto is_due_to = [&](std::errc reason) {
    return message.find(": " + std::make_error_code(reason).message()) != std::string_view::npos;
  };
  if (is_due_to(std::errc::no_such_file_or_directory)) return nb::borrow(PyExc_FileNotFoundError);
  if (is_due_to(std::errc::permission_denied)) return nb::borrow(PyExc_PermissionError);
  return class_in("ambidex._errors", "FileError");
}

nb::object exception_class(const Error& error) {
  if (is<AxisError>(error)) return class_in("numpy.exceptions", "AxisError");
  if (is<OverflowError>(error)) return nb::borrow(PyExc_OverflowError);
  if (is<ValueError>(error)) return nb::borrow(PyExc_ValueError);
  if (is<DTypeError>(error)) return nb::borrow(PyExc_TypeError);
  if (is<IndexError>(error)) return nb::borrow(PyExc_IndexError);
  if (is<SingularMatrix>(error)) return class_in("ambidex._errors", "SingularMatrix");
  if (is<NotPositiveDefinite>(error)) return class_in("ambidex._errors", "NotPositiveDefinite");
  if (is<NotFinite>(error)) return class_in("ambidex._errors", "NotFinite");
  if (is<NumericalError>(error)) return class_in("numpy.linalg", "LinAlgError");
  if (is<CompileError>(error)) return class_in("ambidex._errors", "CompileError");
  if (is<DeviceError>(error)) return class_in("ambidex._errors", "DeviceError");
  if (is<OutOfMemory>(error)) return nb::borrow(PyExc_MemoryError);
  if (is<FileError>(error)) return file_error_class(error.what());
  return nb::borrow(is<Interrupted>(error) ? PyExc_KeyboardInterrupt : PyExc_RuntimeError);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (PyErr_Occurred() != nullptr) return;  // A signal handler raised it.
    PyErr_SetObject(exception_class(error).ptr(), decoded(error.what()).ptr());
  }
}

void show(const Warning& warning) {
  const nb::gil_scoped_acquire gil;
  const bool numerical = warning.kind == Warning::Kind::ill_conditioned;
  // Numerical warnings come through a function of linalg.py, and belong to its caller.
  class_in("warnings", "warn")(
      decoded(warning.message),
      numerical ? class_in("ambidex._errors", "IllConditionedWarning") : nb::borrow(PyExc_RuntimeWarning),
      numerical ? 2 : 1);
}

/// Gives every function of the same type as `example` the attribute that `inspect.signature` looks for.
/// Wrapping each in Python would cost more than a small operation does.
void add_signatures(nb::handle example) {
  const nb::object signature = class_in("builtins", "property")(nb::cpp_function(
      [](nb::handle function) { return class_in("ambidex._signatures", "signature_of")(function); }));
  PyTypeObject* const type = Py_TYPE(example.ptr());
  nb::borrow<nb::dict>(type->tp_dict)["__signature__"] = signature;
  PyType_Modified(type);
}

constexpr Bridge bridge = {.to_array =
                               [](nb::handle object) {
                                 Array value = convert<Array>(object);
                                 const Call call(is_small(value));
                                 return independent(std::move(value));
                               },
                           .from_array = to_python,
                           .to_dtype = convert<DType>,
                           .call =
                               [](const std::function<void()>& work) {
                                 const Call call;
                                 work();
                               }};

void bind_module(nb::module_& module) {
  nb::set_leak_warnings(false);  // Programs may hold arrays until they exit.
  nb::register_exception_translator(translate);
  set_warning_handler(show);
  install_call_hooks();
  import_numpy_api();
  dtype_object(DType::boolean);  // NumPy is imported now, while no other thread can be waiting for it here.
  current_device();              // A senseless AMBIDEX_* variable stops the import, not some later call.

  module.attr("__version__") = AMBIDEX_VERSION;
  module.attr("__array_api_version__") = "2024.12";
  module.attr("_bridge") = nb::capsule(&bridge);

  nb::class_<ArrayObject> type(module, "Array", nb::is_final(), nb::is_weak_referenceable(), nb::pooled(),
                               "An N-dimensional array. Make one with asarray, zeros, arange or the like.");
  bind_array(type);
  bind_compile(module);
  bind_creation(module);
  bind_devices(module);
  bind_elementwise(module, type);
  bind_exchange(module, type);
  bind_fft(module);
  bind_files(module);
  bind_iterate(module);
  bind_linalg(module);
  bind_manipulation(module);
  bind_numpy(module);
  bind_pde(module);
  bind_profiling(module);
  bind_random(module);
  bind_reductions(module);
  bind_searching(module);
  bind_signal(module);
  bind_sparse(module);
  bind_ufuncs(module, type);
  bind_views(module, type);
  add_signatures(module.attr("sum"));
  add_signatures(type.attr("copy"));
  add_signatures(nb::cast(ArrayObject(Array())).attr("copy"));
}

}  // namespace
}  // namespace ambidex::python

NB_MODULE(_core, module) { ambidex::python::bind_module(module); }
