// Inputs for tests, and comparisons that read arrays back and judge them on the host.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ambidex/ambidex.hpp"

namespace ambidex {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest looks these up by name.
void PrintTo(const Shape& shape, std::ostream* stream);
void PrintTo(DType dtype, std::ostream* stream);
// NOLINTEND(readability-identifier-naming)

namespace testing {

inline constexpr std::array all_dtypes = {DType::boolean,   DType::int8,    DType::int16,   DType::int32,
                                          DType::int64,     DType::uint8,   DType::uint16,  DType::uint32,
                                          DType::uint64,    DType::float32, DType::float64, DType::complex64,
                                          DType::complex128};
inline constexpr std::array floating_dtypes = {DType::float32, DType::float64, DType::complex64,
                                               DType::complex128};

/// Host data from a seed. Floating parts are uniform from `low` to below `high`; integers take any value.
Array random_array(const Shape& shape, DType dtype, std::uint64_t seed, double low = -1, double high = 1);

/// Equal shapes, types and bits, except that any NaN matches any other.
::testing::AssertionResult same(const Array& actual, const Array& expected);

/// Equal shapes, and each element within `tolerance` times the largest expected magnitude.
::testing::AssertionResult near(const Array& actual, const Array& expected, double tolerance);

/// The message of the `E` that `call` throws, or a note that it threw none.
template <class E>
std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

::testing::AssertionResult mentions(const std::string& message, const std::vector<std::string>& parts);

/// The path of `name` under AMBIDEX_TEST_DATA, or nothing when that is not set.
std::optional<std::string> data_path(const std::string& name);

}  // namespace testing
}  // namespace ambidex
