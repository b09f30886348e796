// QR and Hermitian eigenproblems. Scaling by powers of two, which is exact, keeps the back ends clear of
// overflow and underflow.
#include <array>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/linalg/solvers.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {
namespace {

/// As `depths_below_diagonal`, but for the whole stack, so that no mask is stored by a kernel of its own.
Array depths_in(const Array& stack) { return engine::positions({stack.shape(), {0, 1, -1}}); }

/// The whole matrices that the lower triangles of `stack` stand for.
Array hermitian_from_lower(const Array& stack) {
  const Array depths = depths_in(stack);
  return where(depths > 0, stack, where(depths == 0, real(stack), ops::adjoints(stack)));
}

/// The exponents that bring the largest entry of each lower triangle between 1 and 2, in one reduction.
Array lower_exponents(const Array& stack) {
  constexpr int above_any_exponent = 1100;
  const Array each = -ops::apply(Op::logb, ops::magnitude(stack));
  return min(where((depths_in(stack) >= 0) & isfinite(each), each, above_any_exponent), {1, 2}, true);
}

Eigh hermitian_eigen(std::string_view name, const Array& a, bool with_vectors) {
  const ops::Problem problem = ops::square_problem(name, a);
  const Array& stack = problem.matrices;
  if (a.size() == 0) return {problem.real_zeros_for_each({problem.rows()}), problem.unstacked(stack)};
  // The reduction takes 4n³/3 operations, the vectors as many again, and transforming them back 2n³.
  const engine::Work work = ops::decomposition_work(stack, with_vectors ? 14.0 / 3 : 4.0 / 3, 8);
  return ops::on_one_device(ops::spectrum_job(problem, work, with_vectors), [&] {
    const Array finite = all(isfinite(stack), {1, 2}, true);
    const Array exponents = lower_exponents(stack);
    engine::evaluate(std::array{finite, exponents});
    // Small matrices take little longer than a wait for the GPU, so theirs comes once, at the end.
    if (!ops::is_small(stack)) ops::require_finite(problem, finite);
    const Array matrices = ops::column_major_copy(
        where(finite, ops::scale_by_power_of_two(hermitian_from_lower(stack), exponents), 0));
    const Array values = engine::blank_array(drop_last(stack.shape(), 1), real_type(stack.dtype()));
    const Array failures = engine::blank_array(finite.shape(), DType::int32);
    engine::execute({name, work, {}, {matrices, values, failures}}, [&](const engine::Site& site) {
      return site.backend.decompositions.eigh({ops::matrices_at(site, matrices), with_vectors,
                                               site.address(values), site.address<std::int32_t>(failures)});
    });
    const Array unscaled = engine::stored(ops::scale_by_power_of_two(values, -squeeze(exponents, 2)));
    if (!all(finite & (failures == 0)).item<bool>()) {
      ops::require_finite(problem, finite);
      throw NumericalError(text("{}: the eigenvalues of {} did not converge. Try the other device", name,
                                ops::name_matrix(problem, argmax(failures != 0).item<std::int64_t>())));
    }
    return Eigh{problem.unstacked(unscaled), problem.unstacked(matrices)};
  });
}

}  // namespace

Qr qr(const Array& a, bool complete) {
  const ops::Problem problem = ops::matrix_problem("qr", a);
  const std::int64_t m = problem.rows();
  const std::int64_t inner = complete ? m : std::min(m, problem.columns());
  if (a.size() == 0) {
    return {broadcast_to(eye(m, inner, 0, problem.matrices.dtype()), joined(problem.batch, {m, inner})),
            problem.zeros_for_each({inner, problem.columns()})};
  }
  return ops::on_one_device(ops::checked_job(problem, ops::decomposition_work(problem.matrices, 4, 2)), [&] {
    const Array exponents = ops::usable(ops::checked_exponents(problem, problem.matrices, 1));
    const ops::Householder factors("qr", ops::scale_by_power_of_two(problem.matrices, exponents));
    return Qr{problem.unstacked(factors.q(inner)),
              problem.unstacked(engine::stored(ops::scale_by_power_of_two(factors.r(inner), -exponents)))};
  });
}

Eigh eigh(const Array& a) { return hermitian_eigen("eigh", a, true); }

Array eigvalsh(const Array& a) { return hermitian_eigen("eigvalsh", a, false).eigenvalues; }

}  // namespace ambidex::linalg
