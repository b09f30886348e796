// QR. Scaling by powers of two, which is exact, keeps the back ends clear of overflow and underflow.
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/linalg/solvers.hpp"

namespace ambidex::linalg {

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

}  // namespace ambidex::linalg
