// The routines under their Fortran names. A Fortran caller appends the length of each string, and a C caller
// often does not. So the lengths are never read here, and are always passed on as 1.
#include <cstddef>

#include "blas/arguments.hpp"
#include "blas/dispatch.hpp"
#include "blas/entry.hpp"

namespace ambidex::blas {
namespace {

using Letter = const char*;
using Integer = const int*;
constexpr std::size_t one_letter = 1;

void fortran_gemm(Entry entry, Letter transa, Letter transb, Integer m, Integer n, Integer k,
                  const void* alpha, const void* a, Integer lda, const void* b, Integer ldb, const void* beta,
                  void* c, Integer ldc) {
  serve(
      gemm_work(*m, *n, *k), entry.caller,
      [&] {
        return gemm(entry.dtype, *transa, *transb, *m, *n, *k, alpha, {a, *lda}, {b, *ldb}, beta, {c, *ldc});
      },
      [&] {
        entry.own(entry.caller, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, one_letter,
                  one_letter);
      });
}

void fortran_syrk(Entry entry, Letter uplo, Letter trans, Integer n, Integer k, const void* alpha,
                  const void* a, Integer lda, const void* beta, void* c, Integer ldc) {
  serve(
      syrk_work(*n, *k), entry.caller,
      [&] {
        return syrk(entry.dtype, *uplo, *trans, *n, *k, alpha, {a, *lda}, beta, {c, *ldc});
      },
      [&] {
        entry.own(entry.caller, uplo, trans, n, k, alpha, a, lda, beta, c, ldc, one_letter, one_letter);
      });
}

void fortran_trsm(Entry entry, Letter side, Letter uplo, Letter transa, Letter diag, Integer m, Integer n,
                  const void* alpha, const void* a, Integer lda, void* b, Integer ldb) {
  serve(
      trsm_work(*side == 'R' || *side == 'r', *m, *n), entry.caller,
      [&] {
        return trsm(entry.dtype, *side, *uplo, *transa, *diag, *m, *n, alpha, {a, *lda}, {b, *ldb});
      },
      [&] {
        entry.own(entry.caller, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb, one_letter, one_letter,
                  one_letter, one_letter);
      });
}

void fortran_getrf(Entry entry, Integer m, Integer n, void* a, Integer lda, int* ipiv, int* info) {
  const bool is_done = serve(
      getrf_work(*m, *n), entry.caller,
      [&] {
        return lapack(BlasRoutine::getrf, entry.dtype, *m, *n, {a, *lda}, ipiv);
      },
      [&] { entry.own(entry.caller, m, n, a, lda, ipiv, info); });
  if (is_done) *info = 0;
}

void fortran_gesv(Entry entry, Integer n, Integer nrhs, void* a, Integer lda, int* ipiv, void* b, Integer ldb,
                  int* info) {
  const auto describe_call = [&] {
    Description d = lapack(BlasRoutine::gesv, entry.dtype, *n, *n, {a, *lda}, ipiv);
    d.call.b = d.matrix(b, *n, *nrhs, *ldb);
    return d;
  };
  const bool is_done = serve(getrf_work(*n, *n) + gemm_work(*n, *n, *nrhs), entry.caller, describe_call,
                             [&] { entry.own(entry.caller, n, nrhs, a, lda, ipiv, b, ldb, info); });
  if (is_done) *info = 0;
}

void fortran_getri(Entry entry, Integer n, void* a, Integer lda, int* ipiv, void* work, Integer lwork,
                   int* info) {
  const auto describe_call = [&] {
    Description d = lapack(BlasRoutine::getri, entry.dtype, *n, *n, {a, *lda}, ipiv);
    d.is_valid = d.is_valid && *lwork >= *n;  // -1 only asks how much workspace is best.
    return d;
  };
  if (!serve(2 * getrf_work(*n, *n), entry.caller, describe_call,
             [&] { entry.own(entry.caller, n, a, lda, ipiv, work, lwork, info); }))
    return;
  const int query = -1;  // The routine leaves the best size in the workspace, and sets `info` to 0.
  entry.own(entry.caller, n, a, lda, ipiv, work, &query, info);
}

void fortran_potrf(Entry entry, Letter uplo, Integer n, void* a, Integer lda, int* info) {
  const auto describe_call = [&] {
    Description d = lapack(BlasRoutine::potrf, entry.dtype, *n, *n, {a, *lda}, nullptr);
    d.call.upper = d.letter(*uplo, "UL") == 'U';
    return d;
  };
  const bool is_done = serve(getrf_work(*n, *n) / 2, entry.caller, describe_call,
                             [&] { entry.own(entry.caller, uplo, n, a, lda, info, one_letter); });
  if (is_done) *info = 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are Fortran's.
AMBIDEX_ROUTINES(sgemm_, dgemm_, cgemm_, zgemm_, fortran_gemm,
                 (Letter transa, Letter transb, Integer m, Integer n, Integer k, const void* alpha,
                  const void* a, Integer lda, const void* b, Integer ldb, const void* beta, void* c,
                  Integer ldc),
                 transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
AMBIDEX_ROUTINES(ssyrk_, dsyrk_, csyrk_, zsyrk_, fortran_syrk,
                 (Letter uplo, Letter trans, Integer n, Integer k, const void* alpha, const void* a,
                  Integer lda, const void* beta, void* c, Integer ldc),
                 uplo, trans, n, k, alpha, a, lda, beta, c, ldc)
AMBIDEX_ROUTINES(strsm_, dtrsm_, ctrsm_, ztrsm_, fortran_trsm,
                 (Letter side, Letter uplo, Letter transa, Letter diag, Integer m, Integer n,
                  const void* alpha, const void* a, Integer lda, void* b, Integer ldb),
                 side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)
AMBIDEX_ROUTINES(sgetrf_, dgetrf_, cgetrf_, zgetrf_, fortran_getrf,
                 (Integer m, Integer n, void* a, Integer lda, int* ipiv, int* info), m, n, a, lda, ipiv, info)
AMBIDEX_ROUTINES(sgesv_, dgesv_, cgesv_, zgesv_, fortran_gesv,
                 (Integer n, Integer nrhs, void* a, Integer lda, int* ipiv, void* b, Integer ldb, int* info),
                 n, nrhs, a, lda, ipiv, b, ldb, info)
AMBIDEX_ROUTINES(sgetri_, dgetri_, cgetri_, zgetri_, fortran_getri,
                 (Integer n, void* a, Integer lda, int* ipiv, void* work, Integer lwork, int* info), n, a,
                 lda, ipiv, work, lwork, info)
AMBIDEX_ROUTINES(spotrf_, dpotrf_, cpotrf_, zpotrf_, fortran_potrf,
                 (Letter uplo, Integer n, void* a, Integer lda, int* info), uplo, n, a, lda, info)
// NOLINTEND(readability-identifier-naming)

}  // namespace ambidex::blas
