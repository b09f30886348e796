#include "ops/linalg/singular.hpp"

#include <array>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/linalg/probes.hpp"
#include "ops/linalg/verdicts.hpp"
#include "ops/operands.hpp"

namespace ambidex::ops {
namespace {

engine::Work singular_work(const Array& stack, Vectors vectors) {
  const auto [shorter, longer] =
      std::minmax({static_cast<double>(stack.shape()[1]), static_cast<double>(stack.shape()[2])});
  // Golub and Van Loan's counts after a first QR: 2mn² + 2n³ for the values, and 6mn² + 11n³ with vectors.
  double operations = vectors == Vectors::none ? 2 + 2 * shorter / longer : 6 + 11 * shorter / longer;
  if (vectors == Vectors::full) operations += 4 * (longer / shorter - 1);
  engine::Work work = decomposition_work(stack, operations, vectors == Vectors::none ? 20 : 40);
  // The GPU takes larger matrices one after another.
  if (longer > backend::largest_small_order) work.serial_steps *= static_cast<double>(stack.shape()[0]);
  return work;
}

/// Whether U or V is not orthonormal, or their product not the matrix, along a fixed vector.
Array fails_singular_probes(const Array& stack, const linalg::Svd& svd) {
  const std::int64_t n = stack.shape()[2];
  const auto rows = static_cast<double>(stack.shape()[1]);
  const double allowance = 15 * rows;  // Half of what LAPACK accepts.
  const auto distorts = [&](const Array& columns) {
    const Array probe = probe_vector(columns.shape()[2], 0, stack.dtype());
    return exceeds(probe - times_vector(adjoints(columns), times_vector(columns, probe)),
                   asarray(columns.shape()[2], svd.s.dtype()), allowance);
  };
  const Array probe = probe_vector(n, 1, stack.dtype());
  const Array values = expand_dims(svd.s, 1);
  const Array rebuilt = times_vector(svd.u(whole, whole, Slice{0, n}), values * times_vector(svd.vh, probe));
  return distorts(svd.u) | distorts(svd.vh) |
         exceeds(times_vector(stack, probe) - rebuilt,
                 values(whole, whole, Slice{0, 1}) * std::sqrt(rows * static_cast<double>(n)), allowance);
}

linalg::Svd tall_singular_parts(std::string_view operation, const Array& stack, Vectors vectors,
                                bool cautious) {
  const std::int64_t count = stack.shape()[0];
  const std::int64_t m = stack.shape()[1];
  const std::int64_t n = stack.shape()[2];
  const bool with_vectors = vectors != Vectors::none;
  linalg::Svd svd = {{}, engine::blank_array({count, n}, real_type(stack.dtype())), {}};
  const Array failures = engine::blank_array({count, 1, 1}, DType::int32);
  {
    const Array matrices = column_major_copy(stack);
    engine::Job job = {operation, singular_work(stack, vectors), {}, {matrices, svd.s, failures}};
    if (with_vectors) {
      svd.u = column_major_blank({count, m, vectors == Vectors::full ? m : n}, stack.dtype());
      svd.vh = column_major_blank({count, n, n}, stack.dtype());
      job.writes.insert(job.writes.end(), {svd.u, svd.vh});
    }
    engine::execute(job, [&](const engine::Site& site) {
      const auto wanted = [&](const Array& part) {
        return with_vectors ? matrices_at(site, part) : backend::Matrices{};
      };
      return site.backend.decompositions.svd({matrices_at(site, matrices), site.address(svd.s), wanted(svd.u),
                                              wanted(svd.vh), cautious,
                                              site.address<std::int32_t>(failures)});
    });
  }
  // The GPU's quick methods can lose accuracy on nearly singular matrices without saying so.
  const bool probed = with_vectors && !cautious && current_device() == Device::gpu;
  const Array doubtful = probed ? (failures != 0) | fails_singular_probes(stack, svd) : failures != 0;
  if (!any(doubtful).item<bool>()) return svd;
  if (cautious)
    throw NumericalError(text("{}: the singular values did not converge. Try the other device", operation));
  const Array chosen = true_positions(doubtful);
  const linalg::Svd better = tall_singular_parts(operation, take_matrices(stack, chosen), vectors, true);
  svd.s.set({chosen}, better.s);
  if (with_vectors) {
    svd.u.set({chosen}, better.u);
    svd.vh.set({chosen}, better.vh);
  }
  return svd;
}

/// The decomposition of each matrix times 2 to its exponent, which has shape (count, 1, 1).
std::pair<linalg::Svd, Array> normalised_singular_parts(const Problem& problem, Vectors vectors) {
  const Array exponents = usable(checked_exponents(problem, problem.matrices, {1, 2}));
  return {singular_parts(problem.name, scale_by_power_of_two(problem.matrices, exponents), vectors),
          exponents};
}

linalg::Svd placed_singular_parts(const Problem& problem, Vectors vectors) {
  return on_one_device(singular_job(problem, vectors), [&] {
    auto [svd, exponents] = normalised_singular_parts(problem, vectors);
    svd.s = engine::stored(scale_by_power_of_two(svd.s, -squeeze(exponents, 2)));
    return svd;
  });
}

}  // namespace

linalg::Svd singular_parts(std::string_view operation, const Array& stack, Vectors vectors) {
  if (stack.shape()[1] >= stack.shape()[2]) return tall_singular_parts(operation, stack, vectors, false);
  linalg::Svd flipped = tall_singular_parts(operation, matrix_transpose(stack), vectors, false);
  if (vectors == Vectors::none) return flipped;
  return {matrix_transpose(flipped.vh), flipped.s, matrix_transpose(flipped.u)};
}

engine::Job singular_job(const Problem& problem, Vectors vectors) {
  return spectrum_job(problem, singular_work(problem.matrices, vectors), vectors != Vectors::none);
}

Array checked_exponents(const Problem& problem, const Array& part, const Axes& axes) {
  const std::array<Array, 2> found = {all(isfinite(problem.matrices), axes, true),
                                      max(magnitude(part), axes, true)};
  engine::evaluate(found);
  require_finite(problem, found[0]);
  return engine::stored(-apply(Op::logb, found[1]));
}

Array relative_singular_values(const Problem& problem) {
  return on_one_device(singular_job(problem, Vectors::none),
                       [&] { return normalised_singular_parts(problem, Vectors::none).first.s; });
}

Array rank_tolerances(const Problem& problem, std::optional<Operand> rtol) {
  const DType dtype = real_type(problem.matrices.dtype());
  const Shape each = {problem.matrices.shape()[0], 1};
  if (!rtol)
    return full(each, static_cast<double>(std::max(problem.rows(), problem.columns())) * epsilon(dtype),
                dtype);
  const Array given = take_as(problem.name, *rtol, dtype);
  if (!broadcasts_to(given.shape(), problem.batch)) {
    throw ShapeError(text("{}: rtol has shape {}, but must be one number or fit the batch's shape {}",
                          problem.name, to_string(given.shape()), to_string(problem.batch)));
  }
  if (!all(given >= 0).item<bool>())
    throw ValueError(text("{}: rtol must be 0 or more, not {}", problem.name, min(given).item<double>()));
  return reshape(broadcast_to(given, problem.batch), each);
}

Array above_tolerance(const Array& values, const Array& tolerances) {
  return values > tolerances * values(whole, Slice{0, 1});
}

}  // namespace ambidex::ops

