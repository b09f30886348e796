// Eigenvalues and eigenvectors of general matrices.
#include <cmath>
#include <complex>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {
namespace {

DType eigenvalue_type(DType dtype) { return result_type(dtype, DType::complex64); }

engine::Work geev_work(const Array& stack, bool with_vectors) {
  // Golub and Van Loan's counts for the QR algorithm. The GPU takes the matrices one after another.
  engine::Work work = ops::decomposition_work(stack, with_vectors ? 25 : 10, 60);
  work.serial_steps *= static_cast<double>(stack.shape()[0]);
  return work;
}

/// A real matrix keeps the vectors of a conjugate pair in two columns: the real part, then the imaginary.
Array unpack_conjugate_pairs(const Array& packed, const Array& values) {
  const Array side = expand_dims(imag(values), 1);
  const Array real_parts = where(side < 0, roll(packed, {1}, 2), packed);
  const Array imaginary_parts = where(side > 0, roll(packed, {-1}, 2), where(side < 0, -packed, 0));
  return engine::stored(real_parts + imaginary_parts * std::complex<double>(0, 1));
}

Eig run_geev(const ops::Problem& problem, const Array& stack, bool with_vectors) {
  const Array matrices = ops::column_major_copy(stack);
  Eig eig = {engine::blank_array(drop_last(stack.shape(), 1), eigenvalue_type(stack.dtype())), {}};
  const Array failures = engine::blank_array({stack.shape()[0]}, DType::int32);
  engine::Job job = {problem.name, geev_work(stack, with_vectors), {}, {matrices, eig.eigenvalues, failures}};
  if (with_vectors) {
    eig.eigenvectors = ops::column_major_blank(stack.shape(), stack.dtype());
    job.writes.push_back(eig.eigenvectors);
  }
  engine::execute(job, [&](const engine::Site& site) {
    return site.backend.decompositions.eig({ops::matrices_at(site, matrices), site.address(eig.eigenvalues),
                                            with_vectors ? site.address(eig.eigenvectors) : nullptr,
                                            site.address<std::int32_t>(failures)});
  });
  if (any(failures).item<bool>())
    throw NumericalError(text("{}: the eigenvalues did not converge. Try the other device", problem.name));
  if (with_vectors && !is_complex(stack.dtype()))
    eig.eigenvectors = unpack_conjugate_pairs(eig.eigenvectors, eig.eigenvalues);
  return eig;
}

/// Whether A V differs from V Λ along a fixed vector, by more than half of what LAPACK accepts.
Array fails_eigen_probe(const Array& stack, const Eig& eig) {
  const std::int64_t n = stack.shape()[1];
  const Array probe = ops::probe_vector(n, 0, eig.eigenvalues.dtype());
  const Array residual = ops::times_vector(stack, ops::times_vector(eig.eigenvectors, probe)) -
                         ops::times_vector(eig.eigenvectors, expand_dims(eig.eigenvalues, 1) * probe);
  return ops::exceeds(residual, ops::one_norms(stack), 15 * static_cast<double>(n));
}

/// geev balances a matrix by a diagonal similarity, and undoing that can magnify the errors in its vectors.
/// A reflection on both sides keeps the eigenvalues, and mixes the rows so that little is left to balance.
Eig eig_without_balancing(const ops::Problem& problem, const Array& stack) {
  const Array normal = ops::probe_vector(stack.shape()[1], 1, real_type(stack.dtype()));
  const Array reflection =
      eye(stack.shape()[1], normal.dtype()) - 2 * matrix_transpose(normal) * normal / sum(square(normal));
  const Eig mixed = run_geev(problem, matmul(reflection, matmul(stack, reflection)), true);
  return {mixed.eigenvalues, matmul(reflection, mixed.eigenvectors)};
}

void repair_residuals(const ops::Problem& problem, const Array& stack, Eig& eig) {
  const Array doubtful = fails_eigen_probe(stack, eig);
  if (!any(doubtful).item<bool>()) return;
  const Array chosen = ops::true_positions(doubtful);
  const Eig better = eig_without_balancing(problem, ops::take_matrices(stack, chosen));
  eig.eigenvalues.set({chosen}, better.eigenvalues);
  eig.eigenvectors.set({chosen}, better.eigenvectors);
  const Array failed = fails_eigen_probe(stack, eig);
  if (!any(failed).item<bool>()) return;
  warn(Warning::Kind::ill_conditioned,
       text("eig: the eigenvectors of {} leave a larger residual than rounding explains. Rescale the problem",
            ops::name_matrix(problem, argmax(failed).item<std::int64_t>())));
}

/// By the Bauer-Fike theorem, the condition number of the vectors bounds how far rounding moves the values.
void warn_if_defective(const ops::Problem& problem, const Array& vectors) {
  const Array estimate = 1 / (ops::one_norms(vectors) * ops::Lu("eig", vectors).estimate_inverse_norms());
  const Array rcond = engine::stored(where(isnan(estimate), 0, estimate));
  const auto smallest = min(rcond).item<double>();
  if (smallest >= epsilon(rcond.dtype())) return;
  warn(Warning::Kind::ill_conditioned,
       text("eig: {} is defective to working precision: its eigenvectors have an rcond of {:.2g}, below {}'s "
            "epsilon. They are no basis, and the eigenvalues may have no correct digits",
            ops::name_matrix(problem, argmin(rcond).item<std::int64_t>()), smallest,
            to_string(rcond.dtype())));
}

Eig general_eigen(std::string_view name, const Array& a, bool with_vectors) {
  const ops::Problem problem = ops::square_problem(name, a);
  const DType dtype = eigenvalue_type(problem.matrices.dtype());
  if (a.size() == 0) return {zeros(drop_last(a.shape(), 1), dtype), zeros(a.shape(), dtype)};
  const engine::Work work = geev_work(problem.matrices, with_vectors);
  return ops::on_one_device(ops::spectrum_job(problem, work, with_vectors), [&] {
    // Tiny entries can decide the eigenvalues, so only a norm near the end of the range is scaled.
    const int reach = dtype == DType::complex64 ? 38 : 450;
    const Array to_unit = ops::usable(ops::checked_exponents(problem, problem.matrices, {1, 2}));
    const Array exponents = engine::stored(to_unit - clip(to_unit, -reach, reach));
    const Array stack = ops::scale_by_power_of_two(problem.matrices, exponents);
    Eig eig = run_geev(problem, stack, with_vectors);
    if (with_vectors) {
      repair_residuals(problem, stack, eig);
      warn_if_defective(problem, eig.eigenvectors);
    }
    const Array values = engine::stored(ops::scale_by_power_of_two(eig.eigenvalues, -squeeze(exponents, 2)));
    ops::refuse_overflow(problem, values);
    return Eig{problem.unstacked(values), with_vectors ? problem.unstacked(eig.eigenvectors) : Array()};
  });
}

}  // namespace

Eig eig(const Array& a) { return general_eigen("eig", a, true); }

Array eigvals(const Array& a) { return general_eigen("eigvals", a, false).eigenvalues; }

}  // namespace ambidex::linalg
