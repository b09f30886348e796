// Square brackets, `len` and iteration on `ambidex.numpy.ndarray`.
#include "keys.hpp"
#include "numpy/host.hpp"
#include "numpy/ndarray.hpp"
#include "short_vectors.hpp"

namespace ambidex::python {
namespace {

/// A key of a few integers and nothing else.
class Position {
 public:
  explicit Position(PyObject* key) {
    const bool is_tuple = PyTuple_CheckExact(key);
    const std::span<PyObject* const> items(is_tuple ? PySequence_Fast_ITEMS(key) : &key,
                                           is_tuple ? PyTuple_GET_SIZE(key) : 1);
    if (items.size() > indices_.size()) return;
    for (PyObject* item : items) {
      const std::optional<std::int64_t> index = integer_in(item);
      if (!index) return;
      indices_[count_++] = *index;
    }
    is_valid_ = true;
  }

  explicit operator bool() const { return is_valid_; }
  bool picks_element_of(const ArrayObject& array) const { return is_valid_ && count_ == array.ndim(); }
  std::span<const std::int64_t> indices() const { return {indices_.data(), count_}; }

 private:
  std::array<std::int64_t, 6> indices_;
  std::size_t count_ = 0;
  bool is_valid_ = false;
};

[[gnu::noinline]] nb::object read_key(nb::handle self, PyObject* given) {
  ArrayObject& array = array_in(self.ptr());
  if (std::optional<Array> taken = take_short(array, given))
    return to_ndarray(ArrayObject(std::move(*taken)));
  if (const BasicKey basic(given); basic) {
    if (basic.gives_view_of(array)) return to_ndarray_view(self, array.sliced(basic.indices()));
    array.note_slow_element(false);
  }
  const Key key = convert<Key>(given);
  if (!holds<Array>(key) && !picks_one_element(key, array.ndim()))
    return to_ndarray_view(self, array.sliced(key));
  Array value = array.value();
  {
    const Call call(is_small(value) && is_small(key));
    value = independent(value.get(key));
  }
  return holds<Ellipsis>(key) ? to_ndarray(ArrayObject(std::move(value))) : to_numpy_result(std::move(value));
}

/// Null unless the key picks one element that is at hand. It is kept apart from `read_key`, whose larger
/// frame would slow a loop over elements.
nb::object read_element(PyObject* self, PyObject* key) {
  const Position position(key);
  const Element element = position ? array_in(self).element(position.indices(), false) : Element();
  return element.address != nullptr ? to_numpy_scalar(element.address, element.dtype) : nb::object();
}

/// `given` in the type of the array that it is assigned to.
Operand assigned_value(nb::handle given, DType dtype) {
  if (ElementSpace element; pack_number(given, dtype, &element)) return to_scalar(&element, dtype);
  const bool is_readable =
      as_array_object(given) != nullptr || memory_of_numpy_array(given) || is_changing_number(given);
  const nb::object source = is_readable
                                ? nb::borrow(given)
                                : nb::module_::import_("numpy").attr("asarray")(given, dtype_object(dtype));
  Array value = convert<Array>(source);
  if (value.dtype() == dtype) return value;
  const Call call(is_small(value));
  return cast_as_numpy(std::move(value), dtype);
}

nb::object write_region(ArrayObject& array, const Window& region, nb::handle given) {
  // `a[key] += b` ends by assigning the view that it has just changed to itself.
  const ArrayObject* source = as_array_object(given);
  if (source != nullptr && array.is_writable() && array.coincides(region, *source)) return nb::none();
  if (assign_short(array, region, given.ptr())) return nb::none();
  Operand value = assigned_value(given, array.dtype());
  const bool small = is_small(value);
  if (region.shape() == array.shape() && region == array.window()) {
    array.set(Key{ellipsis}, std::move(value), small);
  } else {
    array.set(region, std::move(value), small);
  }
  return nb::none();
}

nb::object write_key(nb::handle self, PyObject* given, nb::handle value) {
  ArrayObject& array = array_in(self.ptr());
  if (const Position position(given); position.picks_element_of(array)) {
    const DType dtype = array.dtype();
    ElementSpace packed;
    if (!pack_number(value, dtype, &packed)) {
      // Only NumPy knows what to say of a sequence in the place of a number.
      const ArrayObject* source = as_array_object(value);
      if (source != nullptr ? source->ndim() > 0 : !is_changing_number(value)) return {};
    } else if (void* element = array.element(position.indices(), true).address) {
      copy_element(element, &packed, dtype);
      return nb::none();
    } else {
      array.note_slow_element(true);
    }
  }
  if (const BasicKey basic(given); basic) return write_region(array, array.sliced(basic.indices()), value);
  const Key key = convert<Key>(given);
  if (!holds<Array>(key)) return write_region(array, array.sliced(key), value);
  Operand operand = assigned_value(value, array.dtype());
  const bool small = is_small(key) && is_small(operand);
  array.set(key, std::move(operand), small);
  return nb::none();
}

// While a function is being compiled, NumPy cannot be asked for its own error.
PyObject* get_by_key(PyObject* self, PyObject* key) noexcept {
  const auto quick = [&] {
    nb::object element = read_element(self, key);
    return element ? std::move(element) : read_key(self, key);
  };
  return attempt(
      quick, [&] { return general_function("get_item")(nb::handle(self), nb::handle(key)); }, is_recording());
}

int set_by_key(PyObject* self, PyObject* key, PyObject* value) noexcept {
  if (value == nullptr) {
    PyErr_SetString(PyExc_ValueError, "cannot delete array elements");
    return -1;
  }
  const auto general = [&] {
    return general_function("set_item")(nb::handle(self), nb::handle(key), nb::handle(value));
  };
  return nb::steal(attempt([&] { return write_key(self, key, value); }, general, is_recording())) ? 0 : -1;
}

Py_ssize_t length(PyObject* self) noexcept {
  Py_ssize_t extent = -1;
  nb::steal(translated([&] {
    const Shape& shape = own_array(self).shape();
    if (shape.empty()) throw DTypeError("len() of unsized object");
    extent = shape[0];
    return nb::none();
  }));
  return extent;
}

PyObject* iterator(PyObject* self) noexcept {
  return translated([&] {
    const ArrayObject& array = own_array(self);
    if (array.ndim() == 0) throw DTypeError("iteration over a 0-d array");
    if (array.ndim() == 1) return nb::steal(PySeqIter_New(self));
    // A view keeps its window, which an owner would make again for each row.
    return nb::steal(PySeqIter_New(to_ndarray_view(self, array.window()).ptr()));
  });
}

}  // namespace

PyObject* item_of_sequence(PyObject* self, Py_ssize_t index) noexcept {
  const auto quick = [&]() -> nb::object {
    ArrayObject& array = array_in(self);
    const Element element = index >= 0 ? array.element(std::array{std::int64_t{index}}, false) : Element();
    if (element.address != nullptr) return to_numpy_scalar(element.address, element.dtype);
    const Shape& shape = array.shape();
    if (shape.empty() || index < 0 || index >= shape[0]) return {};
    if (shape.size() > 1) return to_ndarray_view(self, array.sliced(std::array{Index(index)}));
    return read_key(self, nb::int_(index).ptr());
  };
  return attempt(quick, [&] {
    const Shape& shape = own_array(self).shape();
    if (!shape.empty() && index >= 0 && index < shape[0]) return read_key(self, nb::int_(index).ptr());
    PyErr_SetString(PyExc_IndexError,
                    "index out of bounds");  // This ends every iteration, so it is not thrown.
    return nb::object();
  });
}

void add_indexing_slots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(), {slot(Py_mp_subscript, get_by_key), slot(Py_mp_ass_subscript, set_by_key),
                             slot(Py_mp_length, length), slot(Py_sq_length, length),
                             slot(Py_sq_item, item_of_sequence), slot(Py_tp_iter, iterator)});
}

}  // namespace ambidex::python