namespace ambidex::linalg {

Svd svd(const Array& a, bool full_matrices) {
  const ops::Problem problem = ops::matrix_problem("svd", a);
  const std::int64_t m = problem.rows();
  const std::int64_t n = problem.columns();
  if (a.size() == 0) {
    const std::int64_t k = std::min(m, n);
    const auto identities = [&](std::int64_t rows, std::int64_t columns) {
      return broadcast_to(eye(rows, columns, 0, problem.matrices.dtype()),
                          joined(problem.batch, {rows, columns}));
    };
    return {identities(m, full_matrices ? m : k), problem.real_zeros_for_each({k}),
            identities(full_matrices ? n : k, n)};
  }
  const auto [u, s, vh] =
      ops::placed_singular_parts(problem, full_matrices ? ops::Vectors::full : ops::Vectors::reduced);
  return {problem.unstacked(u), problem.unstacked(s), problem.unstacked(vh)};
}

Array svdvals(const Array& a) {
  const ops::Problem problem = ops::matrix_problem("svdvals", a);
  if (a.size() == 0) return problem.real_zeros_for_each({std::min(problem.rows(), problem.columns())});
  return problem.unstacked(ops::placed_singular_parts(problem, ops::Vectors::none).s);
}

Array pinv(const Array& a, const std::optional<Operand>& rtol) {
  const ops::Problem problem = ops::matrix_problem("pinv", a);
  const Array tolerances = ops::rank_tolerances(problem, rtol);
  if (a.size() == 0) return problem.zeros_for_each({problem.columns(), problem.rows()});
  return ops::on_one_device(ops::singular_job(problem, ops::Vectors::reduced), [&] {
    const auto [parts, exponents] = ops::normalised_singular_parts(problem, ops::Vectors::reduced);
    const Array reciprocals =
        expand_dims(where(ops::above_tolerance(parts.s, tolerances), 1 / parts.s, 0), 1);
    const Array result = engine::stored(ops::scale_by_power_of_two(
        matmul(ops::adjoints(parts.vh) * reciprocals, ops::adjoints(parts.u)), exponents));
    if (!all(isfinite(result)).item<bool>())
      throw NotFinite(text("pinv: the result overflows {}. Rescale the problem", to_string(result.dtype())));
    return problem.unstacked(result);
  });
}

Array matrix_rank(const Array& a, const std::optional<Operand>& rtol) {
  const ops::Problem problem = ops::matrix_problem("matrix_rank", a);
  const Array tolerances = ops::rank_tolerances(problem, rtol);
  if (a.size() == 0) return zeros(problem.batch, DType::int64);
  return problem.unstacked(
      count_nonzero(ops::above_tolerance(ops::relative_singular_values(problem), tolerances), 1));
}

}  // namespace ambidex::linalg
