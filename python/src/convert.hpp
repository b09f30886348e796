// Python objects as the library's arguments, and its results as Python objects.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <vector>

#include "array_object.hpp"

namespace ambidex::python {

/// The `device` argument of the array API standard, which has only one value to name.
struct OnDevice {};
inline constexpr const char* logical_device = "auto";

/// Stands for a path in signatures.
struct Path {};

/// The key between square brackets.
using Key = std::vector<Index>;

/// Throws TypeError or ValueError when `object` cannot be a `T`.
template <class T>
T convert(nb::handle object);

template <>
Array convert(nb::handle object);
template <>
Operand convert(nb::handle object);
template <>
Scalar convert(nb::handle object);
template <>
DType convert(nb::handle object);
template <>
Shape convert(nb::handle object);
template <>
Axes convert(nb::handle object);
template <>
Index convert(nb::handle object);
template <>
Key convert(nb::handle object);
template <>
std::vector<Array> convert(nb::handle object);
template <>
OnDevice convert(nb::handle object);

/// Whether an operator should take `object` on, or leave it to the object's own reflected method.
bool is_operand(nb::handle object);

/// Whether it stands for a number argument of a function that is being compiled.
bool is_changing_number(nb::handle object);

/// `object` itself if it is an array, or else a new array.
nb::object to_array_object(nb::handle object);

/// The array within `object`. Throws TypeError if it is something else.
ArrayObject& own_array(nb::handle object);

/// A Python number as it is. NumPy's own scalars have a precision, and so are not plain.
std::optional<Scalar> plain_number(nb::handle object);

/// The `numpy.dtype`.
nb::handle dtype_object(DType dtype);

nb::tuple to_tuple(const Shape& shape);
nb::object to_python(Array value);

/// A message may quote a file's name or bytes, which need not be UTF-8.
nb::object decoded(std::string_view message);

/// The only element, as a Python number.
nb::object to_number(const Array& x);

[[noreturn]] void refuse_object(const char* expected, nb::handle object);

// How signatures spell each type that `convert` makes. Other types are left to nanobind.
template <class T>
inline constexpr std::nullptr_t type_name = nullptr;
template <>
inline constexpr auto type_name<Array> = nb::detail::const_name("ArrayLike");
template <>
inline constexpr auto type_name<Operand> = nb::detail::const_name("ArrayLike");
template <>
inline constexpr auto type_name<Scalar> = nb::detail::const_name("Number");
template <>
inline constexpr auto type_name<DType> = nb::detail::const_name("DTypeLike");
template <>
inline constexpr auto type_name<Shape> = nb::detail::const_name("ShapeLike");
template <>
inline constexpr auto type_name<Axes> = nb::detail::const_name("Axes");
template <>
inline constexpr auto type_name<Key> = nb::detail::const_name("Key");
template <>
inline constexpr auto type_name<std::vector<Array>> =
    nb::detail::const_name("collections.abc.Sequence[ArrayLike]");
template <>
inline constexpr auto type_name<OnDevice> = nb::detail::const_name("str");
template <>
inline constexpr auto type_name<Path> = nb::detail::const_name("PathLike");
template <class T>
inline constexpr auto type_name<std::optional<T>> = type_name<T>;

/// An object that signatures call a `T`. As a parameter it is converted within the function, where a failure
/// can say what was wrong.
template <class T>
struct Given {
  nb::handle object;

  T get() const {
    if constexpr (requires(T value) { value.has_value(); }) {
      return object.is_none() ? T() : T(convert<typename T::value_type>(object));
    } else {
      return convert<T>(object);
    }
  }
};

/// A result that is an Array already.
struct Result {
  nb::object object;
};

}  // namespace ambidex::python

namespace nanobind::detail {

template <class T>
struct type_caster<ambidex::python::Given<T>> {
  NB_TYPE_CASTER(ambidex::python::Given<T>, ambidex::python::type_name<T>)
  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return true;
  }
};

template <>
struct type_caster<ambidex::python::Result> {
  NB_TYPE_CASTER(ambidex::python::Result, const_name<ambidex::python::ArrayObject>())
  static handle from_cpp(Value result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return result.object.release();
  }
};

}  // namespace nanobind::detail
