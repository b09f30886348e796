// The decompositions within LAPACK's ratios, on its own matrix types and on public data.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "base/dtypes.hpp"
#include "engine/runtime/runtime.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Decompositions);
AMBIDEX_LARGE_SUITE(LargeDecompositions);

constexpr double passing_ratio = 30;

Array adjoint_of(const Array& a) { return conj(matrix_transpose(a)); }

/// ‖left right − a‖ / (max(m, n) ‖a‖ u). Of a very wide product, about a hundred columns are formed.
double product_ratio(const Array& left, const Array& right, const Array& a) {
  const auto order = static_cast<double>(std::max(a.shape()[0], a.shape()[1]));
  const Slice columns = {.step = a.shape()[1] > 800 ? -(a.shape()[1] / 100) : 1};
  const double error = one_norm(wide_product(left, right(whole, columns)) - a(whole, columns));
  return error == 0 ? 0 : error / one_norm(a) / (order * epsilon(left.dtype()) / 2);
}

double orthogonality_ratio(const Array& q) {
  return one_norm(wide_product(adjoint_of(q), q) - eye(q.shape()[1])) /
         (static_cast<double>(q.shape()[0]) * epsilon(q.dtype()) / 2);
}

/// Calls `judge(i)` on the CPU for the first, the middle and the last matrix of a stack.
void judge_some(const Array& stack, const std::function<void(std::int64_t)>& judge) {
  SCOPED_TRACE(std::string(to_string(stack.dtype())) + to_string(stack.shape()));
  const Use use(Device::cpu);
  const std::int64_t count = stack.shape()[0];
  for (const std::int64_t i : std::set{std::int64_t{0}, count / 2, count - 1}) judge(i);
}

void expect_lu(const Array& a) {
  const linalg::Lu lu = linalg::lu(a);
  judge_some(a, [&](std::int64_t i) {
    EXPECT_LT(product_ratio(lu.lower[i], lu.upper[i], a[i][lu.rows[i]]), passing_ratio);
    EXPECT_TRUE(same(lu.upper[i], triu(lu.upper[i])));
    EXPECT_TRUE(same(triu(lu.lower[i]), eye(a.shape()[1], lu.upper.shape()[1], 0, a.dtype())));
    EXPECT_TRUE(same(sort(lu.rows[i]), arange(a.shape()[1])));
    EXPECT_LE(max(abs(lu.lower[i])).item<double>(), is_complex(a.dtype()) ? 1.42 : 1.0001);
  });
}

void expect_cholesky(const Array& a) {
  const Array lower = linalg::cholesky(a);
  const Array upper = linalg::cholesky(a, linalg::Triangle::upper);
  judge_some(a, [&](std::int64_t i) {
    EXPECT_LT(product_ratio(lower[i], adjoint_of(lower[i]), a[i]), passing_ratio);
    EXPECT_LT(product_ratio(adjoint_of(upper[i]), upper[i], a[i]), passing_ratio);
    EXPECT_TRUE(all((triu(lower[i], 1) == 0) & (tril(upper[i], -1) == 0)).item<bool>());
  });
}

void expect_qr(const Array& a, bool complete) {
  const linalg::Qr qr = linalg::qr(a, complete);
  judge_some(a, [&](std::int64_t i) {
    EXPECT_EQ(qr.q.shape()[2], complete ? a.shape()[1] : std::min(a.shape()[1], a.shape()[2]));
    EXPECT_LT(product_ratio(qr.q[i], qr.r[i], a[i]), passing_ratio);
    EXPECT_LT(orthogonality_ratio(qr.q[i]), passing_ratio);
    EXPECT_TRUE(all(tril(qr.r[i], -1) == 0).item<bool>());
  });
}

