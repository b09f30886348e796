// The array's attributes, and its conversions to numbers and text.
#include <nanobind/stl/string.h>

#include "bind.hpp"

namespace ambidex::python {
namespace {

using Self = nb::pointer_and_handle<ArrayObject>;

std::int64_t size_of(const ArrayObject& self) {
  std::int64_t size = 1;
  for (const std::int64_t extent : self.shape()) size *= extent;
  return size;
}

std::int64_t length_of(const ArrayObject& self) {
  const Shape shape = self.shape();
  if (shape.empty()) throw DTypeError("a 0-d array has no length, and cannot be iterated over");
  return shape[0];
}

/// Python's own conversion of the only element.
nb::object as_python_number(const ArrayObject& self, PyTypeObject& to) {
  if (!self.shape().empty()) {
    throw DTypeError("only a 0-d array is a number, but the shape is " + to_string(self.shape()) +
                     ". Index it, or call item()");
  }
  return nb::handle(reinterpret_cast<PyObject*>(&to))(to_number(self.value()));
}

bool truth_of(const ArrayObject& self) {
  if (size_of(self) != 1) {
    throw ValueError("the truth of an array of shape " + to_string(self.shape()) +
                     " is ambiguous. Use any() or all()");
  }
  return static_cast<bool>(nb::bool_(to_number(self.value())));
}

nb::object index_of(const ArrayObject& self) {
  if (!is_integer(self.dtype())) {
    throw DTypeError("only an integer array can be an index, not a " + std::string(to_string(self.dtype())) +
                     " one");
  }
  return as_python_number(self, PyLong_Type);
}

std::string text_of(const ArrayObject& self) {
  const Array value = self.value();
  const Call call(is_small(value));
  return to_string(value);
}

std::string representation_of(const ArrayObject& self) {
  const std::string opening = "Array(";
  std::string text = opening;
  for (const char letter : text_of(self)) {
    if (text.back() == '\n' && letter != '\n') text.append(opening.size(), ' ');
    text += letter;
  }
  if (size_of(self) == 0) text += ", shape=" + to_string(self.shape());
  return text + ", dtype=" + std::string(to_string(self.dtype())) + ")";
}

nb::object formatted(Self self, const nb::str& specification) {
  const bool is_number = self.p->shape().empty() && nb::len(specification) > 0;
  return (is_number ? to_number(self.p->value()) : nb::str(self.h)).attr("__format__")(specification);
}

nb::object namespace_of(const ArrayObject& /*self*/, std::optional<std::string_view> version) {
  constexpr std::array<std::string_view, 4> editions = {"2021.12", "2022.12", "2023.12", "2024.12"};
  if (version && std::find(editions.begin(), editions.end(), *version) == editions.end()) {
    throw ValueError("__array_namespace__: edition " + std::string(*version) +
                     " is not one from 2021.12 to 2024.12");
  }
  return nb::module_::import_("ambidex");
}

Result copy_of(const ArrayObject& self) {
  const Array value = self.value();
  return compute(is_small(value), [&] { return copy(value); });
}

void refuse_attribute(const ArrayObject& /*self*/, const nb::str& name) {
  const bool is_numpys =
      name.c_str()[0] != '_' && nb::hasattr(nb::module_::import_("numpy").attr("ndarray"), name);
  PyErr_Format(
      PyExc_AttributeError, "'ambidex.Array' object has no attribute %R%s", name.ptr(),
      is_numpys ? ". The arrays of ambidex.numpy have it: import ambidex.numpy as np, and call np.asarray(x)"
                : "");
  throw nb::python_error();
}

void bind_attributes(nb::class_<ArrayObject>& type) {
  type.def_prop_ro(
      "dtype", [](const ArrayObject& self) { return dtype_object(self.dtype()); },
      nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"), "The element type.");
  type.def_prop_ro(
      "shape", [](const ArrayObject& self) { return to_tuple(self.shape()); },
      nb::sig("def shape(self) -> tuple[int, ...]"), "The extent of each axis.");
  type.def_prop_ro("ndim", &ArrayObject::ndim, "The number of axes.");
  type.def_prop_ro("size", size_of, "The number of elements.");
  type.def_prop_ro(
      "device", [](const ArrayObject&) { return logical_device; },
      "The one logical device, 'auto'. See `location`.");
  type.def_prop_ro(
      "location",
      [](const ArrayObject& self) {
        const Array value = self.value();
        const Call call;
        return to_string(value.device());
      },
      "Evaluates the array, then says 'gpu' if the GPU holds its values, else 'cpu'.");
  type.def(
      "to_device",
      [](Self self, Given<OnDevice> device, nb::handle stream) {
        device.get();
        if (!stream.is_none()) throw ValueError("to_device: nothing moves, so there is no stream to name");
        return Result{nb::borrow(self.h)};
      },
      "device"_a, nb::kw_only(), "stream"_a = nb::none(),
      "The array itself, since there is one logical device.");
  type.def("__array_namespace__", namespace_of, nb::kw_only(), "api_version"_a = nb::none(),
           nb::sig("def __array_namespace__(self, *, api_version: str | None = None) -> types.ModuleType"));
  type.def("__len__", length_of);
  type.def("__getattr__", refuse_attribute,
           nb::sig("def __getattr__(self, name: str, /) -> typing.NoReturn"));
  type.def(
      "__iter__",
      [](Self self) {
        const nb::dict builtins = nb::builtins();
        return builtins["map"](self.h.attr("__getitem__"), builtins["range"](length_of(*self.p)));
      },
      nb::sig("def __iter__(self) -> typing.Iterator[Array]"));
}

void bind_conversions(nb::class_<ArrayObject>& type) {
  type.def(
      "item", [](const ArrayObject& self) { return to_number(self.value()); },
      nb::sig("def item(self) -> typing.Any"), "The only element, as a Python number.");
  type.def(
      "tolist", [](Self self) { return self.h.attr("__array__")().attr("tolist")(); },
      nb::sig("def tolist(self) -> typing.Any"), "The elements, as nested lists of Python numbers.");
  type.def("__bool__", truth_of);
  type.def("__index__", index_of, nb::sig("def __index__(self) -> int"));
  type.def(
      "__int__", [](const ArrayObject& self) { return as_python_number(self, PyLong_Type); },
      nb::sig("def __int__(self) -> int"));
  type.def(
      "__float__", [](const ArrayObject& self) { return as_python_number(self, PyFloat_Type); },
      nb::sig("def __float__(self) -> float"));
  type.def(
      "__complex__", [](const ArrayObject& self) { return as_python_number(self, PyComplex_Type); },
      nb::sig("def __complex__(self) -> complex"));
  type.def("__str__", text_of);
  type.def("__repr__", representation_of);
  type.def("__format__", formatted, nb::sig("def __format__(self, specification: str, /) -> str"));
  type.def("copy", copy_of, "The elements in memory of their own, in row-major order.");
  type.def("__copy__", copy_of);
  type.def("__deepcopy__", [](const ArrayObject& self, nb::handle /*memo*/) { return copy_of(self); });
  // A pickle holds a NumPy array, so it has no format of its own to keep readable.
  type.def(
      "__reduce__",
      [](Self self) {
        return nb::make_tuple(nb::module_::import_("ambidex").attr("asarray"),
                              nb::make_tuple(self.h.attr("__array__")()));
      },
      nb::sig("def __reduce__(self) -> tuple[typing.Any, ...]"));
}

}  // namespace

void bind_array(nb::class_<ArrayObject>& type) {
  bind_attributes(type);
  bind_conversions(type);
}

}  // namespace ambidex::python
