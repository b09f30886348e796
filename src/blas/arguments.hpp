// The routines' column-major arguments, as the core wants them. Checking them only decides who gets the call:
// an invalid or empty one goes to the program's own library, which knows what to report.
#pragma once

#include <cstring>

#include "backend/blas_call.hpp"

namespace ambidex::blas {

using backend::BlasRoutine;
using backend::CallerMatrix;

struct Description {
  backend::BlasCall call;
  bool is_valid = true;

  /// An option, which may be given in either case.
  char letter(char given, const char* allowed) {
    const char capital = given >= 'a' && given <= 'z' ? static_cast<char>(given - 'a' + 'A') : given;
    is_valid = is_valid && capital != 0 && std::strchr(allowed, capital) != nullptr;
    return capital;
  }

  /// A matrix that is `rows` × `columns` once `transpose` is applied.
  CallerMatrix matrix(const void* data, int rows, int columns, int leading, char transpose = 'N') {
    const CallerMatrix made = {const_cast<void*>(data), transpose == 'N' ? rows : columns,
                               transpose == 'N' ? columns : rows, leading, transpose};
    is_valid = is_valid && rows > 0 && columns > 0 && leading >= made.rows;
    return made;
  }
};

/// A matrix argument and its leading dimension.
struct Given {
  const void* data;
  int leading;
};

inline Description describe(BlasRoutine routine, DType dtype, const void* alpha = nullptr,
                            const void* beta = nullptr) {
  return {{.routine = routine, .dtype = dtype, .a = {}, .alpha = alpha, .beta = beta}};
}

inline Description gemm(DType dtype, char transa, char transb, int m, int n, int k, const void* alpha,
                        Given a, Given b, const void* beta, Given c) {
  Description d = describe(BlasRoutine::gemm, dtype, alpha, beta);
  d.call.a = d.matrix(a.data, m, k, a.leading, d.letter(transa, "NTC"));
  d.call.b = d.matrix(b.data, k, n, b.leading, d.letter(transb, "NTC"));
  d.call.c = d.matrix(c.data, m, n, c.leading);
  return d;
}

inline Description syrk(DType dtype, char uplo, char trans, int n, int k, const void* alpha, Given a,
                        const void* beta, Given c) {
  const bool is_real = dtype == DType::float32 || dtype == DType::float64;
  Description d = describe(BlasRoutine::syrk, dtype, alpha, beta);
  d.call.upper = d.letter(uplo, "UL") == 'U';
  d.call.a = d.matrix(a.data, n, k, a.leading, d.letter(trans, is_real ? "NTC" : "NT"));
  d.call.c = d.matrix(c.data, n, n, c.leading);
  return d;
}

inline Description trsm(DType dtype, char side, char uplo, char transa, char diag, int m, int n,
                        const void* alpha, Given a, Given b) {
  Description d = describe(BlasRoutine::trsm, dtype, alpha);
  d.call.right = d.letter(side, "LR") == 'R';
  d.call.upper = d.letter(uplo, "UL") == 'U';
  d.call.unit_diagonal = d.letter(diag, "UN") == 'U';
  const int order = d.call.right ? n : m;
  d.call.a = d.matrix(a.data, order, order, a.leading, d.letter(transa, "NTC"));
  d.call.b = d.matrix(b.data, m, n, b.leading);
  return d;
}

/// Any of the LAPACK routines, without the right-hand sides of gesv.
inline Description lapack(BlasRoutine routine, DType dtype, int m, int n, Given a, int* pivots) {
  Description d = describe(routine, dtype);
  d.call.a = d.matrix(a.data, m, n, a.leading);
  d.call.pivots = pivots;
  return d;
}

inline double gemm_work(double m, double n, double k) { return m * n * k; }
inline double syrk_work(double n, double k) { return n * n * k / 2; }
inline double trsm_work(bool right, double m, double n) { return m * n * (right ? n : m) / 2; }
inline double getrf_work(double m, double n) {
  const double steps = m < n ? m : n;
  return (m * n - steps * steps / 3) * steps / 2;
}

}  // namespace ambidex::blas
