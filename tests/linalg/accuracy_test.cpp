// `inv` and `solve` within LAPACK's ratios, on matrices that expose what random ones hide.
#include <cmath>

#include "base/dtypes.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Accuracy);
AMBIDEX_LARGE_SUITE(LargeAccuracy);

constexpr double allowed = 30;

void expect_accurate(const Array& a) {
  const std::int64_t n = a.shape()[0];
  SCOPED_TRACE(std::string(to_string(a.dtype())) + to_string(a.shape()));
  const Array x = linalg::inv(a);
  EXPECT_EQ(x.dtype(), a.dtype());
  EXPECT_LT(inverse_ratio(x, a), allowed);
  const Array b = astype(wide_product(a, random_array({n, 3}, a.dtype(), 9) / 4), a.dtype());
  EXPECT_LT(solve_ratio(a, linalg::solve(a, b), b), allowed);
}

void expect_accurate_on_graded_matrices(DType dtype) {
  const double eps = epsilon(dtype);
  const double edge = real_type(dtype) == DType::float32 ? 0x1p122 : 0x1p1015;
  for (const std::int64_t n : {1, 2, 3, 5, 8, 9, 16, 17, 31, 32, 33, 50, 65, 130}) {
    for (const Structure structure : {Structure::diagonal, Structure::upper, Structure::lower}) {
      expect_accurate(graded_matrix(n, dtype, 2, structure));
    }
    for (const double condition : {2.0, std::sqrt(0.1 / eps), 0.1 / eps})
      expect_accurate(graded_matrix(n, dtype, condition));
    for (const double norm : {edge, 1 / edge})
      expect_accurate(graded_matrix(n, dtype, 2, Structure::full, norm));
  }
}

TEST_P(Accuracy, Float32) { expect_accurate_on_graded_matrices(DType::float32); }
TEST_P(Accuracy, Float64) { expect_accurate_on_graded_matrices(DType::float64); }
TEST_P(Accuracy, Complex64) { expect_accurate_on_graded_matrices(DType::complex64); }
TEST_P(Accuracy, Complex128) { expect_accurate_on_graded_matrices(DType::complex128); }

TEST_P(Accuracy, TheLeftResidualIsTheSmallOneInEitherMemoryOrder) {
  const Array x = linspace(0, 1, 200);
  const Array kernel = exp(-square(x(whole, newaxis) - x) / 0.02) + 1e-10 * eye(200);
  for (const Array& a : {copy(kernel), transpose(copy(kernel))})
    EXPECT_LT(inverse_ratio(linalg::inv(a), a), allowed);
}

TEST_P(Accuracy, BothResidualsSurviveWhereLuKeepsThem) {
  for (const std::int64_t n : {24, 300}) {
    const Array a = graded_matrix(n, DType::float64, 5e14);
    const Array x = linalg::inv(a);
    EXPECT_LT(inverse_ratio(x, a), allowed) << n;
    EXPECT_LT(inverse_ratio(a, x), allowed) << n;
  }
}

TEST_P(Accuracy, PivotGrowthIsCaughtAndMended) {
  for (const std::int64_t n : {20, 32, 60, 200}) {
    for (const DType dtype : floating_dtypes) expect_accurate(growth_matrix(n, dtype));
  }
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Accuracy, OnlyTheSpoiledMatricesOfABatchAreRedone) {
  for (const std::int64_t n : {30, 60}) {
    Array a = random_array({3, n, n}, DType::float64, 2);
    a.set({1}, growth_matrix(n, DType::float64));
    const Array b = random_array({n, 2}, DType::float64, 3);
    const Array inverses = linalg::inv(a);
    const Array solutions = linalg::solve(a, b);
    for (int i = 0; i < 3; ++i) {
      EXPECT_LT(inverse_ratio(inverses[i], a[i]), allowed);
      EXPECT_LT(solve_ratio(a[i], solutions[i], b), allowed);
    }
  }
}

TEST_P(Accuracy, BatchesBroadcast) {
  for (const std::int64_t n : {4, 70}) {
    const Array a = random_array({2, 1, n, n}, DType::complex64, 4);
    const Array b = random_array({3, n, 2}, DType::float32, 5);
    const Array x = linalg::solve(a, b);
    ASSERT_EQ(x.shape(), (Shape{2, 3, n, 2}));
    EXPECT_LT(solve_ratio(a(1, 0), x(1, 2), b[2]), allowed);
    EXPECT_LT(solve_ratio(a(1, 0), linalg::solve(a(1, 0), b)[2], b[2]), allowed);
    EXPECT_EQ(linalg::solve(a, b(0, whole, 0)).shape(), (Shape{2, 1, n}));
  }
}

TEST_P(Accuracy, TheEstimatedConditionNumberIsNearTheTrueOne) {
  for (const DType dtype : {DType::float64, DType::complex128}) {
    for (const double condition : {10.0, 1e6, 1e12}) {
      const Array a = graded_matrix(120, dtype, condition);
      const auto exact = linalg::try_inv(a).rcond.item<double>();
      const auto estimate = linalg::try_solve(a, ones({120})).rcond.item<double>();
      EXPECT_GT(estimate, exact * 0.99);
      EXPECT_LT(estimate, exact * 3);
    }
  }
}

TEST_P(LargeAccuracy, SizesOnBothSidesOfBlockEdges) {
  for (const std::int64_t n : {127, 128, 255, 256, 257, 511, 513, 777, 1025}) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const Array a = random_array({n, n}, dtype, n);
      EXPECT_LT(inverse_ratio(linalg::inv(a), a), allowed) << n;
      const Array b = random_array({n, 2}, dtype, 1);
      EXPECT_LT(solve_ratio(a, linalg::solve(a, b), b), allowed) << n;
    }
  }
}

TEST_P(LargeAccuracy, EveryMatrixOfALargeBatchIsRight) {
  for (const std::int64_t n : {1, 2, 3, 4, 7, 8, 12, 16, 25, 32, 40}) {
    const Array a = random_array({1003, n, n}, DType::float64, n);
    const Array b = random_array({1003, n, 5}, DType::float64, 1);
    const Array inverses = linalg::inv(a);
    const Array solutions = linalg::solve(a, b);
    const Use use(Device::cpu);
    eval(inverses, solutions);
    for (int i = 0; i < 1003; ++i) {
      ASSERT_LT(inverse_ratio(inverses[i], a[i]), allowed) << n << ' ' << i;
      ASSERT_LT(solve_ratio(a[i], solutions[i], b[i]), allowed) << n << ' ' << i;
    }
  }
}

using GpuSolve = OnGpu;

TEST_F(GpuSolve, AnOrderBeyond32BitOffsetsIsSolved) {
  constexpr std::int64_t n = 46'500;
  if (info().gpu.value_or(GpuInfo()).memory_bytes < std::size_t{30} << 30) GTEST_SKIP() << "needs 30 GiB";
  // The large entries are on the anti-diagonal, so every step swaps rows.
  const Array row = arange(n)(whole, newaxis);
  const Array a =
      astype(sin(row * 0.37 + arange(n) * 1.1) / n + 4 * (row + arange(n) == n - 1), DType::float32);
  const Array x = cos(arange(n, DType::float32));
  EXPECT_TRUE(near(linalg::solve(a, matmul(a, x)), x, 1e-4));
  EXPECT_TRUE(warnings_.empty());
}

}  // namespace
}  // namespace ambidex::testing