void expect_svd(const Array& a, bool full) {
  const linalg::Svd svd = linalg::svd(a, full);
  const Array values = linalg::svdvals(a);
  const std::int64_t k = std::min(a.shape()[1], a.shape()[2]);
  judge_some(a, [&](std::int64_t i) {
    EXPECT_EQ(svd.u.shape()[2], full ? a.shape()[1] : k);
    EXPECT_EQ(svd.vh.shape()[1], full ? a.shape()[2] : k);
    EXPECT_LT(product_ratio(svd.u(i, whole, Slice{0, k}) * svd.s[i], svd.vh(i, Slice{0, k}), a[i]),
              passing_ratio);
    EXPECT_LT(orthogonality_ratio(svd.u[i]), passing_ratio);
    EXPECT_LT(orthogonality_ratio(adjoint_of(svd.vh[i])), passing_ratio);
    EXPECT_TRUE(all(diff(svd.s[i]) <= 0).item<bool>());
    EXPECT_TRUE(near(values[i], svd.s[i], passing_ratio * static_cast<double>(k) * epsilon(a.dtype()) / 2));
  });
}

void expect_eigh(const Array& a) {
  const linalg::Eigh eigh = linalg::eigh(a);
  const Array values = linalg::eigvalsh(a);
  judge_some(a, [&](std::int64_t i) {
    EXPECT_LT(
        product_ratio(eigh.eigenvectors[i] * eigh.eigenvalues[i], adjoint_of(eigh.eigenvectors[i]), a[i]),
        passing_ratio);
    EXPECT_LT(orthogonality_ratio(eigh.eigenvectors[i]), passing_ratio);
    EXPECT_TRUE(all(diff(eigh.eigenvalues[i]) >= 0).item<bool>());
    EXPECT_TRUE(near(values[i], eigh.eigenvalues[i],
                     passing_ratio * static_cast<double>(a.shape()[1]) * epsilon(a.dtype()) / 2));
  });
}

/// Hermitian, and positive definite if `shift` is as large as the order.
Array hermitian_stack(std::int64_t count, std::int64_t n, DType dtype, double shift) {
  const Use use(Device::cpu);
  const Array half = random_array({count, n, n}, dtype, n) / 3;
  return copy(half + adjoint_of(half) + shift * eye(n, dtype));
}

/// Calls `test(n, condition, norm)` for LAPACK's condition numbers, and for norms near both ends of the
/// range.
void for_each_grading(DType dtype, const std::function<void(std::int64_t, double, double)>& test) {
  const double eps = epsilon(dtype);
  const double edge = real_type(dtype) == DType::float32 ? 0x1p122 : 0x1p1015;
  for (const std::int64_t n : {1, 2, 3, 5, 9, 16, 17, 32, 33, 65, 130}) {
    for (const double condition : {2.0, std::sqrt(0.1 / eps), 0.1 / eps}) test(n, condition, 1);
    for (const double norm : {edge, 1 / edge}) test(n, 2, norm);
  }
}

TEST_P(LargeDecompositions, LuAndCholeskyOfLapacksMatrixTypes) {
  for (const DType dtype : floating_dtypes) {
    for_each_grading(dtype, [&](std::int64_t n, double condition, double norm) {
      for (const Structure structure :
           {Structure::diagonal, Structure::upper, Structure::lower, Structure::full}) {
        if (structure == Structure::full || (condition == 2 && norm == 1))
          expect_lu(expand_dims(graded_matrix(n, dtype, condition, structure, norm)));
      }
      expect_cholesky(expand_dims(graded_matrix(n, dtype, condition, Structure::positive_definite, norm)));
    });
  }
}

TEST_P(LargeDecompositions, OrthogonalFactorsOfLapacksMatrixTypes) {
  for (const DType dtype : floating_dtypes) {
    for_each_grading(dtype, [&](std::int64_t n, double condition, double norm) {
      if (n != 3 && n != 33 && !(n == 130 && dtype == DType::float64)) return;
      const Array a = expand_dims(graded_matrix(n, dtype, condition, Structure::full, norm));
      expect_qr(a, false);
      expect_svd(a, false);
      expect_eigh(expand_dims(graded_matrix(n, dtype, condition, Structure::positive_definite, norm)));
    });
  }
}

