// cuBLAS's emulation of float64, forced on a card that may not want it.
#include <cmath>

#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

constexpr std::int64_t side = 640;

/// The largest |error| / (ε Σ|a||b|) over every 16th row.
double worst_score(const Array& a, const Array& b) {
  const std::vector<double> left = a.to_vector<double>();
  const std::vector<double> right = contiguous(transpose(b)).to_vector<double>();
  const std::vector<double> product = matmul(a, b).to_vector<double>();
  long double worst = 0;
  for (std::int64_t i = 0; i < side; i += 16) {
    for (std::int64_t j = 0; j < side; ++j) {
      long double exact = 0;
      long double size = 0;
      for (std::int64_t k = 0; k < side; ++k) {
        const long double term = static_cast<long double>(left[i * side + k]) * right[j * side + k];
        exact += term;
        size += std::abs(term);
      }
      const long double score = std::abs(product[i * side + j] - exact) / (size * 0x1p-52L);
      worst = score <= worst ? worst : score;
    }
  }
  return static_cast<double>(worst);
}

using GpuEmulation = OnGpu;

TEST_F(GpuEmulation, IsAsAccurateAsTheNativeProduct) {
  settings().knobs[Knob::float64_emulation] = 1;
  const auto emulated = [] { return engine::runtime().gpu().running()->state().emulated_products; };
  const std::uint64_t before = emulated();
  const Array a = random_array({side, side}, DType::float64, 1);
  const Array b = random_array({side, side}, DType::float64, 2);
  EXPECT_LT(worst_score(a, b), 16);
  if (emulated() == before) GTEST_SKIP() << "this card or cuBLAS cannot emulate";
  EXPECT_LT(worst_score(abs(a), abs(b)), 16);
  for (const double reach : {10.0, 30.0, 300.0}) {
    const Array spread = pow(2, round(random_array({side}, DType::float64, 3, -reach, reach)));
    EXPECT_LT(worst_score(a * spread, b / expand_dims(spread, 1)), 16) << reach;
  }
  Array spoiled = a;
  spoiled.set({3, 5}, NAN);
  spoiled.set({7, 5}, INFINITY);
  const Array product = matmul(spoiled, b);
  EXPECT_EQ(sum(isnan(product)).item<int>(), side);
  EXPECT_EQ(sum(isinf(product)).item<int>(), side);
}

}  // namespace
}  // namespace ambidex::testing
