#include "cuda/solver.hpp"

#include <cusolverDn.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"
#include "cuda/blas.hpp"
#include "cuda/context.hpp"
#include "cuda/kernels/pivots.hpp"
#include "cuda/memory.hpp"

namespace ambidex::cuda {
namespace {

using backend::Matrices;
using backend::Transpose;

// cuSOLVER's offsets are 32-bit, so no call is given more elements than this.
constexpr std::int64_t most_elements = std::numeric_limits<std::int32_t>::max() - (1 << 20);
constexpr std::int64_t largest_batch = 1 << 24;

struct Solver {
  Library library{"libcusolver.so.12"};
  cusolverDnHandle_t handle = nullptr;
};

void check(cusolverStatus_t status, std::string_view what) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  using Code = backend::Status::Code;
  throw backend::Failure{{status == CUSOLVER_STATUS_ALLOC_FAILED ? Code::out_of_memory : Code::failed,
                          text("{} failed in cuSOLVER with status {}", what, static_cast<int>(status))}};
}

const Solver& solver() {
  static const auto* const instance = [] {
    blas_library();  // cuSOLVER needs it, and may not know where to look.
    Solver made;
    check(AMBIDEX_IMPORT(made.library, cusolverDnCreate)(&made.handle), "start-up");
    check(AMBIDEX_IMPORT(made.library, cusolverDnSetStream)(made.handle, context().stream), "start-up");
    context().state.solver_loaded = true;
    return new Solver(made);
  }();
  return *instance;
}

/// Calls the routine for `dtype`. The arguments must have exactly its types, with any pointer for an array.
template <class... Arguments>
void call_solver(DType dtype, std::string_view name, Arguments... arguments) {
  using Routine = cusolverStatus_t(cusolverDnHandle_t, Arguments...);
  check(solver().library.find<Routine>(text("cusolverDn{}{}", type_letter(dtype), name))(solver().handle,
                                                                                         arguments...),
        name);
}

template <class... Arguments>
void call_blas(DType dtype, const char* name, Arguments... arguments) {
  using Routine = cublasStatus_t(cublasHandle_t, Arguments...);
  cuda::check(blas_library().find<Routine>(text("cublas{}{}", type_letter(dtype), name))(
                  blas_handle(context().stream), arguments...),
              name);
}

int narrow(std::int64_t value) {
  if (value > most_elements)
    backend::fail(text("a size of {} is beyond cuSOLVER's limit of {}", value, most_elements));
  return static_cast<int>(value);
}

/// One block a matrix wins while the matrices are small or many, and spares loading cuSOLVER.
bool is_batched(const Matrices& matrices) {
  return matrices.rows <= 64 || matrices.rows <= std::min<std::int64_t>(32 * matrices.count, 1024);
}

char* element(const Matrices& matrices, std::int64_t index, std::int64_t row, std::int64_t column) {
  return static_cast<char*>(matrices.at(index)) +
         (row + column * matrices.rows) * static_cast<std::int64_t>(itemsize(matrices.dtype));
}

/// Right-looking, in as few panels as cuSOLVER's limit allows: one, up to an order of 46,000.
void factor_one(const backend::LuFactors& lu, std::int64_t index, std::int32_t* zero_pivot) {
  const Matrices& a = lu.factors;
  const int n = narrow(a.rows);
  const int width = static_cast<int>(std::min<std::int64_t>(n, most_elements / n));
  std::int32_t* pivots = lu.pivots + index * n;
  int work_size = 0;
  call_solver(a.dtype, "getrf_bufferSize", n, width, a.at(index), n, &work_size);
  const Scratch work(work_size, itemsize(a.dtype));
  const Scratch info(sizeof(int));
  for (int first = 0; first < n; first += width) {
    const int columns = std::min(width, n - first);
    const int next = first + columns;
    call_solver(a.dtype, "getrf", n - first, columns, element(a, index, first, first), n, work.data(),
                pivots + first, first == 0 ? zero_pivot : info.data<int>());
    if (first > 0) shift_pivots(pivots + first, columns, first, info.data<int>(), zero_pivot);
    swap_rows({element(a, index, 0, 0), a.dtype, 1, n, first}, pivots, first, next, false);
    swap_rows({element(a, index, 0, next), a.dtype, 1, n, n - next}, pivots, first, next, false);
    if (next == n) break;
    const BlasMatrix top = {element(a, index, first, next), n};
    solve_triangular(
        {a.dtype, false, Transpose::none, columns, n - next, {element(a, index, first, first), n}, top});
    vendor_gemm({a.dtype,
                 n - next,
                 n - next,
                 columns,
                 {element(a, index, next, first), n},
                 top,
                 {element(a, index, next, next), n},
                 -1,
                 1},
                context().stream);
  }
}

void solve_one(const backend::LuFactors& lu, std::int64_t index, Transpose transpose, const Matrices& sides) {
  const int n = narrow(sides.rows);
  std::int32_t* pivots = lu.pivots + index * n;
  if (sides.rows * std::max(sides.rows, sides.columns) <= most_elements) {
    const Scratch info(sizeof(int));
    call_solver(sides.dtype, "getrs", blas_operation(transpose), n, narrow(sides.columns),
                lu.factors.at(index), n, pivots, sides.at(index), n, info.data<int>());
    return;
  }
  const Matrices one = {sides.at(index), sides.dtype, 1, n, sides.columns};
  const bool forwards = transpose == Transpose::none;
  if (forwards) swap_rows(one, pivots, 0, n, false);
  for (const bool upper : {!forwards, forwards}) {
    solve_triangular(
        {sides.dtype, upper, transpose, n, sides.columns, {lu.factors.at(index), n}, {one.data, n}});
  }
  if (!forwards) swap_rows(one, pivots, 0, n, true);
}

}  // namespace