TEST_P(LargeDecompositions, RectanglesAndBatchesTakeEveryRoute) {
  for (const DType dtype : {DType::float64, DType::complex64}) {
    for (const Shape& shape :
         {Shape{1, 1, 1}, {300, 5, 3}, {300, 3, 5}, {3, 32, 1}, {2, 70, 40}, {2, 40, 70}, {1, 150, 130}}) {
      for (const bool full : {false, true}) {
        expect_qr(random_array(shape, dtype, 1), full);
        expect_svd(random_array(shape, dtype, 2), full);
      }
    }
    for (const auto& [count, n] :
         {std::pair{3, 1}, {70'001, 2}, {301, 7}, {67, 13}, {35, 32}, {5, 40}, {2, 140}}) {
      expect_lu(random_array({count, n, n}, dtype, 3));
      expect_cholesky(hermitian_stack(count, n, dtype, n));
      expect_eigh(hermitian_stack(std::min(count, 17'000), n, dtype, 0));
    }
  }
}

TEST_P(Decompositions, SingularMatricesHaveOrthonormalVectorsToo) {
  for (const std::int64_t n : {6, 40, 130}) {
    const Array low_rank =
        wide_product(random_array({n, 2}, DType::float64, 1), random_array({2, n}, DType::float64, 2));
    const Array a = stack({low_rank, zeros({n, n}), eye(n)});
    expect_svd(a, true);
    expect_qr(a, true);
    EXPECT_TRUE(same(linalg::matrix_rank(a), asarray<std::int64_t>({2, 0, n})));
    const Array inverses = linalg::pinv(a);
    const Use use(Device::cpu);
    EXPECT_TRUE(near(wide_product(low_rank, wide_product(inverses[0], low_rank)), low_rank, 1e-13));
    EXPECT_TRUE(near(wide_product(inverses[0], wide_product(low_rank, inverses[0])), inverses[0], 1e-13));
    EXPECT_TRUE(near(inverses[Slice{1}], a[Slice{1}], 1e-13));
  }
}

TEST_P(Decompositions, LuOfRectangularMatrices) {
  for (const DType dtype : floating_dtypes) {
    for (const Shape& shape : {Shape{1, 9, 1}, {1, 1, 9}, {7, 5, 3}, {7, 3, 5}, {2, 300, 40}, {2, 40, 300}})
      expect_lu(random_array(shape, dtype, 4));
  }
  const linalg::LuOutcome deficient = linalg::try_lu(asarray<double>({{0, 1, 2}, {0, 2, 8}}));
  EXPECT_TRUE(same(deficient.value.upper, asarray<double>({{0, 1, 2}, {0, 2, 8}})));
  EXPECT_EQ(deficient.status.item<int>(), static_cast<int>(linalg::Status::ok));
  EXPECT_TRUE(std::isnan(deficient.rcond.item<double>()));
  const Array spoiled = asarray<double>({{1, 2}, {3, 4}, {5, NAN}});
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::lu(spoiled); }), {"NaN", "(2, 1)"}));
  const linalg::Lu empty = linalg::lu(zeros({3, 0}));
  EXPECT_TRUE(same(empty.rows, arange(3)));
  EXPECT_EQ(empty.lower.shape(), (Shape{3, 0}));
  EXPECT_EQ(linalg::lu(zeros({0, 3})).upper.shape(), (Shape{0, 3}));
  EXPECT_TRUE(warnings_.empty());
}

// A square matrix of the longer side would take 80 GB.
TEST_P(LargeDecompositions, LuOfAThinMatrixNeedsNoSquareOne) {
  for (const Shape& shape : {Shape{1, 100'000, 10}, {1, 10, 100'000}})
    expect_lu(random_array(shape, DType::float64, 5));
}

TEST_P(Decompositions, SolveOrLstsqFitsWhatItCannotSolve) {
  const Array matrices = reshape(asarray<double>({2, 0, 0, 4, 1, 1, 1, 1, 1, NAN, 0, 1}), {3, 2, 2});
  const linalg::Outcome outcome = linalg::solve_or_lstsq(matrices, asarray<double>({{2, NAN}, {2, 1}}));
  using linalg::Status;
  EXPECT_EQ(outcome.status.to_vector<int>(),
            (std::vector{int(Status::ok), int(Status::singular), int(Status::not_finite)}));
  const double tolerance = 8 * epsilon(DType::float64);
  EXPECT_TRUE(near(outcome.value(Slice{0, 2}, whole, 0), asarray({{1.0, 0.5}, {1.0, 1.0}}), tolerance));
  EXPECT_TRUE(all(isnan(outcome.value(whole, whole, 1))).item<bool>());
  EXPECT_TRUE(all(isnan(outcome.value[2])).item<bool>());
  const linalg::Outcome fit = linalg::solve_or_lstsq(ones({4, 1}), asarray({1.0, 2.0, 3.0, 6.0}));
  EXPECT_TRUE(near(fit.value, asarray({3.0}), tolerance));
  EXPECT_EQ(fit.status.item<int>(), int(Status::ok));
}

// What is left of each column shrinks by epsilon at every step, until its square underflows.
TEST_P(Decompositions, AMatrixOfOnesHasAnOrthonormalQ) {
  for (const Shape& shape : {Shape{9, 24, 24}, {1, 70, 70}}) expect_qr(ones(shape, DType::float32), false);
}

TEST_P(Decompositions, QrHasLapacksSigns) {
  for (const DType dtype : {DType::float64, DType::complex128}) {
    for (const Shape& shape : {Shape{9, 4, 4}, {9, 4, 9}, {1, 40, 40}, {1, 30, 50}}) {
      const Array full = random_array(shape, dtype, 1);
      for (const Array& a : {full, triu(full)}) {
        const linalg::Qr qr = linalg::qr(a);
        const Use use(Device::cpu);
        const linalg::Qr expected = linalg::qr(a);
        EXPECT_TRUE(near(qr.q, expected.q, 1e-11)) << to_string(shape);
        EXPECT_TRUE(near(qr.r, expected.r, 1e-11)) << to_string(shape);
      }
    }
  }
}

void expect_lapacks_pivots(std::int64_t count, std::int64_t n) {
  for (const DType dtype : {DType::float64, DType::complex128}) {
    const Array a = random_array({count, n, n}, dtype, 1);
    const linalg::Lu lu = linalg::lu(a);
    const Use use(Device::cpu);
    const linalg::Lu expected = linalg::lu(a);
    EXPECT_TRUE(same(lu.rows, expected.rows)) << count << " of order " << n;
    EXPECT_TRUE(near(lu.upper, expected.upper, 1e-10)) << count << " of order " << n;
  }
}

TEST_P(Decompositions, LuHasLapacksPivots) {
  using Number = std::complex<double>;
  // The second row has the larger |re| + |im|, and the smaller modulus.
  EXPECT_TRUE(
      same(linalg::lu(asarray<Number>({{5, 1}, {Number(3, 3), 2}})).rows, asarray<std::int64_t>({1, 0})));
  for (const auto& [count, n] : {std::pair{50, 8}, {1, 40}, {1, 100}}) expect_lapacks_pivots(count, n);
}

TEST_P(LargeDecompositions, LuHasLapacksPivots) {
  for (const std::int64_t count : {1, 10}) expect_lapacks_pivots(count, 300);
}

TEST_P(Decompositions, EachSmallEigenproblemOfABatchHasItsOwnScale) {
  for (const DType dtype : floating_dtypes) {
    const double edge = real_type(dtype) == DType::float32 ? 0x1p122 : 0x1p1015;
    for (const std::int64_t n : {5, 32}) {
      const auto graded = [&](double condition, double norm) {
        return graded_matrix(n, dtype, condition, Structure::positive_definite, norm);
      };
      expect_eigh(stack({graded(0.1 / epsilon(dtype), 1), graded(2, edge), graded(2, 1 / edge)}));
      expect_eigh(stack({zeros({n, n}, dtype), ones({n, n}, dtype), eye(n, dtype)}));
    }
  }
}

TEST_P(Decompositions, OnlyOneTriangleIsRead) {
  for (const std::int64_t n : {5, 40}) {
    const Array a = hermitian_stack(2, n, DType::complex128, static_cast<double>(n));
    const Array littered = tril(a) + triu(full_like(a, 1e300), 1) + eye(n) * std::complex<double>(0, 1e-3);
    EXPECT_TRUE(near(linalg::cholesky(littered), linalg::cholesky(a), 1e-14));
    EXPECT_TRUE(near(linalg::cholesky(adjoint_of(littered), linalg::Triangle::upper),
                     adjoint_of(linalg::cholesky(a)), 1e-14));
    EXPECT_TRUE(near(linalg::eigvalsh(littered), linalg::eigvalsh(a), 1e-14));
  }
}

TEST_P(Decompositions, TriangularSolvesInEveryLayout) {
  for (const auto& [count, n, columns] : {std::tuple{1, 70, 1}, {1, 70, 2}, {1, 70, 5}, {4, 9, 3}}) {
    const Array a = hermitian_stack(count, n, DType::complex128, n) / n;
    const Array b = random_array({count, n, columns}, DType::complex128, 1);
    for (const Array& laid_out : {a, matrix_transpose(a), flip(a)}) {
      for (const bool upper : {false, true}) {
        const auto triangle = upper ? linalg::Triangle::upper : linalg::Triangle::lower;
        const Array x = linalg::solve_triangular(laid_out, b, triangle);
        const Array unit_x = linalg::solve_triangular(laid_out, b, triangle, true);
        judge_some(a, [&, n = n](std::int64_t i) {
          const Array off = upper ? triu(laid_out[i], 1) : tril(laid_out[i], -1);
          EXPECT_LT(solve_ratio(off + eye(n) * laid_out[i], x[i], b[i]), passing_ratio);
          EXPECT_LT(solve_ratio(off + eye(n), unit_x[i], b[i]), passing_ratio);
        });
      }
    }
  }
}

TEST_P(Decompositions, AFewSidesAreSubstitutedAtOrdersAroundEveryEdge) {
  for (const DType dtype : floating_dtypes) {
    for (const auto& [n, columns] :
         {std::pair{1, 1}, {33, 2}, {64, 1}, {96, 3}, {97, 8}, {193, 9}, {500, 2}}) {
      SCOPED_TRACE(std::string(to_string(dtype)) + " of order " + std::to_string(n));
      const Array a = copy(hermitian_stack(1, n, dtype, n)[0] / n);
      const Array b = random_array({n, columns}, dtype, 1);
      for (const Array& laid_out : {a, matrix_transpose(a)}) {
        const Array forwards = linalg::solve_triangular(laid_out, b, linalg::Triangle::lower);
        const Array backwards = linalg::solve_triangular(laid_out, b, linalg::Triangle::upper);
        const Use use(Device::cpu);
        EXPECT_LT(solve_ratio(tril(laid_out), forwards, b), passing_ratio);
        EXPECT_LT(solve_ratio(triu(laid_out), backwards, b), passing_ratio);
      }
      const Array x = linalg::CholeskyFactor(a).solve(b);
      const Use use(Device::cpu);
      EXPECT_LT(solve_ratio(a, x, b), passing_ratio);
    }
  }
}

TEST_P(Decompositions, SubstitutionSurvivesTheEndsOfTheRange) {
  for (const double size : {0x1p-1000, 0x1p1000}) {
    const Array a = tril(full({130, 130}, size));
    EXPECT_TRUE(same(linalg::solve_triangular(a, sum(a, 1), linalg::Triangle::lower), ones({130})));
  }
}

TEST_P(Decompositions, KeptFactorsSolveAgainAndBroadcast) {
  for (const std::int64_t n : {4, 60}) {
    const Array a = reshape(hermitian_stack(2, n, DType::float64, static_cast<double>(n)), {2, 1, n, n});
    const linalg::LuFactors lu(a);
    const linalg::CholeskyFactor cholesky(a);
    for (const Array& b : {random_array({n}, DType::float64, 1),
                           random_array({3, n, 2}, DType::complex128, 2), zeros({n, 0})}) {
      const Array expected = linalg::solve(a, b);
      EXPECT_TRUE(near(lu.solve(b), expected, 1e-14));
      EXPECT_TRUE(near(cholesky.solve(b), expected, 1e-14));
    }
    EXPECT_TRUE(near(cholesky.lower(), linalg::cholesky(a), 1e-15));
    EXPECT_TRUE(near(lu.rcond(), linalg::try_solve(a, ones({n})).rcond, 1e-12));
    EXPECT_TRUE(same(cholesky.rcond(), linalg::try_cholesky(a).rcond));
  }
  const Array grows = growth_matrix(60, DType::float64);
  const Array b = random_array({60, 2}, DType::float64, 3);
  EXPECT_LT(solve_ratio(grows, linalg::LuFactors(grows).solve(b), b), passing_ratio);
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Decompositions, DeterminantsOfKnownCases) {
  EXPECT_TRUE(same(linalg::det(asarray({{0, 2, 0}, {0, 0, 4}, {8, 0, 0}})), asarray(64.0)));
  EXPECT_TRUE(same(linalg::det(asarray({{2, 6}, {1, 3}})), asarray(0.0)));
  EXPECT_TRUE(same(linalg::det(transpose(asarray({{2.0, 1.0}, {6.0, 3.0}}))), asarray(0.0)));
  EXPECT_TRUE(std::isnan(linalg::det(asarray<double>({{2, 1, 0}, {NAN, 3, 1}, {4, 1, 5}})).item<double>()));
  EXPECT_TRUE(std::isnan(linalg::det(asarray<double>({{1, INFINITY}, {0, 1}})).item<double>()));
  EXPECT_TRUE(near(linalg::det(asarray({{1e300, 1e-300}, {1e300, 2e-300}})), asarray(1.0), 1e-15));
  EXPECT_TRUE(
      near(linalg::det(asarray<double>({{1, 1e20, 1e20}, {1, 1, 0}, {1, 0, 1}})), asarray(-2e20), 1e-15));
  const auto [sign, logarithm] =
      linalg::slogdet(stack({zeros({2, 2}), asarray({{0.0, 1e200}, {1e200, 0.0}})}));
  EXPECT_TRUE(same(sign, asarray({0.0, -1.0})));
  EXPECT_EQ(logarithm[0].item<double>(), -INFINITY);
  EXPECT_TRUE(near(logarithm[1], asarray(400 * std::log(10.0)), 1e-15));
}

TEST_P(Decompositions, NoPartialProductOfADeterminantOverflows) {
  for (const std::int64_t n : {30, 200}) {
    const Array sizes = where(arange(n) < n / 2, 0x1.8p30, 0x1p-30 / 1.5);
    EXPECT_TRUE(near(linalg::det(astype(eye(n) * sizes, DType::float32)), asarray(1.0),
                     static_cast<double>(n) * 0x1p-23));
  }
  // Elimination doubles the last column 199 times, which float32 cannot hold.
  const Array grows = growth_matrix(200, DType::float32);
  EXPECT_TRUE(near(linalg::slogdet(grows).logabsdet, linalg::slogdet(astype(grows, DType::float64)).logabsdet,
                   200 * 0x1p-23));
}

TEST_P(LargeDecompositions, DeterminantsMatchTheirFactors) {
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t n : {1, 2, 3, 4, 7, 8, 13, 16, 25, 32, 33, 70}) {
      Array a;
      Array expected;
      {
        const Use use(Device::cpu);
        const Array noise = random_array({37, n, n}, dtype, n);
        const Array upper = triu(noise, 1) / n + eye(n, dtype) * (1 + noise / 2);
        // Reversing the rows takes n / 2 exchanges.
        a = copy(flip(matmul(tril(noise, -1) / n + eye(n, dtype), upper), 1));
        expected = copy(prod(linalg::diagonal(upper), 1) * (n / 2 % 2 == 0 ? 1 : -1));
      }
      const Array found = linalg::det(a);
      const linalg::Slogdet parts = linalg::slogdet(a);
      const Use use(Device::cpu);
      const double tolerance = passing_ratio * static_cast<double>(n) * epsilon(dtype) / 2;
      EXPECT_TRUE(near(found / expected, ones({37}), tolerance)) << n;
      EXPECT_TRUE(near(parts.sign * exp(parts.logabsdet) / expected, ones({37}), tolerance)) << n;
    }
  }
}

