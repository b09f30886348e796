// Column-major BLAS, overloaded on the element type.
#pragma once

#include <cstdint>

#include "backend/decompositions.hpp"

namespace ambidex::cpu {

/// A column-major matrix, or the transpose of one.
struct BlasMatrix {
  void* data;
  std::int64_t leading;
  bool transposed = false;
};

/// c = alpha a b + beta c, where c is m × n and is not transposed. With beta = 0, c is not read.
struct Gemm {
  DType dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix c;
  double alpha = 1;
  double beta = 0;
};

void gemm(const Gemm& call);

void matmul(const backend::Product& product);

/// Solves system `index` of the batch. Call it within `for_each_matrix`.
void solve_triangular(const backend::TriangularSystems& systems, std::int64_t index);

/// OpenBLAS 0.3.21's complex gemv reads one step beyond its vector, which is a fault where memory ends. So
/// whatever may reach it as that vector needs room behind it: a side of trsv, or the rows of an SVD's
/// matrices.
constexpr bool gemv_overreads(DType dtype) { return is_complex(dtype); }

/// `value` for a BLAS or LAPACK with 32-bit integers. Throws when it does not fit.
int blas_int(std::int64_t value);

}  // namespace ambidex::cpu