void lu_factor(const backend::LuFactors& lu, std::int32_t* zero_pivots) {
  const Matrices& a = lu.factors;
  if (!is_batched(a)) {
    for (std::int64_t index = 0; index < a.count; ++index) factor_one(lu, index, zero_pivots + index);
    return;
  }
  const Scratch addresses(a.count, sizeof(void*));
  list_addresses(a, addresses.data<void*>());
  const int n = narrow(a.rows);
  const std::int64_t step = std::min(largest_batch, most_elements / n);
  for (std::int64_t first = 0; first < a.count; first += step) {
    call_blas(a.dtype, "getrfBatched", n, addresses.data<void*>() + first, n, lu.pivots + first * n,
              zero_pivots + first, narrow(std::min(step, a.count - first)));
  }
}

void lu_solve(const backend::LuFactors& lu, Transpose transpose, const Matrices& sides) {
  const bool is_wide = sides.count == 1 && sides.columns > 1024;
  if (!is_batched(lu.factors) || is_wide) {
    for (std::int64_t index = 0; index < sides.count; ++index) solve_one(lu, index, transpose, sides);
    return;
  }
  const Scratch addresses(2 * sides.count, sizeof(void*));
  void** factors = addresses.data<void*>();
  void** solutions = factors + sides.count;
  list_addresses(lu.factors, factors);
  list_addresses(sides, solutions);
  const int n = narrow(sides.rows);
  const std::int64_t step = std::min(largest_batch, most_elements / n);
  for (std::int64_t first = 0; first < sides.count; first += step) {
    int bad_argument = 0;
    call_blas(sides.dtype, "getrsBatched", blas_operation(transpose), n, narrow(sides.columns),
              factors + first, n, lu.pivots + first * n, solutions + first, n, &bad_argument,
              narrow(std::min(step, sides.count - first)));
  }
}

void qr_solve(const Matrices& matrices, const Matrices& sides) {
  const DType dtype = sides.dtype;
  narrow(sides.rows * std::max(sides.rows, sides.columns));
  const int n = narrow(sides.rows);
  const int columns = narrow(sides.columns);
  const std::string apply_q = is_complex(dtype) ? "unmqr" : "ormqr";
  const cublasOperation_t adjoint = is_complex(dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
  const Scratch reflectors(n, itemsize(dtype));
  const Scratch info(sizeof(int));
  int factor_size = 0;
  int apply_size = 0;
  call_solver(dtype, "geqrf_bufferSize", n, n, matrices.data, n, &factor_size);
  call_solver(dtype, apply_q + "_bufferSize", CUBLAS_SIDE_LEFT, adjoint, n, columns, n, matrices.data, n,
              reflectors.data(), sides.data, n, &apply_size);
  const int work_size = std::max(factor_size, apply_size);
  const Scratch work(work_size, itemsize(dtype));
  for (std::int64_t i = 0; i < matrices.count; ++i) {
    call_solver(dtype, "geqrf", n, n, matrices.at(i), n, reflectors.data(), work.data(), work_size,
                info.data<int>());
    call_solver(dtype, apply_q, CUBLAS_SIDE_LEFT, adjoint, n, columns, n, matrices.at(i), n,
                reflectors.data(), sides.at(i), n, work.data(), work_size, info.data<int>());
    solve_triangular({dtype, true, Transpose::none, n, columns, {matrices.at(i), n}, {sides.at(i), n}});
  }
}

}  // namespace ambidex::cuda
