// The core's side of the drop-in BLAS. Each routine works on copies, and writes the caller's memory only once
// its whole result is on the host. So until then it may fail or give up, and leave the call to the program's
// own library. It gives up wherever that library's answer is a matter of convention: on a zero pivot, a
// failed minor, or values that are not finite.
#include <algorithm>
#include <array>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "backend/blas_call.hpp"
#include "cpu/runtime/threads.hpp"
#include "engine/graph/lock.hpp"
#include "engine/graph/product.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/calls.hpp"
#include "ops/linalg/factors.hpp"
#include "ops/offload/caller_memory.hpp"

namespace ambidex::ops {
namespace {

using backend::BlasCall;
using backend::BlasOutcome;
using backend::BlasRoutine;
using backend::CallerMatrix;
using backend::Transpose;

constexpr std::array<std::string_view, backend::blas_routine_count> routine_names = {
    "gemm", "syrk", "trsm", "getrf", "gesv", "getri", "potrf"};

Part triangle_of(const BlasCall& call) {
  return {call.upper ? Part::Kind::upper : Part::Kind::lower, call.unit_diagonal,
          call.routine == BlasRoutine::potrf};
}

/// What placement sees of the call. The arrays only stand for the bytes that travel, and are never read.
engine::Job job_of(const BlasCall& call) {
  const auto size = [&](const CallerMatrix& matrix) {
    return matrix.data != nullptr ? static_cast<double>(matrix.rows * matrix.columns * itemsize(call.dtype))
                                  : 0;
  };
  const bool is_product = call.c.data != nullptr;
  const bool is_solution = call.routine == BlasRoutine::trsm || call.routine == BlasRoutine::getri;
  constexpr double rows_per_step = 32;  // Of a substitution.
  engine::Job job = {
      routine_names[static_cast<std::size_t>(call.routine)],
      {is_product ? engine::Work::Kind::product : engine::Work::Kind::factorisation, call.dtype,
       size(call.a) + size(call.b) + size(call.c), call.multiply_adds * (is_complex(call.dtype) ? 8 : 2),
       static_cast<double>(std::min(call.a.rows, call.a.columns)) / (is_solution ? rows_per_step : 1)},
      {},
      {}};
  for (const CallerMatrix& matrix : {call.a, call.b}) {
    if (matrix.data != nullptr)
      job.reads.push_back(borrow({matrix.data, call.dtype, {matrix.rows * matrix.columns}}));
  }
  job.promised_bytes =
      is_product ? size(call.c) : size(call.b) + (call.routine == BlasRoutine::trsm ? 0 : size(call.a));
  return job;
}

bool multiply(const BlasCall& call, const engine::Work& work) {
  const bool is_gram = call.routine == BlasRoutine::syrk;
  const Array left = as_factor(call.a, call.dtype);
  const Array right = is_gram ? matrix_transpose(left) : as_factor(call.b, call.dtype);
  // A product is row-major, so it is the transpose that is computed.
  const Array product = engine::blank_array({1, call.c.columns, call.c.rows}, call.dtype);
  engine::run_primitive(engine::runtime(), engine::MatrixProduct(work, 1),
                        std::array{matrix_transpose(right), matrix_transpose(left)}, product,
                        current_device(), true);
  const Array result = matrix_transpose(engine::on_host(product));
  const Part part = is_gram ? triangle_of(call) : Part();
  if (!is_finite(result, part)) return false;
  write_back(call.c, result, part, call.alpha, call.beta);
  return true;
}

/// `result`, column-major and on the host, or nothing if some value in `part` is not finite.
std::optional<Array> fetch(const Array& result, Part part = {}) {
  const Array columns = engine::on_host(matrix_transpose(engine::packed(matrix_transpose(result))));
  return is_finite(columns, part) ? std::optional(columns) : std::nullopt;
}

bool deliver(const CallerMatrix& target, const Array& result, Part part = {}, const void* alpha = nullptr) {
  const std::optional<Array> fetched = fetch(result, part);
  if (fetched) write_back(target, *fetched, part, alpha);
  return fetched.has_value();
}

/// X op(A) = B is solved as op(A)ᵀ Xᵀ = Bᵀ, or as A Xᴴ = Bᴴ if op conjugates.
bool solve_with_triangle(const BlasCall& call) {
  const std::optional<Array> a = copy_if_finite(call.a, call.dtype, triangle_of(call));
  const std::optional<Array> b = copy_if_finite(call.b, call.dtype);
  if (!a || !b) return false;
  const bool conjugates = call.a.transpose == 'C' && is_complex(call.dtype);
  const bool transposes = (call.a.transpose != 'N') != call.right;
  const auto turned = [&](const Array& x) {
    return !call.right ? x : conjugates ? adjoints(x) : matrix_transpose(x);
  };
  const Transpose transpose = !transposes  ? Transpose::none
                              : conjugates ? Transpose::conjugate
                                           : Transpose::plain;
  const Array solution = substitute("trsm", *a, {call.upper, transpose, call.unit_diagonal}, turned(*b));
  return deliver(call.b, turned(solution), {}, call.alpha);
}

bool factor_and_solve(const BlasCall& call) {
  const bool solves = call.routine == BlasRoutine::gesv;
  const std::optional<Array> a = copy_if_finite(call.a, call.dtype);
  const std::optional<Array> b = solves ? copy_if_finite(call.b, call.dtype) : Array();
  if (!a || !b) return false;
  const Lu lu = Lu::in_place(solves ? "gesv" : "getrf", *a);
  if (lu.reported_zero_pivots().item<std::int32_t>() != 0) return false;
  const std::optional<Array> solution = solves ? fetch(lu.solve(*b)) : Array();
  const std::vector<std::int32_t> pivots = lu.pivots().to_vector<std::int32_t>();
  if (!solution || !deliver(call.a, lu.factors())) return false;
  std::copy_n(pivots.begin(), std::min(call.a.rows, call.a.columns), call.pivots);
  if (solves) write_back(call.b, *solution);
  return true;
}

/// Solving Aᵀ Xᵀ = I leaves a small left residual, as getri does.
bool invert_from_factors(const BlasCall& call) {
  const std::int64_t n = call.a.rows;
  if (std::any_of(call.pivots, call.pivots + n, [&](std::int32_t row) { return row < 1 || row > n; }))
    return false;
  const std::optional<Array> factors = copy_if_finite(call.a, call.dtype);
  if (!factors) return false;
  const Lu lu("getri", *factors, copy_from(call.pivots, DType::int32, {1, n}));
  return deliver(call.a, matrix_transpose(lu.solve(identities_like(*factors), Transpose::plain)));
}

/// The upper triangle of A is the lower one of Aᵀ, whose factor is the transpose of the one that is wanted.
bool factor_positive_definite(const BlasCall& call) {
  const std::optional<Array> a = copy_if_finite(call.a, call.dtype, triangle_of(call));
  if (!a) return false;
  const Array factor = call.upper ? column_major_copy(matrix_transpose(*a)) : *a;
  return cholesky_in_place("potrf", factor).item<std::int32_t>() == 0 &&
         deliver(call.a, call.upper ? matrix_transpose(factor) : factor, triangle_of(call));
}

bool compute(const BlasCall& call, const engine::Work& work) {
  switch (call.routine) {
    case BlasRoutine::gemm:
    case BlasRoutine::syrk: return multiply(call, work);
    case BlasRoutine::trsm: return solve_with_triangle(call);
    case BlasRoutine::getrf:
    case BlasRoutine::gesv: return factor_and_solve(call);
    case BlasRoutine::getri: return invert_from_factors(call);
    default: return factor_positive_definite(call);
  }
}

BlasOutcome offload(const BlasCall& call) {
  if (engine::Lock::is_held() || cpu::is_pool_thread()) return {BlasOutcome::Route::own};
  if (call.alpha != nullptr && is_zero(call.alpha, call.dtype)) return {};  // The operands are not read.
  const engine::Lock lock;
  const engine::Job job = job_of(call);
  const Device device = engine::choose_device(job).device;
  engine::runtime().history.overlaps_start = false;
  if (device == Device::cpu && !call.forced) return {};
  const Use use(device);
  if (!compute(call, job.work)) return {BlasOutcome::Route::returned};
  return {device == Device::gpu ? BlasOutcome::Route::moved : BlasOutcome::Route::forced,
          engine::forecast(job.work, {}, engine::runtime().profile()).cpu.running};
}

}  // namespace
}  // namespace ambidex::ops

ambidex::backend::BlasOutcome ambidex_offload_1(const ambidex::backend::BlasCall* call) noexcept {
  try {
    return ambidex::ops::offload(*call);
  } catch (...) {
    return {ambidex::backend::BlasOutcome::Route::returned};
  }
}
