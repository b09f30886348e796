// The objects that keep factors for later solves.
#include <complex>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/cholesky.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/verdicts.hpp"

namespace ambidex::linalg {

/// Without elements there are no factors.
template <class Factors>
struct KeptFactors {
  ops::Problem problem;
  std::optional<Factors> factors;
  Array rcond;
};

namespace {

/// `judge(factors)` gives the verdict on the matrices.
template <class Factors, class Judge>
KeptFactors<Factors> factor_and_keep(const ops::Problem& problem, double operations_per_cube,
                                     const Judge& judge) {
  if (problem.matrices.size() == 0)
    return {problem, std::nullopt, problem.per_matrix(ops::trivial_solution(problem).rcond)};
  const engine::Job job =
      ops::checked_job(problem, ops::factorisation_work(problem.matrices, operations_per_cube));
  const auto [factors, verdict] = ops::on_one_device(job, [&] {
    const Factors made(problem.name, problem.matrices);
    return std::pair{made, judge(made)};
  });
  ops::throw_or_warn(problem, verdict);
  return {problem, factors, problem.per_matrix(verdict.rcond)};
}

/// `solve` takes a stack of right-hand sides. Real factors solve for the two parts of a complex side in turn.
Array solve_with_kept(const ops::Problem& problem, const Array* factors, const Array& b,
                      FunctionRef<Array(const Array&)> solve) {
  if (is_complex(b.dtype()) && !is_complex(problem.matrices.dtype())) {
    return solve_with_kept(problem, factors, real(b), solve) +
           solve_with_kept(problem, factors, imag(b), solve) * std::complex<double>(0, 1);
  }
  const ops::GatheredRhs rhs(problem, b);
  if (rhs.stack().size() == 0) return rhs.scatter(rhs.stack());
  return ops::on_one_device(ops::substitution_job(problem.name, *factors, rhs.stack(), 2),
                            [&] { return rhs.checked(engine::stored(solve(rhs.stack()))); });
}

/// Only a residual shows whether the factors can be trusted for the condition number, so they solve one
/// system, whose size suits the matrix.
ops::Solution judge_by_trial(const ops::FactoredMatrices& factors) {
  const ops::ScaledMatrices& matrices = factors.matrices;
  const Array probe = ops::probe_vector(matrices.original.shape()[1], 0, matrices.original.dtype());
  ops::Solution solution = factors.solve(ops::scale_by_power_of_two(matrix_transpose(probe), -matrices.rows));
  // It is no fault of the matrix if this solution overflows.
  if (!solution.all_ok)
    solution.status = ops::judge(matrices.finite, solution.zero_pivots, matrices.finite, solution.rcond);
  return solution;
}

}  // namespace

struct LuFactors::State : KeptFactors<ops::FactoredMatrices> {};

LuFactors::LuFactors(const Array& a)
    : state_(std::make_shared<State>(State{factor_and_keep<ops::FactoredMatrices>(
          ops::square_problem("LuFactors", a), 2.0 / 3, judge_by_trial)})) {}

Array LuFactors::solve(const Array& b) const {
  const std::optional<ops::FactoredMatrices>& factors = state_->factors;
  return solve_with_kept(state_->problem, factors ? &factors->lu.factors() : nullptr, b,
                         [&](const Array& rhs) { return factors->solve(rhs).value; });
}

Array LuFactors::rcond() const { return state_->rcond; }

struct CholeskyFactor::State : KeptFactors<ops::ScaledCholesky> {};

CholeskyFactor::CholeskyFactor(const Array& a)
    : state_(std::make_shared<State>(State{factor_and_keep<ops::ScaledCholesky>(
          ops::square_problem("CholeskyFactor", a), 1.0 / 3,
          [](const ops::ScaledCholesky& factors) { return factors.verdict(true); })})) {}

Array CholeskyFactor::solve(const Array& b) const {
  const std::optional<ops::ScaledCholesky>& factors = state_->factors;
  return solve_with_kept(state_->problem, factors ? &factors->factors() : nullptr, b,
                         [&](const Array& rhs) { return factors->solve(rhs); });
}

Array CholeskyFactor::rcond() const { return state_->rcond; }

Array CholeskyFactor::lower() const {
  return state_->problem.unstacked(state_->factors ? state_->factors->lower() : state_->problem.matrices);
}

}  // namespace ambidex::linalg
