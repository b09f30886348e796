#include "linalg/matrices.hpp"

#include <cblas.h>

#include <cmath>

#include "base/dtypes.hpp"
#include "support/checks.hpp"

extern "C" {
// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
using Latms = void(const int* m, const int* n, const char* distribution, int* seed, const char* symmetry,
                   double* values, const int* mode, const double* condition, const double* largest,
                   const int* lower_band, const int* upper_band, const char* packing, void* a,
                   const int* leading, void* work, int* info, std::size_t, std::size_t, std::size_t);
Latms dlatms_, zlatms_;
// NOLINTEND(readability-identifier-naming)
}

namespace ambidex::testing {
namespace {

using Number = std::complex<double>;

/// In extended precision, which neither overflows nor loses a NaN.
std::vector<long double> column_sums(const Array& matrix) {
  std::vector<long double> sums(static_cast<std::size_t>(matrix.shape()[1]));
  for (std::size_t i = 0; const Number value : matrix.to_vector<Number>()) {
    sums[i++ % sums.size()] += value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
  }
  return sums;
}

long double largest(const std::vector<long double>& values) {
  long double most = 0;
  for (const long double value : values)
    most = scalar::isnan(static_cast<double>(value)) || value > most ? value : most;
  return most;
}

}  // namespace

Array graded_matrix(std::int64_t n, DType dtype, double condition, Structure structure, double norm) {
  const Use use(Device::cpu);
  const int order = static_cast<int>(n);
  const int lower_band = structure == Structure::diagonal || structure == Structure::upper ? 0 : order - 1;
  const int upper_band = structure == Structure::diagonal || structure == Structure::lower ? 0 : order - 1;
  const char* symmetry = structure == Structure::positive_definite ? "P" : "N";
  const int geometric = 3;
  const double one = 1;
  std::array seed = {1988, 1989, 1990, 1991};
  std::vector<double> values(n);
  std::vector<Number> work(3 * n);
  int info = 0;
  const Array by_columns =
      generate({n, n}, is_complex(dtype) ? DType::complex128 : DType::float64, [&](void* data) {
        (is_complex(dtype) ? zlatms_ : dlatms_)(&order, &order, "S", seed.data(), symmetry, values.data(),
                                                &geometric, &condition, &one, &lower_band, &upper_band, "N",
                                                data, &order, work.data(), &info, 1, 1, 1);
      });
  EXPECT_EQ(info, 0);
  return copy(astype(transpose(by_columns) * norm, dtype));
}

Array growth_matrix(std::int64_t n, DType dtype) {
  const Use use(Device::cpu);
  Array a = eye(n) - (arange(n)(whole, newaxis) > arange(n));
  a.set({whole, -1}, random_array({n}, DType::float64, 1, 0.5, 1));
  return copy(astype(a, dtype));
}

Array wide_product(const Array& a, const Array& b) {
  const auto m = static_cast<int>(a.shape()[0]);
  const auto k = static_cast<int>(a.shape()[1]);
  const auto n = static_cast<int>(b.shape()[1]);
  if (!is_complex(a.dtype()) && !is_complex(b.dtype())) {
    return generate({m, n}, DType::float64, [&](void* c) {
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a.to_vector<double>().data(), k,
                  b.to_vector<double>().data(), n, 0, static_cast<double*>(c), n);
    });
  }
  const Number one = 1;
  const Number zero = 0;
  return generate({m, n}, DType::complex128, [&](void* c) {
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, a.to_vector<Number>().data(), k,
                b.to_vector<Number>().data(), n, &zero, c, n);
  });
}

double product_score(const Array& c, const Array& a, const Array& b) {
  using Wide = std::complex<long double>;
  const auto left = a.to_vector<Number>();
  const auto right = b.to_vector<Number>();
  const auto result = c.to_vector<Number>();
  const std::int64_t k = a.shape().back();
  const std::int64_t n = b.size() / k;
  long double worst = 0;
  for (std::int64_t at = 0; at < c.size(); ++at) {
    Wide exact = 0;
    double size = 0;
    for (std::int64_t i = 0; i < k; ++i) {
      exact += Wide(left[at / n * k + i]) * Wide(right[i * n + at % n]);
      size += std::sqrt(std::norm(left[at / n * k + i]) * std::norm(right[i * n + at % n]));
    }
    const long double score = std::abs(Wide(result[at]) - exact) / (size * epsilon(c.dtype()));
    worst = score <= worst ? worst : score;
    if (std::isnan(worst)) break;
  }
  return static_cast<double>(worst);
}

double one_norm(const Array& matrix) { return static_cast<double>(largest(column_sums(matrix))); }

double inverse_ratio(const Array& x, const Array& a) {
  const Use use(Device::cpu);
  const std::int64_t n = a.shape()[0];
  const long double scale = largest(column_sums(a)) * largest(column_sums(x)) * n * epsilon(x.dtype()) / 2;
  return static_cast<double>(one_norm(eye(n) - wide_product(x, a)) / scale);
}

double solve_ratio(const Array& a, const Array& x, const Array& b) {
  const Use use(Device::cpu);
  std::vector<long double> ratios = column_sums(b - wide_product(a, x));
  const std::vector<long double> sizes = column_sums(x);
  const long double scale = largest(column_sums(a)) * epsilon(x.dtype()) / 2;
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] /= scale * sizes[i];
  return static_cast<double>(largest(ratios));
}

}  // namespace ambidex::testing