TEST_P(Decompositions, SmallBatchesTakeOneKernel) {
  const Array a = hermitian_stack(500, 8, DType::float64, 8);
  const auto calls = [] {
    return engine::runtime().counters.cpu_calls + engine::runtime().counters.gpu_calls;
  };
  const auto before = calls();
  eval(linalg::cholesky(a), linalg::det(a));
  EXPECT_EQ(calls() - before, 2);
}

TEST_P(Decompositions, EmptyMatricesAndBatches) {
  EXPECT_TRUE(same(linalg::det(zeros({2, 0, 0})), ones({2})));
  EXPECT_EQ(linalg::lu(zeros({0, 3, 3})).rows.shape(), (Shape{0, 3}));
  EXPECT_EQ(linalg::try_cholesky(zeros({2, 0, 0})).status.shape(), (Shape{2}));
  EXPECT_TRUE(same(linalg::qr(zeros({3, 0}), true).q, eye(3)));
  EXPECT_TRUE(same(linalg::svd(zeros({0, 2})).vh, eye(2)));
  EXPECT_EQ(linalg::eigh(zeros({0, 2, 2})).eigenvalues.shape(), (Shape{0, 2}));
  EXPECT_EQ(linalg::LuFactors(zeros({0, 0})).solve(zeros({0, 2})).shape(), (Shape{0, 2}));
  EXPECT_TRUE(same(linalg::lstsq(zeros({0, 2}), zeros({0})).solution, zeros({2})));
  EXPECT_TRUE(same(linalg::lstsq(zeros({2, 0}), ones({2})).residuals, asarray(2.0)));
  EXPECT_EQ(linalg::lstsq(eye(3, 2), zeros({3, 0})).rank.item<int>(), 2);
}

