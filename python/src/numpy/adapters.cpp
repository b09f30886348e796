// The steps between an ndarray, an `ambidex.Array` and NumPy's own array, for the package's Python code.
#include "numpy/host.hpp"
#include "numpy/ndarray.hpp"

namespace ambidex::python {
namespace {

/// An ndarray that takes the place of `result`, which a function of `ambidex` has just made.
nb::object owned(nb::handle result) {
  return Py_TYPE(result.ptr()) == Ndarray::type ? nb::borrow(result)
                                                : to_ndarray(ArrayObject(own_array(result)));
}

nb::object owned_or_scalar(nb::handle result) {
  const ArrayObject& array = own_array(result);
  return array.ndim() == 0 ? to_numpy_result(array.value()) : owned(result);
}

Shape first_axes(std::size_t count) {
  Shape axes;
  while (axes.size() < count) axes.push_back(std::ssize(axes));
  return axes;
}

nb::object copy_like_tuple(nb::handle x, const nb::tuple& models) {
  return copy_like(x, {PySequence_Fast_ITEMS(models.ptr()), models.size()});
}

/// None unless `object` is one of NumPy's arrays that we can read.
nb::object imported(nb::handle object) {
  std::optional<Array> value = copy_of_numpy_array(object);
  if (!value) return nb::none();
  PyObject* model = object.ptr();
  Shape order = order_of_result(value->shape(), {&model, 1});
  return to_ndarray(ArrayObject(std::move(*value)).in_order(std::move(order)));
}

nb::object shared(nb::handle object) {
  if (!memory_of_numpy_array(object)) return nb::none();
  const nb::object borrowed = nb::module_::import_("ambidex._core").attr("_borrow")(object);
  ArrayObject array = own_array(borrowed);
  PyObject* model = object.ptr();
  Shape order = order_of_result(array.shape(), {&model, 1});
  return to_ndarray(std::move(array).in_order(std::move(order)));
}

nb::object lent(nb::handle x) {
  ArrayObject& array = own_array(x);
  array.window();
  array.make_row_major();
  return to_numpy_array(array.memory(Device::cpu, true));
}

nb::object view_like_outline(nb::handle x, nb::handle outline) {
  ArrayObject view = ArrayObject::view(x, window_of_outline(outline, own_array(x).window()));
  const bool is_writable = nb::cast<bool>(outline.attr("flags").attr("writeable"));
  return to_ndarray(is_writable ? std::move(view) : std::move(view).read_only());
}

nb::object cast_to(nb::handle x, Given<DType> given) {
  const DType dtype = given.get();
  Array value = own_array(x).value();
  {
    const Call call(is_small(value));
    value = independent(cast_as_numpy(std::move(value), dtype));
  }
  PyObject* model = x.ptr();
  Shape order = order_of_result(value.shape(), {&model, 1});
  return to_ndarray(ArrayObject(std::move(value)).in_order(std::move(order)));
}

/// In bytes.
nb::tuple strides_of(nb::handle x) {
  const ArrayObject& array = own_array(x);
  Strides strides = array.apparent_strides().value_or(Window(array.shape()).strides());
  for (std::int64_t& step : strides) step *= static_cast<std::int64_t>(itemsize(array.whole().dtype()));
  return to_tuple(strides);
}

}  // namespace

nb::object copy_like(nb::handle x, std::span<PyObject* const> models) {
  const ArrayObject& array = own_array(x);
  Array value = array.value();
  Shape order = order_of_result(value.shape(), models);
  // Values never change, so two arrays can share all of one until either is written. But a program that asks
  // for another order wants it for the work that follows.
  PyObject* source = x.ptr();
  const bool is_as_wanted =
      !array.apparent_strides() || (!array.parent() && order_of_result(value.shape(), {&source, 1}) == order);
  if (!is_as_wanted || is_borrowed(value) || is_small(value)) {
    const Call call(is_small(value));
    value = order.empty() ? copy(value)
                          : moveaxis(copy(permute_dims(value, order)), first_axes(order.size()), order);
  }
  return to_ndarray(ArrayObject(std::move(value)).in_order(std::move(order)));
}

void bind_adapters(nb::module_& module) {
  const auto define = [&](const char* name, auto function, const char* parameters,
                          const char* returned = "typing.Any") {
    module.def(name, function,
               nb::sig((std::string("def ") + name + "(" + parameters + ", /) -> " + returned).c_str()));
  };
  define("_own", owned, "result: object");
  define("_result", owned_or_scalar, "result: object");
  define("_copy_like", copy_like_tuple, "x: object, models: tuple[object, ...]");
  define("_import", imported, "x: object");
  define("_share", shared, "x: object");
  define("_lend", lent, "x: object");
  define(
      "_snapshot", [](nb::handle x) { return to_numpy_array(own_array(x).memory(Device::cpu, false, true)); },
      "x: object");
  define(
      "_outline", [](nb::handle x) { return outline_of(own_array(x).window(), own_array(x).is_writable()); },
      "x: object");
  define("_view_like", view_like_outline, "x: object, outline: object");
  define(
      "_view", [](nb::handle x) { return to_ndarray(ArrayObject::view(x, own_array(x).window())); },
      "x: object");
  define(
      "_as_array", [](nb::handle x) { return ArrayObject::view(x, own_array(x).window()); }, "x: object",
      "Array");
  define(
      "_part",
      [](nb::handle x, bool is_imaginary) {
        if (!is_complex(own_array(x).dtype())) refuse_object("a complex array", x);
        return to_ndarray(ArrayObject::view(x, is_imaginary ? Part::imaginary : Part::real));
      },
      "x: object, imaginary: bool");
  define("_cast", cast_to, "x: object, dtype: DTypeLike");
  define("_strides", strides_of, "x: object", "tuple[int, ...]");
  define(
      "_parent",
      [](nb::handle x) { return own_array(x).parent() ? nb::borrow(own_array(x).parent()) : nb::none(); },
      "x: object");
  define(
      "_is_foreign", [](nb::handle x) { return own_array(x).is_foreign(); }, "x: object", "bool");
  define(
      "_is_writable", [](nb::handle x) { return own_array(x).is_writable(); }, "x: object", "bool");
  define(
      "_set_writable", [](nb::handle x, bool writable) { own_array(x).set_writable(writable); },
      "x: object, writable: bool", "None");
  define(
      "_become", [](nb::handle x, Given<Array> value) { own_array(x).become(value.get()); },
      "x: object, value: object", "None");
}

}  // namespace ambidex::python
