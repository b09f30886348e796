// General and generalised eigenproblems within LAPACK's ratios, and the exponential against known values.
#include <cmath>

#include "base/dtypes.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Spectra);
AMBIDEX_LARGE_SUITE(LargeSpectra);

constexpr std::complex<double> imaginary_unit = {0, 1};

/// ‖A V − B V Λ‖ / (n ‖A‖ ‖V‖ u)
double eigen_ratio(const Array& a, const Array& b, const Array& values, const Array& vectors) {
  const Use use(Device::cpu);
  const Array wide = astype(vectors, DType::complex128);
  const double error = one_norm(wide_product(astype(a, wide.dtype()), wide) -
                                wide_product(astype(b, wide.dtype()), wide) * values);
  return error == 0 ? 0
                    : error / one_norm(a) / one_norm(wide) /
                          (static_cast<double>(a.shape()[0]) * epsilon(a.dtype()) / 2);
}

void expect_eig(const Array& a) {
  SCOPED_TRACE(std::string(to_string(a.dtype())) + to_string(a.shape()));
  const auto [values, vectors] = linalg::eig(a);
  EXPECT_EQ(values.dtype(), result_type(a.dtype(), DType::complex64));
  EXPECT_LT(eigen_ratio(a, eye(a.shape()[0]), values, vectors), 30);
  EXPECT_TRUE(near(linalg::vector_norm(vectors, 0), ones({a.shape()[0]}), 30 * epsilon(a.dtype())));
}

TEST_P(LargeSpectra, EigOfLapacksMatrixTypes) {
  for (const DType dtype : floating_dtypes) {
    const double edge = real_type(dtype) == DType::float32 ? 0x1p120 : 0x1p1010;
    for (const std::int64_t n : {1, 2, 5, 33, 80}) {
      for (const Structure structure : {Structure::diagonal, Structure::lower, Structure::full})
        expect_eig(graded_matrix(n, dtype, 0.1 / epsilon(dtype), structure));
      for (const double norm : {1.0, edge, 1 / edge})
        expect_eig(graded_matrix(n, dtype, 2, Structure::full, norm));
    }
  }
}

TEST_P(Spectra, EigOfBatchesWithRealAndConjugateValues) {
  const Array a =
      stack({asarray<int>({{0, -2}, {2, 0}}), asarray<int>({{1, 2}, {2, 1}}), zeros({2, 2}, DType::int32)});
  const Array values = linalg::eigvals(a);
  EXPECT_TRUE(near(sort(real(values)), asarray<double>({{0, 0}, {-1, 3}, {0, 0}}), 1e-15));
  EXPECT_TRUE(near(sort(imag(values)), asarray<double>({{-2, 2}, {0, 0}, {0, 0}}), 1e-15));
  const linalg::Eig eig = linalg::eig(a);
  EXPECT_TRUE(near(matmul(a, eig.eigenvectors), eig.eigenvectors * expand_dims(eig.eigenvalues, 1), 1e-15));
  EXPECT_TRUE(
      near(sort(real(linalg::eigvals(asarray({{1.0, 1e100}, {1e-100, 1.0}})))), asarray({0.0, 2.0}), 1e-15));
  EXPECT_EQ(linalg::eig(zeros({3, 0, 0})).eigenvalues.shape(), (Shape{3, 0}));
  EXPECT_EQ(linalg::eig(zeros({0, 2, 2}, DType::float32)).eigenvectors.dtype(), DType::complex64);
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Spectra, EigKeepsItsResidualWhereBalancingWouldLoseIt) {
  for (const std::int64_t n : {4, 8, 16}) {
    for (const double tiny : {1e-12, 1e-24, 1e-40}) {
      const Array a = random_array({n, n}, DType::float64, n);
      expect_eig(triu(a) + tiny * tril(a, -1));
      expect_eig(triu(a) + tiny * eye(n, n, -1));
      expect_eig(triu(a) + tiny * eye(n, n, 1 - n));
    }
  }
}

TEST_P(Spectra, EigRefusesOrWarns) {
  const Array bad = stack({eye(2), asarray<double>({{1, NAN}, {0, 1}})});
  EXPECT_TRUE(
      mentions(error_of<NotFinite>([&] { linalg::eigvals(bad); }), {"eigvals", "matrix (1,)", "NaN"}));
  EXPECT_TRUE(mentions(error_of<NotFinite>([] { linalg::eig(full({2, 2}, 1e308)); }), {"overflows float64"}));
  EXPECT_THROW(linalg::eig(ones({2, 3})), ShapeError);
  EXPECT_TRUE(warnings_.empty());
  EXPECT_TRUE(near(linalg::eig(eye(3) + eye(3, 3, 1)).eigenvalues, ones({3}), 1e-15));
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_TRUE(mentions(warnings_[0].message, {"eig: the matrix is defective"}));
}