TEST_P(Decompositions, LeastSquaresAgreesWithThePseudoInverse) {
  for (const DType dtype : {DType::float64, DType::complex128}) {
    for (const auto& [m, n] : {std::pair{9, 4}, {4, 9}, {6, 6}, {90, 50}}) {
      Array a;
      {
        const Use use(Device::cpu);
        const Array low_rank = wide_product(random_array({m, 3}, dtype, 1), random_array({3, n}, dtype, 2));
        a = copy(stack({random_array({m, n}, dtype, 3), low_rank, zeros({m, n})}) * (1 + 3 * arange(n)));
      }
      const Array b = random_array({2, 1, m, 2}, dtype, 4);
      const linalg::Lstsq fit = linalg::lstsq(a, b);
      const Use use(Device::cpu);
      EXPECT_TRUE(same(fit.rank, asarray<std::int64_t>({std::min(m, n), 3, 0})));
      EXPECT_TRUE(near(fit.solution, matmul(linalg::pinv(a), b), 1e-12)) << m << " x " << n;
      EXPECT_TRUE(near(fit.residuals, sum(square(abs(b - matmul(a, fit.solution))), -2), 1e-13));
    }
  }
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Decompositions, ABadlyScaledFitIsNotRankDeficient) {
  const Array units = asarray({1e-150, 1.0, 1e150});
  const Array columns = random_array({20, 3}, DType::float64, 1);
  const Array b = sum(columns, 1);
  const linalg::Lstsq fit = linalg::lstsq(columns * units, b);
  EXPECT_EQ(fit.rank.item<int>(), 3);
  EXPECT_TRUE(near(fit.solution * units, ones({3}), 1e-14));

  // With a repeated column, rounding hides which solution is shortest, but the one given must still fit.
  const Array repeated = concat({columns * units, columns(whole, Slice{1, 2})}, 1);
  const linalg::Lstsq loose = linalg::lstsq(repeated, b);
  EXPECT_EQ(loose.rank.item<int>(), 3);
  EXPECT_TRUE(near(matmul(repeated, loose.solution), b, 1e-9));
  EXPECT_TRUE(warnings_.size() == 1 || near(loose.solution, asarray({1e150, 0.5, 1e-150, 0.5}), 1e-9));
}

