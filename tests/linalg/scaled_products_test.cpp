// alpha a b + beta c as one call of BLAS.
#include <cmath>

#include "base/dtypes.hpp"
#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(ScaledProducts);

std::uint64_t calls_to_evaluate(const Array& x) {
  engine::runtime().counters = {};
  eval(x);
  return engine::runtime().counters.cpu_calls + engine::runtime().counters.gpu_calls;
}

TEST_P(ScaledProducts, AnUpdateIsOneCallInPlace) {
  for (const DType dtype : floating_dtypes) {
    const Array a = random_array({2, 70, 50}, dtype, 1);
    const Array b = transpose(random_array({60, 50}, dtype, 2));
    const Array product = contiguous(matmul(a, b));
    const auto old_c = [&] { return random_array({2, 70, 60}, dtype, 3); };
    const Array first = matmul(2.5 * a, b) + 0.5 * old_c();
    const Array second = old_c() - matmul(a, b * 3) * 2;
    EXPECT_EQ(calls_to_evaluate(first), 1);
    EXPECT_EQ(calls_to_evaluate(second), 1);
    EXPECT_TRUE(near(first, 2.5 * product + 0.5 * old_c(), 16 * epsilon(dtype)));
    EXPECT_TRUE(near(second, old_c() - 6 * product, 16 * epsilon(dtype)));
  }
}

TEST_P(ScaledProducts, WhatOthersCanSeeKeepsItsValue) {
  const Array a = random_array({50, 50}, DType::float64, 1);
  const Array square = contiguous(matmul(a, a));
  Array c = copy(a);
  const Array view = transpose(c);
  c = matmul(c, c) - c;
  EXPECT_TRUE(near(c, square - a, 1e-14));
  EXPECT_TRUE(same(view, transpose(a)));
  const Array named = matmul(a, a);
  EXPECT_TRUE(near(named + copy(a), square + a, 1e-14));
  EXPECT_TRUE(near(named, square, 1e-14));
}

TEST_P(ScaledProducts, ZeroAndExtremeFactorsAreAppliedWhereTheyAreWritten) {
  const Array huge = contiguous(full({40, 40}, 1e200));
  EXPECT_TRUE(near(matmul(1e-200 * huge, huge), huge * 40, 1e-14));
  const Array spoiled = contiguous(full({40, 40}, NAN));
  EXPECT_TRUE(all(isnan(matmul(0 * spoiled, eye(40)))).item<bool>());
  const Array sum = matmul(eye(40), eye(40)) + 0 * spoiled;
  eval(sum);
  EXPECT_TRUE(all(isnan(sum)).item<bool>());
}

AMBIDEX_LARGE_SUITE(LargeScaledProducts);

TEST_P(LargeScaledProducts, TheTunedPathsApplyTheFactor) {
  const Array a = random_array({1600, 1600}, DType::float32, 1);
  const Array b = random_array({1600, 1600}, DType::float32, 2);
  const Array streamed = matmul(-3 * a, b);
  eval(streamed);
  EXPECT_TRUE(near(streamed, contiguous(matmul(a, b)) * -3, 1e-5));
  EXPECT_TRUE(near(matmul(-3 * a, b), streamed, 1e-5));
}

}  // namespace
}  // namespace ambidex::testing
