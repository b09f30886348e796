// The routines under their CBLAS names. A row-major call is the column-major call for the transposes.
#include <cstdint>
#include <type_traits>

#include "blas/arguments.hpp"
#include "blas/dispatch.hpp"
#include "blas/entry.hpp"

namespace ambidex::blas {

/// An integer argument with the whole of its register or stack slot. It is passed on whole, in case the
/// program's BLAS has 64-bit integers.
struct Word {
  std::int64_t bits;
  operator int() const { return static_cast<int>(bits); }  // NOLINT(google-explicit-constructor)
};

namespace {

/// Real routines take their factors by value, and complex ones by address.
const void* address_of(const float& factor) { return &factor; }
const void* address_of(const double& factor) { return &factor; }
const void* address_of(const void* factor) { return factor; }

// CBLAS numbers each option's values from these.
constexpr int column_major = 102;
constexpr int row_major = 101;
constexpr int first_transpose = 111;
constexpr int first_triangle = 121;
constexpr int first_diagonal = 131;
constexpr int first_side = 141;

/// The Fortran letter for an option, or none if it or the layout is invalid.
char letter_for(int layout, int value, int first, const char* if_column_major, const char* if_row_major) {
  const char* letters = layout == column_major ? if_column_major : layout == row_major ? if_row_major : "";
  return value >= first && static_cast<std::size_t>(value - first) < std::strlen(letters)
             ? letters[value - first]
             : '\0';
}

template <class Factor>
void c_gemm(Entry entry, int layout, int transa, int transb, Word m, Word n, Word k, Factor alpha,
            const void* a, Word lda, const void* b, Word ldb, Factor beta, void* c, Word ldc) {
  const auto describe_call = [&] {
    const char left = letter_for(layout, transa, first_transpose, "NTC", "NTC");
    const char right = letter_for(layout, transb, first_transpose, "NTC", "NTC");
    return layout == column_major ? gemm(entry.dtype, left, right, m, n, k, address_of(alpha), {a, lda},
                                         {b, ldb}, address_of(beta), {c, ldc})
                                  : gemm(entry.dtype, right, left, n, m, k, address_of(alpha), {b, ldb},
                                         {a, lda}, address_of(beta), {c, ldc});
  };
  serve(gemm_work(m, n, k), entry.caller, describe_call, [&] {
    entry.own(entry.caller, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  });
}

template <class Factor>
void c_syrk(Entry entry, int layout, int uplo, int trans, Word n, Word k, Factor alpha, const void* a,
            Word lda, Factor beta, void* c, Word ldc) {
  const auto describe_call = [&] {
    const char* row_major_letters = std::is_pointer_v<Factor> ? "TN" : "TNN";
    return syrk(entry.dtype, letter_for(layout, uplo, first_triangle, "UL", "LU"),
                letter_for(layout, trans, first_transpose, "NTC", row_major_letters), n, k, address_of(alpha),
                {a, lda}, address_of(beta), {c, ldc});
  };
  serve(syrk_work(n, k), entry.caller, describe_call,
        [&] { entry.own(entry.caller, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc); });
}

template <class Factor>
void c_trsm(Entry entry, int layout, int side, int uplo, int transa, int diag, Word m, Word n, Factor alpha,
            const void* a, Word lda, void* b, Word ldb) {
  const auto describe_call = [&] {
    return trsm(entry.dtype, letter_for(layout, side, first_side, "LR", "RL"),
                letter_for(layout, uplo, first_triangle, "UL", "LU"),
                letter_for(layout, transa, first_transpose, "NTC", "NTC"),
                letter_for(layout, diag, first_diagonal, "NU", "NU"), layout == column_major ? m : n,
                layout == column_major ? n : m, address_of(alpha), {a, lda}, {b, ldb});
  };
  serve(trsm_work(side != first_side, m, n), entry.caller, describe_call,
        [&] { entry.own(entry.caller, layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb); });
}

}  // namespace

#define AMBIDEX_CBLAS_ROUTINES(gemm_name, syrk_name, trsm_name, type, Factor)                               \
  AMBIDEX_ROUTINE(gemm_name, type, c_gemm,                                                                  \
                  (int layout, int transa, int transb, Word m, Word n, Word k, Factor alpha, const void* a, \
                   Word lda, const void* b, Word ldb, Factor beta, void* c, Word ldc),                      \
                  layout, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)                     \
  AMBIDEX_ROUTINE(syrk_name, type, c_syrk,                                                                  \
                  (int layout, int uplo, int trans, Word n, Word k, Factor alpha, const void* a, Word lda,  \
                   Factor beta, void* c, Word ldc),                                                         \
                  layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc)                                   \
  AMBIDEX_ROUTINE(trsm_name, type, c_trsm,                                                                  \
                  (int layout, int side, int uplo, int transa, int diag, Word m, Word n, Factor alpha,      \
                   const void* a, Word lda, void* b, Word ldb),                                             \
                  layout, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb)

AMBIDEX_CBLAS_ROUTINES(cblas_sgemm, cblas_ssyrk, cblas_strsm, float32, float)
AMBIDEX_CBLAS_ROUTINES(cblas_dgemm, cblas_dsyrk, cblas_dtrsm, float64, double)
AMBIDEX_CBLAS_ROUTINES(cblas_cgemm, cblas_csyrk, cblas_ctrsm, complex64, const void*)
AMBIDEX_CBLAS_ROUTINES(cblas_zgemm, cblas_zsyrk, cblas_ztrsm, complex128, const void*)

}  // namespace ambidex::blas