TEST_P(Decompositions, NormsSurviveTheEndsOfTheRange) {
  for (const double size : {1e-200, 1.0, 1e200}) {
    EXPECT_TRUE(near(linalg::vector_norm(asarray({3 * size, -4 * size})), asarray(5 * size), 1e-15));
    EXPECT_TRUE(near(linalg::vector_norm(full({8}, size), {}, false, 3), asarray(2 * size), 1e-15));
    EXPECT_TRUE(near(linalg::vector_norm(full({4}, size), {}, false, -2), asarray(size / 2), 1e-15));
    EXPECT_TRUE(near(linalg::matrix_norm(full({2, 2}, size), linalg::Norm::two), asarray(2 * size), 1e-15));
    EXPECT_TRUE(
        near(linalg::cond(asarray({{4 * size, 0.0}, {0.0, size}}), linalg::Norm::one), asarray(4.0), 1e-15));
  }
  const Array odd = reshape(asarray<double>({1, NAN, 1, INFINITY, 0, 0}), {3, 1, 2});
  for (const linalg::Norm order : {linalg::Norm::frobenius, linalg::Norm::two, linalg::Norm::one})
    EXPECT_TRUE(same(linalg::matrix_norm(odd, order), asarray<double>({NAN, INFINITY, 0})));
}

