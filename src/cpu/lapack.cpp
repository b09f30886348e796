#include "cpu/lapack.hpp"

#include <algorithm>
#include <complex>
#include <tuple>

// The "_work" routines take column-major data as it is, with no scan for NaN and no allocation.
#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming)
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)
#include <lapacke.h>

#include "cpu/blas.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

namespace ambidex::cpu {
namespace {

// OpenBLAS factors matrices below this order on one thread, so a batch is better shared among ours.
constexpr std::int64_t serial_order = 100;

/// Calls `call(routine, T{})` with the one of the four routines that takes `dtype`.
template <class Call, class S, class D, class C, class Z>
void with_routine(DType dtype, std::tuple<S, D, C, Z> routines, const Call& call) {
  switch (dtype) {
    case DType::float32: return call(std::get<0>(routines), float{});
    case DType::float64: return call(std::get<1>(routines), double{});
    case DType::complex64: return call(std::get<2>(routines), std::complex<float>{});
    default: return call(std::get<3>(routines), std::complex<double>{});
  }
}

#define AMBIDEX_LAPACK(name)                                                                 \
  std::make_tuple(&LAPACKE_s##name##_work, &LAPACKE_d##name##_work, &LAPACKE_c##name##_work, \
                  &LAPACKE_z##name##_work)

void for_each_matrix(const backend::Matrices& matrices, FunctionRef<void(std::int64_t)> body) {
  const std::int64_t n = matrices.rows;
  const std::int64_t grain = n < serial_order ? divide_up(1 << 20, n * n * n + 4096) : matrices.count;
  parallel_ranges(matrices.count, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      if (index > 0 && (index == begin || n >= serial_order)) poll_interrupt_on_caller();
      body(index);
    }
  });
}

}  // namespace

void lu_factor(const backend::LuFactors& lu, std::int32_t* zero_pivots) {
  const int n = blas_int(lu.factors.rows);
  with_routine(lu.factors.dtype, AMBIDEX_LAPACK(getrf), [&]<class T>(auto getrf, T) {
    for_each_matrix(lu.factors, [&](std::int64_t i) {
      zero_pivots[i] = getrf(LAPACK_COL_MAJOR, n, n, static_cast<T*>(lu.factors.at(i)), n, lu.pivots + i * n);
    });
  });
}

void lu_solve(const backend::LuFactors& lu, backend::Transpose transpose, const backend::Matrices& sides) {
  const int n = blas_int(sides.rows);
  const int count = blas_int(sides.columns);
  const char letter = "NTC"[static_cast<int>(transpose)];
  with_routine(sides.dtype, AMBIDEX_LAPACK(getrs), [&]<class T>(auto getrs, T) {
    for_each_matrix(lu.factors, [&](std::int64_t i) {
      getrs(LAPACK_COL_MAJOR, letter, n, count, static_cast<const T*>(lu.factors.at(i)), n, lu.pivots + i * n,
            static_cast<T*>(sides.at(i)), n);
    });
  });
}

void qr_solve(const backend::Matrices& matrices, const backend::Matrices& sides) {
  constexpr std::int64_t block_size = 64;
  const int n = blas_int(sides.rows);
  const int count = blas_int(sides.columns);
  const int work_size = blas_int(n + std::max(n, count) * block_size + 2 * block_size * block_size);
  const Scratch work(work_size, itemsize(sides.dtype));
  with_routine(sides.dtype, AMBIDEX_LAPACK(gels), [&]<class T>(auto gels, T) {
    for (std::int64_t i = 0; i < matrices.count; ++i) {
      auto* solution = static_cast<T*>(sides.at(i));
      const bool singular = gels(LAPACK_COL_MAJOR, 'N', n, n, count, static_cast<T*>(matrices.at(i)), n,
                                 solution, n, work.data<T>(), work_size) != 0;
      if (singular) std::fill_n(solution, sides.rows * sides.columns, T(scalar::not_a_number<float>()));
    }
  });
}

}  // namespace ambidex::cpu
