#include "base/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ambidex/error.hpp"
#include "base/scalar/cast.hpp"
#include "base/text.hpp"

namespace ambidex {
namespace {

bool needs_double_precision(DType t) {
  return is_floating(t) ? real_type(t) == DType::float64 : itemsize(t) > 2;
}

template <class Integer>
bool in_range(const Scalar::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return std::in_range<Integer>(*integer);
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return std::in_range<Integer>(*large);
  if (const auto* real = std::get_if<double>(&value)) {
    using Limits = std::numeric_limits<Integer>;
    return std::trunc(*real) >= static_cast<double>(Limits::min()) && *real < std::ldexp(1.0, Limits::digits);
  }
  return true;
}

std::string describe(const Scalar& number) {
  return std::visit(
      [](auto value) {
        if constexpr (std::is_same_v<decltype(value), std::complex<double>>) {
          return text("{}{:+}j", value.real(), value.imag());
        } else {
          return text("{}", value);
        }
      },
      number.value());
}

}  // namespace

std::string_view to_string(DType dtype) { return detail::type_info(dtype).name; }

DType parse_dtype(std::string_view name) {
  for (const detail::TypeInfo& row : detail::type_table) {
    if (row.name == name) return row.dtype;
  }
  std::string known;
  for (const detail::TypeInfo& row : detail::type_table)
    known += text("{}{}", known.empty() ? "" : ", ", row.name);
  throw DTypeError(text("unknown dtype \"{}\". Choose one of {}", name, known));
}

DType result_type(DType a, DType b) {
  if (a == b || a == DType::boolean) return b;
  if (b == DType::boolean) return a;
  if (is_floating(a) || is_floating(b)) {
    const bool wide = needs_double_precision(a) || needs_double_precision(b);
    if (is_complex(a) || is_complex(b)) return wide ? DType::complex128 : DType::complex64;
    return wide ? DType::float64 : DType::float32;
  }
  if (is_signed_integer(a) == is_signed_integer(b)) return itemsize(a) > itemsize(b) ? a : b;
  // A signed type holds an unsigned one of half its width. None holds uint64, which leaves float64.
  const auto signed_size = [](DType t) { return is_signed_integer(t) ? itemsize(t) : 2 * itemsize(t); };
  return detail::find_type(detail::TypeKind::signed_integer, std::max(signed_size(a), signed_size(b)));
}

inline namespace base {

DType default_dtype(const Scalar& number) {
  constexpr std::array by_alternative = {DType::boolean, DType::int64, DType::uint64, DType::float64,
                                         DType::complex128};
  return by_alternative[number.value().index()];
}

DType result_type(DType dtype, const Scalar& number) {
  const DType own = default_dtype(number);
  if (kind_rank(own) <= kind_rank(dtype)) return dtype;
  return dtype == DType::float32 ? DType::complex64 : own;
}

bool fits(const Scalar& number, DType dtype) {
  if (!is_integer(dtype)) return true;
  return visit_dtype(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return in_range<T>(number.value());
    } else {
      return true;
    }
  });
}

ElementBits encode(std::string_view operation, const Scalar& number, DType dtype) {
  if (dtype == DType::boolean) {
    return ElementBits::of(std::visit([](auto value) { return value != decltype(value){}; }, number.value()));
  }
  if (is_complex(default_dtype(number)) && !is_complex(dtype)) {
    throw DTypeError(text("{}: the complex number {} cannot become {}. Use a complex dtype", operation,
                          describe(number), to_string(dtype)));
  }
  if (!fits(number, dtype)) {
    throw OverflowError(text("{}: {} is out of range for {}. Convert the array to a wider dtype", operation,
                             describe(number), to_string(dtype)));
  }
  return visit_dtype(dtype, [&]<class T>(T) {
    return std::visit(
        [](auto value) {
          if constexpr (std::is_same_v<decltype(value), std::complex<double>>) {
            return ElementBits::of(scalar::cast<T>(scalar::Complex<double>{value.real(), value.imag()}));
          } else {
            return ElementBits::of(scalar::cast<T>(+value));
          }
        },
        number.value());
  });
}

}  // namespace base
}  // namespace ambidex