/// The numbers of a NIST file, from its line 61.
Array nist_table(const std::string& path, std::int64_t columns) {
  std::ifstream file(path);
  std::string skipped;
  for (int line = 1; line < 61; ++line) std::getline(file, skipped);
  std::vector<double> values;
  for (double value = 0; file >> value;) values.push_back(value);
  return reshape(asarray(values), {-1, columns});
}

TEST_P(Decompositions, LongleysCoefficientsHaveTenDigits) {
  const std::optional<std::string> path = data_path("science/Longley.dat");
  if (!path) GTEST_SKIP() << "AMBIDEX_TEST_DATA is not set";
  const Array table = nist_table(*path, 7);
  const Array certified =
      asarray({-3482258.63459582, 15.0618722713733, -0.358191792925910e-1, -2.02022980381683,
               -1.03322686717359, -0.511041056535807e-1, 1829.15146461355});
  const linalg::Lstsq fit =
      linalg::lstsq(concat({ones({16, 1}), table(whole, Slice{1})}, 1), table(whole, 0));
  EXPECT_TRUE(near(fit.solution / certified, ones({7}), 1e-10));
  EXPECT_TRUE(near(fit.residuals, asarray(836424.055505915), 1e-10));
  EXPECT_EQ(fit.rank.item<int>(), 7);
}

