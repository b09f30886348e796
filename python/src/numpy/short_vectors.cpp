#include "numpy/short_vectors.hpp"

#include "numpy/host.hpp"

namespace ambidex::python {
namespace {

std::optional<StridedVector> vector_in(PyObject* object, bool for_writing = false) {
  ArrayObject* array = as_array_object(object);
  return array != nullptr ? array->short_vector(nullptr, for_writing) : std::nullopt;
}

/// A vector like `model`, or a number that leaves the type to it.
std::optional<VectorOperand> operand_beside(const StridedVector& model, PyObject* object) {
  if (PyFloat_CheckExact(object)) return Scalar(PyFloat_AS_DOUBLE(object));
  if (const std::optional<StridedVector> vector = vector_in(object))
    return vector->size == model.size && vector->dtype == model.dtype ? std::optional<VectorOperand>(*vector)
                                                                      : std::nullopt;
  if (PyLong_CheckExact(object)) return plain_number(object);
  const std::optional<TypedNumber> number = numpy_number(object);
  return number && result_type(model.dtype, number->dtype) == model.dtype
             ? std::optional<VectorOperand>(number->value)
             : std::nullopt;
}

}  // namespace

nb::object combine_short(Arithmetic operation, PyObject* a, PyObject* b) {
  const bool is_reflected = as_array_object(a) == nullptr;
  const std::optional<StridedVector> vector = vector_in(is_reflected ? b : a);
  const std::optional<VectorOperand> other =
      vector ? operand_beside(*vector, is_reflected ? a : b) : std::nullopt;
  if (!vector || !other) return {};
  const VectorOperand own = *vector;
  const auto fill = [&](void* data) {
    combine_vectors(operation, is_reflected ? *other : own, is_reflected ? own : *other,
                    {data, static_cast<std::int64_t>(itemsize(vector->dtype)), vector->size, vector->dtype});
  };
  return to_ndarray(ArrayObject(generate({vector->size}, vector->dtype, std::cref(fill))));
}

bool combine_short_in_place(Arithmetic operation, PyObject* target, PyObject* other) {
  const std::optional<StridedVector> vector = vector_in(target, true);
  const std::optional<VectorOperand> operand = vector ? operand_beside(*vector, other) : std::nullopt;
  if (!vector || !operand) return false;
  combine_vectors(operation, *vector, *operand, *vector);
  return true;
}

bool assign_short(ArrayObject& array, const Window& region, PyObject* value) {
  const std::optional<StridedVector> vector = array.short_vector(&region, true);
  const std::optional<VectorOperand> source = vector ? operand_beside(*vector, value) : std::nullopt;
  if (!vector || !source) return false;
  copy_vector(*source, *vector);
  return true;
}

nb::object dot_short(PyObject* a, PyObject* b) {
  const std::optional<StridedVector> left = vector_in(a);
  const std::optional<StridedVector> right = left ? vector_in(b) : std::nullopt;
  if (!left || !right || left->dtype != right->dtype || is_complex(left->dtype)) return {};
  ElementSpace total;
  dot_vectors(*left, *right, &total);
  return to_numpy_scalar(&total, left->dtype);
}

}  // namespace ambidex::python
