#include "loops.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace bench {
namespace {

void multiply_row(const PlainProduct& p, std::ptrdiff_t i) {
  std::fill_n(p.c + i * p.n, p.n, 0.0F);
  for (std::ptrdiff_t l = 0; l < p.k; ++l) {
    for (std::ptrdiff_t j = 0; j < p.n; ++j) p.c[i * p.n + j] += p.a[i * p.k + l] * p.b[l * p.n + j];
  }
}

}  // namespace

void multiply_serially(const PlainProduct& product) {
  for (int i = 0; i < product.m; ++i) multiply_row(product, i);
}

void multiply_with_openmp(const PlainProduct& product) {
#pragma omp parallel for
  for (int i = 0; i < product.m; ++i) multiply_row(product, i);
}

void multiply_with_blas(const PlainProduct& p) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, p.m, p.n, p.k, 1, p.a, p.k, p.b, p.n, 0, p.c, p.n);
}

void invert_serially(const double* a, double* inverse, int n) {
  std::vector<std::vector<double>> rows(n, std::vector<double>(std::size_t{2} * n));
  for (std::ptrdiff_t i = 0; i < n; ++i) {
    std::copy_n(a + i * n, n, rows[i].begin());
    rows[i][n + i] = 1;
  }
  for (int k = 0; k < n; ++k) {
    std::iter_swap(rows.begin() + k, std::max_element(rows.begin() + k, rows.end(), [&](auto& x, auto& y) {
                     return std::abs(x[k]) < std::abs(y[k]);
                   }));
    const double pivot = rows[k][k];
    for (double& value : rows[k]) value /= pivot;
    for (int i = 0; i < n; ++i) {
      const double factor = i == k ? 0 : rows[i][k];
      for (int j = k; j < 2 * n; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  for (std::ptrdiff_t i = 0; i < n; ++i) std::copy_n(rows[i].begin() + n, n, inverse + i * n);
}

}  // namespace bench
