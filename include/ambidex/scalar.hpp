// A single number that has a kind but no fixed width.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <variant>

namespace ambidex {

/// A plain number. Like a Python scalar it adopts the precision of the array that it meets, so
/// `0.5 * x` stays float32 when `x` is. On its own it is a bool, int64, float64 or complex128.
class Scalar {
 public:
  /// `std::uint64_t` appears only for values above the range of `std::int64_t`.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  template <std::integral T>
  Scalar(T value) {
    if constexpr (std::same_as<T, bool>) {
      value_ = value;
    } else if (value > 0 && static_cast<std::uint64_t>(value) > std::numeric_limits<std::int64_t>::max()) {
      value_ = static_cast<std::uint64_t>(value);
    } else {
      value_ = static_cast<std::int64_t>(value);
    }
  }
  template <std::floating_point T>
  Scalar(T value) : value_(static_cast<double>(value)) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value) : value_(std::complex<double>(value)) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

}  // namespace ambidex