TEST_P(LargeSpectra, GeneralisedProblemsReadLowerTriangles) {
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t n : {1, 3, 33, 70}) {
      const Array half = random_array({2, n, n}, dtype, 1);
      const Array a = half + conj(matrix_transpose(half));
      const Array b = graded_matrix(n, dtype, 4, Structure::positive_definite, 0x1p20);
      const auto [values, vectors] = linalg::generalized_eigh(tril(a), tril(b));
      const double tolerance = 15 * static_cast<double>(n) * epsilon(dtype);
      EXPECT_TRUE(near(linalg::generalized_eigvalsh(a, b), values, tolerance));
      EXPECT_TRUE(all(diff(values) >= 0).item<bool>());
      EXPECT_LT(eigen_ratio(a[1], b, values[1], vectors[1]), 30);
      EXPECT_TRUE(
          near(wide_product(conj(transpose(vectors[0])), wide_product(b, vectors[0])), eye(n), tolerance));
    }
  }
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Spectra, GeneralisedProblemsNameTheMatrixAtFault) {
  const Array unit = eye(2);
  const Array bad = asarray<double>({{1, 0}, {INFINITY, 1}});
  EXPECT_TRUE(
      near(linalg::generalized_eigvalsh(asarray<int>({{6, 0}, {0, 1}}), asarray<int>({{2, 0}, {0, 4}})),
           asarray({0.25, 3.0}), 1e-15));
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::generalized_eigh(bad, unit); }),
                       {"eigh: the first matrix holds Inf"}));
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::generalized_eigh(unit, bad); }),
                       {"the second matrix holds Inf"}));
  EXPECT_TRUE(mentions(error_of<NotPositiveDefinite>([&] {
                         linalg::generalized_eigh(unit, stack({unit, 2 - unit}));
                       }),
                       {"second matrix (1,)", "minor 2"}));
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::generalized_eigh(1e200 * unit, 1e-200 * unit); }),
                       {"overflows"}));
  EXPECT_THROW(linalg::generalized_eigh(unit, eye(1)), ShapeError);
  EXPECT_EQ(linalg::generalized_eigvalsh(zeros({0, 2, 2}), unit).shape(), (Shape{0, 2}));
  EXPECT_TRUE(warnings_.empty());
  linalg::generalized_eigh(unit, asarray({{1.0, 1.0}, {1.0, 1 + 0x1p-52}}));
  ASSERT_EQ(warnings_.size(), 1U);
  EXPECT_TRUE(mentions(warnings_[0].message, {"second matrix is ill-conditioned"}));
}

// For a normal matrix the condition number is the norm, so that sets the tolerance.
TEST_P(LargeSpectra, ExponentialOfNormalMatricesOfAnyNorm) {
  const Array norms = reshape(asarray({0.0, 1e-30, 1e-3, 0.3, 1.0, 7.0, 60.0}), {-1, 1, 1});
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t n : {1, 3, 40}) {
      const Array q = linalg::qr(random_array({n, n}, result_type(dtype, DType::float64), 1)).q;
      Array values = norms * random_array({n}, DType::float64, 2);
      if (is_complex(dtype)) values = values * (0.6 + 0.8 * imaginary_unit);
      const auto with_values = [&](const Array& x) { return matmul(q * x, conj(transpose(q))); };
      const Array a = astype(with_values(values), dtype);
      const Array together = linalg::expm(a);
      for (std::int64_t i = 0; i < norms.size(); ++i) {
        const double tolerance = 15 * (1 + norms[i].item<double>()) * epsilon(dtype);
        EXPECT_TRUE(near(together[i], with_values(exp(values))[i], tolerance));
        EXPECT_TRUE(near(linalg::expm(a[i]), with_values(exp(values))[i], tolerance));
      }
    }
  }
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Spectra, ExponentialOfStiffAndNonNormalMatrices) {
  EXPECT_TRUE(same(linalg::expm(zeros({2, 2}, DType::int32)), eye(2)));
  EXPECT_TRUE(
      near(linalg::expm(6 * eye(3, 3, 1)), asarray<double>({{1, 6, 18}, {0, 1, 6}, {0, 0, 1}}), 1e-15));
  EXPECT_TRUE(near(linalg::expm(-700 * eye(2)), std::exp(-700) * eye(2), 700 * 1e-15));
  // A decay chain, whose slow member plain squaring would give to only four digits.
  const Array chain = linalg::expm(asarray<double>({{-1e12, 0}, {1e12, -1}}));
  EXPECT_TRUE(near(chain, std::exp(-1) * asarray<double>({{0, 0}, {1 + 1e-12, 1}}), 1e-14));
  const Array sheared = linalg::expm(asarray<double>({{1, 1e10}, {0, -1}}));
  EXPECT_TRUE(near(sheared / asarray<double>({{std::exp(1), 1e10 * std::sinh(1)}, {1, std::exp(-1)}}),
                   triu(ones({2, 2})), 1e-14));
  EXPECT_EQ(linalg::expm(zeros({0, 2, 2})).shape(), (Shape{0, 2, 2}));
  EXPECT_TRUE(warnings_.empty());
}

TEST_P(Spectra, ExponentialRefusesOrWarns) {
  EXPECT_TRUE(mentions(error_of<NotFinite>([] { linalg::expm(full({1, 1}, NAN)); }), {"expm", "NaN"}));
  EXPECT_TRUE(mentions(error_of<NotFinite>([] {
                         linalg::expm(stack({eye(2), 710 * eye(2)}));
                       }),
                       {"matrix (1,)", "overflows"}));
  linalg::expm(asarray<double>({{0, 1e16}, {-1e16, 0}}));
  // Its square is the identity, but a change in the last digit of an entry moves the eigenvalues by about 1.
  constexpr double large = 9e7;
  linalg::expm(asarray<double>({{large, 1 - large}, {1 + large, -large}}));
  ASSERT_EQ(warnings_.size(), 2U);
  EXPECT_TRUE(mentions(warnings_[1].message, {"expm", "ill-conditioned"}));
}

}  // namespace
}  // namespace ambidex::testing