TEST_P(Decompositions, TheVarianceOfSmLs07SurvivesItsOffset) {
  const std::optional<std::string> path = data_path("science/SmLs07.dat");
  if (!path) GTEST_SKIP() << "AMBIDEX_TEST_DATA is not set";
  const Array responses = reshape(nist_table(*path, 2)(whole, 1), {9, 21});
  // Reading 1000000000000.4 as a float64 moves it by up to 2^-14, against deviations of 0.1.
  const double reading_error = 2 * 0x1p-14 / 0.1;
  EXPECT_TRUE(near(mean(var(responses, 1, false, 1)), asarray(0.01), reading_error));
  EXPECT_TRUE(near(var(responses) * 189, asarray(1.68 + 1.8), reading_error));
  // Taking the offset off is exact, so this is the variance of the numbers as they were read.
  EXPECT_TRUE(near(var(responses), var(responses - 1e12), 1e-5));
}

TEST_P(LargeDecompositions, PublicMatricesFactorOrAreRefused) {
  const std::optional<std::string> folder = data_path("matrices");
  if (!folder) GTEST_SKIP() << "AMBIDEX_TEST_DATA is not set";
  const std::map<std::string, int> failed_minors = {
      {"bcsstk01", 0}, {"bcsstk13", 0}, {"tumorAntiAngiogenesis_2", 7}, {"bcspwr01", 2}, {"GD97_b", 1}};
  const std::map<std::string, int> deficient_ranks = {{"gent113", 107}, {"GD97_b", 44}};
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*folder)) {
    const std::string name = entry.path().stem();
    SCOPED_TRACE(name);
    ++count;
    const Array loaded = load(entry.path());
    const Array a = is_floating(loaded.dtype()) ? loaded : astype(loaded, DType::float64);
    const linalg::LuOutcome lu = linalg::try_lu(a);
    EXPECT_EQ(lu.status.item<int>() != 0, deficient_ranks.contains(name));
    if (deficient_ranks.contains(name)) {
      EXPECT_EQ(linalg::matrix_rank(a).item<int>(), deficient_ranks.at(name));
    }
    if (a.shape()[0] < 500) {
      expect_qr(expand_dims(a), false);
      expect_svd(expand_dims(a), false);
    }
    if (failed_minors.contains(name)) {
      const linalg::CholeskyOutcome cholesky = linalg::try_cholesky(a);
      EXPECT_EQ(cholesky.failed_minor.item<int>(), failed_minors.at(name));
      const Use use(Device::cpu);
      EXPECT_TRUE(failed_minors.at(name) != 0 ||
                  product_ratio(cholesky.value, transpose(cholesky.value), a) < passing_ratio);
    }
    const Use use(Device::cpu);
    EXPECT_LT(product_ratio(lu.value.lower, lu.value.upper, a[lu.value.rows]), passing_ratio);
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace ambidex::testing
