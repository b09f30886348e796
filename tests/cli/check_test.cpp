// --check must pass right results and catch one wrong entry, at sizes on both sides of its exact method.
#include "check.hpp"

#include <cmath>

#include "support/checks.hpp"

namespace ambidex::testing {
namespace {

Array spoiled(Array x, double error) {
  const Array flat = reshape(x, {-1});
  return reshape(where(arange(x.size()) == x.size() * 2 / 3, flat + error, flat), x.shape());
}

TEST(Check, TellsRightFromWrong) {
  for (const DType dtype : {DType::float64, DType::complex128, DType::float32}) {
    for (const std::int64_t n : {1, 9, 270}) {
      const Array a = random_array({2, n, n}, dtype, 1) + 30 * eye(n, dtype);
      const Array b = random_array({n, n}, dtype, 2);
      const double small = dtype == DType::float32 ? 100 : 1e-7;
      for (const double error : {0.0, small, static_cast<double>(NAN)}) {
        SCOPED_TRACE(std::string(to_string(dtype)) + ", n = " + std::to_string(n) + ", error " +
                     std::to_string(error));
        EXPECT_EQ(cli::check_sum(a, b, spoiled(a + b, error)).passed(), error == 0);
        EXPECT_EQ(cli::check_product(a, b, spoiled(matmul(a, b), error)).passed(), error == 0);
        EXPECT_EQ(cli::check_product(b[0], a, spoiled(matmul(b[0], a), error)).passed(), error == 0);
        EXPECT_EQ(cli::check_solution(a, b[0], spoiled(linalg::solve(a, b[0]), error)).passed(), error == 0);
        EXPECT_EQ(cli::check_inverse(a, spoiled(linalg::inv(a), error)).passed(), error == 0);
      }
    }
  }
}

TEST(Check, TellsRightFactorsFromWrong) {
  for (const DType dtype : {DType::float64, DType::complex128, DType::float32}) {
    const Array a = random_array({2, 9, 9}, dtype, 1);
    const Array positive = matmul(a, conj(matrix_transpose(a))) + eye(9, dtype);
    const Array tall = random_array({2, 20, 3}, dtype, 2);
    const Array b = random_array({20}, dtype, 3);
    const linalg::Lu lu = linalg::lu(a);
    const linalg::Slogdet parts = linalg::slogdet(a);
    const auto upper = linalg::Triangle::upper;
    for (const double error : {0.0, dtype == DType::float32 ? 0.5 : 1e-7, static_cast<double>(NAN)}) {
      SCOPED_TRACE(std::string(to_string(dtype)) + ", error " + std::to_string(error));
      EXPECT_EQ(cli::check_lu(a, {lu.rows, lu.lower, spoiled(lu.upper, error)}).passed(), error == 0);
      EXPECT_EQ(
          cli::check_cholesky(positive, spoiled(linalg::cholesky(positive, upper), error), upper).passed(),
          error == 0);
      EXPECT_EQ(cli::check_determinant(a, linalg::det(a) * (1 + error)).passed(), error == 0);
      EXPECT_EQ(cli::check_log_determinant(a, {parts.sign, spoiled(parts.logabsdet, error)}).passed(),
                error == 0);
      EXPECT_EQ(cli::check_least_squares(tall, b, spoiled(linalg::lstsq(tall, b).solution, error)).passed(),
                error == 0);
    }
    EXPECT_FALSE(cli::check_determinant(a, -linalg::det(a)).passed());
    EXPECT_FALSE(cli::check_lu(a, {flip(lu.rows, 1), lu.lower, lu.upper}).passed());
  }
}

TEST(Check, FindsTheColumnWithTheLargestResidual) {
  Array x = eye(400);
  x.set({17, 333}, 0.5);
  x.set({250, 333}, -0.25);
  EXPECT_EQ(cli::check_inverse(eye(400), x).residual, 0.75);
}

TEST(Check, PassesEmptyResults) {
  EXPECT_TRUE(cli::check_product(ones({2, 0}), ones({0, 4}), zeros({2, 4})).passed());
  EXPECT_FALSE(cli::check_product(ones({2, 0}), ones({0, 4}), ones({2, 4})).passed());
  EXPECT_TRUE(cli::check_inverse(ones({0, 0}), ones({0, 0})).passed());
}

}  // namespace
}  // namespace ambidex::testing
