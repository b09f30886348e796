#include "support/checks.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <random>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"

namespace ambidex {

void PrintTo(const Shape& shape, std::ostream* stream) { *stream << to_string(shape); }
void PrintTo(DType dtype, std::ostream* stream) { *stream << to_string(dtype); }

namespace testing {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

std::vector<char> bytes_of(const Array& array) {
  std::vector<char> bytes(static_cast<std::size_t>(array.size()) * itemsize(array.dtype()));
  array.copy_to(bytes.data(), array.dtype());
  return bytes;
}

}  // namespace

Array random_array(const Shape& shape, DType dtype, std::uint64_t seed, double low, double high) {
  std::mt19937_64 random(seed);
  const std::int64_t parts = element_count(shape) * (is_complex(dtype) ? 2 : 1);
  return generate(shape, dtype, [&](void* data) {
    visit_dtype(real_type(dtype), [&]<class T>(T) {
      for (std::int64_t i = 0; i < parts; ++i) {
        if constexpr (std::is_floating_point_v<T>) {
          static_cast<T*>(data)[i] =
              static_cast<T>(low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53);
        } else if constexpr (std::is_integral_v<T>) {
          static_cast<T*>(data)[i] = static_cast<T>(dtype == DType::boolean ? random() & 1 : random());
        }
      }
    });
  });
}

AssertionResult same(const Array& actual, const Array& expected) {
  if (actual.shape() != expected.shape() || actual.dtype() != expected.dtype()) {
    return AssertionFailure() << "got " << to_string(actual.dtype()) << to_string(actual.shape())
                              << ", expected " << to_string(expected.dtype()) << to_string(expected.shape());
  }
  const std::vector<char> got = bytes_of(actual);
  const std::vector<char> wanted = bytes_of(expected);
  if (got == wanted) return AssertionSuccess();
  return visit_dtype(real_type(actual.dtype()), [&]<class T>(T a) {
    T b = a;
    for (std::size_t at = 0; at < got.size(); at += sizeof(T)) {
      if (std::memcmp(&got[at], &wanted[at], sizeof(T)) == 0) continue;
      std::memcpy(&a, &got[at], sizeof(T));
      std::memcpy(&b, &wanted[at], sizeof(T));
      if constexpr (std::is_arithmetic_v<T>) {
        if (scalar::isnan(a) && scalar::isnan(b)) continue;
        return AssertionFailure() << to_string(actual.dtype()) << " element " << at / itemsize(actual.dtype())
                                  << " is " << +a << ", expected " << +b;
      }
    }
    return AssertionSuccess();
  });
}

AssertionResult near(const Array& actual, const Array& expected, double tolerance) {
  if (actual.shape() != expected.shape()) {
    return AssertionFailure() << "got shape " << to_string(actual.shape()) << ", expected "
                              << to_string(expected.shape());
  }
  inspect(actual, Device::cpu);
  const Use use(Device::cpu);
  const auto got = actual.to_vector<std::complex<double>>();
  const auto wanted = expected.to_vector<std::complex<double>>();
  double largest = 0;
  for (const auto& value : wanted) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::abs(got[i] - wanted[i]) <= tolerance * largest) continue;
    return AssertionFailure() << "element " << i << " is " << got[i] << ", expected " << wanted[i]
                              << " within " << tolerance * largest;
  }
  return AssertionSuccess();
}

AssertionResult mentions(const std::string& message, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (message.find(part) == std::string::npos)
      return AssertionFailure() << '"' << message << "\" lacks \"" << part << '"';
  }
  return AssertionSuccess();
}

std::optional<std::string> data_path(const std::string& name) {
  const char* folder = std::getenv("AMBIDEX_TEST_DATA");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  return std::string(folder) + "/" + name;
}

}  // namespace testing
}  // namespace ambidex
