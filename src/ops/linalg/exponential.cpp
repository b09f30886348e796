// The matrix exponential, by scaling and squaring: exp(A) = exp(A / 2^s)^(2^s), with a Taylor polynomial for
// the inner one. It needs only products, so it is written once for both devices. Each matrix of a stack has
// its own s.
#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/notify.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/singular.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/operands.hpp"

namespace ambidex::linalg {
namespace {

/// X, X², X³ and X⁴.
using FourPowers = std::array<Array, 4>;

int highest_taylor_degree(DType dtype) { return real_type(dtype) == DType::float32 ? 8 : 16; }

/// The norm up to which the first term that is left out stays below half a unit roundoff of the first one.
double taylor_radius(int degree, DType dtype) {
  return std::pow(std::tgamma(degree + 2) * epsilon(dtype) / 4, 1.0 / degree);
}

/// exp(X) − I, by Horner's rule in X⁴ (Paterson and Stockmeyer). The degree is a multiple of 4.
Array taylor_less_identity(const FourPowers& powers, int degree) {
  const auto terms_above = [&](int base) {
    const auto term = [&](int i) { return powers[i - 1] * (1 / std::tgamma(base + i + 1)); };
    return term(4) + term(3) + term(2) + term(1);
  };
  Array total = terms_above(degree - 4);
  for (int base = degree - 8; base >= 0; base -= 4) total = matmul(powers[3], total) + terms_above(base);
  return total;
}

struct Exponential {
  Array value;
  Array amplification;  ///< (count, 1, 1): a generous guess at how much the rounding errors have grown.
};

/// Squares I + `rest` so many times. A diagonal entry near 1 is kept as its distance from 1, because rounding
/// 1 + δ would lose the slow modes of a stiff matrix. So the matrix is `rest` + diag(`apart`) throughout.
Exponential square_repeatedly(Array rest, const Array& squarings, Array amplification) {
  const std::int64_t n = rest.shape()[1];
  const Array identity = eye(n, squarings.dtype());
  Array apart = ones({rest.shape()[0], n, 1}, squarings.dtype());
  Array norms = ops::one_norms(rest + identity);
  const auto most = max(squarings).item<int>();
  for (int step = 0; step < most; ++step) {
    const Array leaving = where(abs(expand_dims(diagonal(rest), 2)) > 0.5, apart, 0);
    rest = engine::stored(rest + identity * leaving);
    apart = apart - leaving;
    const Array goes_on = squarings > step;
    rest = where(goes_on, matmul(rest, rest) + (apart + matrix_transpose(apart)) * rest, rest);
    // A squaring doubles the relative error, and more where the square is smaller than a normal matrix's.
    const Array next_norms = ops::one_norms(rest + identity * apart);
    const Array cancellation = norms / next_norms * norms / std::sqrt(static_cast<double>(n));
    amplification =
        amplification * where(goes_on, 2 * where((next_norms > 0) & (cancellation > 1), cancellation, 1), 1);
    norms = next_norms;
    engine::evaluate(std::array{rest, apart, norms, amplification});
  }
  return {engine::stored(rest + identity * apart), amplification};
}

/// Each matrix has a 1-norm below 2 to the power of its `halvings`.
Exponential scale_and_square(const Array& stack, const Array& halvings) {
  FourPowers powers;
  powers[0] = engine::stored(ops::scale_by_power_of_two(stack, -halvings));
  powers[1] = engine::stored(matmul(powers[0], powers[0]));
  powers[2] = engine::stored(matmul(powers[1], powers[0]));
  powers[3] = engine::stored(matmul(powers[1], powers[1]));

  // From the sixth on, ‖X^k‖^(1/k) is at most `growth` (Al-Mohy and Higham, 2009), which can be far below
  // ‖X‖. The floor keeps a power that underflowed from passing for a small one.
  constexpr double least_growth = 0x1p-6;
  const Array growth = maximum(
      maximum(pow(ops::one_norms(powers[2]), 1.0 / 3), pow(ops::one_norms(powers[3]), 0.25)), least_growth);
  const Array log_growth = engine::stored(halvings + log2(growth));
  const auto largest = max(log_growth).item<double>();
  int degree = 8;
  while (degree < highest_taylor_degree(stack.dtype()) &&
         largest > std::log2(taylor_radius(degree, stack.dtype())))
    degree += 4;
  const Array squarings =
      engine::stored(maximum(ceil(log_growth - std::log2(taylor_radius(degree, stack.dtype()))), 0));

  const Array factor = engine::stored(ops::scale_by_power_of_two(ones_like(halvings), halvings - squarings));
  for (int i = 0; i < 4; ++i) powers[i] = powers[i] * pow(factor, i + 1);
  Array rest = engine::stored(taylor_less_identity(powers, degree));
  powers = {};
  return square_repeatedly(std::move(rest), squarings, square(maximum(factor, 1)));
}

/// Whether each result changes in its first digit when the matrix changes in its last.
Array is_sensitive(const Array& stack, const Array& halvings, const Array& value) {
  const std::int64_t n = stack.shape()[1];
  const Array pattern = reshape(ops::probe_vector(n * n, 0, halvings.dtype()), {1, n, n});
  const Array other =
      scale_and_square(stack + stack * pattern * (2 * epsilon(stack.dtype())), halvings).value;
  return !(ops::one_norms(other - value) <= 0.1 * ops::one_norms(value));
}

/// The condition number of the exponential is at least the norm. It can be far larger for a matrix that is
/// not normal, which only a second evaluation shows.
void warn_if_sensitive(const ops::Problem& problem, const Array& log_norms, const Array& halvings,
                       const Exponential& exponential) {
  const double eps = epsilon(problem.matrices.dtype());
  Array lost = log_norms > -std::log2(eps);
  const Array doubtful = !(exponential.amplification * eps < 0.05);
  if (!any(lost | doubtful).item<bool>()) return;
  if (!any(lost).item<bool>()) lost = is_sensitive(problem.matrices, halvings, exponential.value);
  if (!any(lost).item<bool>()) return;
  warn(Warning::Kind::ill_conditioned,
       text("expm: the exponential of {} is ill-conditioned: rounding the entries to {} can change its first "
            "digit. The result may have no correct digits",
            ops::name_matrix(problem, argmax(lost).item<std::int64_t>()),
            to_string(problem.matrices.dtype())));
}

}  // namespace

Array expm(const Array& a) {
  const ops::Problem problem = ops::square_problem("expm", a);
  const Array& stack = problem.matrices;
  if (a.size() == 0) return problem.unstacked(stack);
  constexpr double typical_products = 10;
  engine::Work work = ops::factorisation_work(stack, 2 * typical_products, engine::Work::Kind::product);
  work.serial_steps = typical_products;
  return ops::on_one_device(ops::checked_job(problem, work), [&] {
    const Array exponents = ops::usable(ops::checked_exponents(problem, stack, {1, 2}));
    const Array log_norms =
        engine::stored(log2(ops::one_norms(ops::scale_by_power_of_two(stack, exponents))) - exponents);
    const Array halvings = engine::stored(ops::usable(ceil(log_norms)));
    const Exponential exponential = scale_and_square(stack, halvings);
    ops::refuse_overflow(problem, exponential.value);
    warn_if_sensitive(problem, log_norms, halvings, exponential);
    return problem.unstacked(exponential.value);
  });
}

}  // namespace ambidex::linalg
