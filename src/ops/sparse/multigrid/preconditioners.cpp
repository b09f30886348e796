// Jacobi's preconditioner, and smoothed-aggregation multigrid.
//
// A level's prolongator is P = (I − ω D⁻¹ A) T, where T copies an aggregate's value to its members, and the
// next level's matrix is Pᴴ A P. The smoother is a Chebyshev polynomial in D⁻¹ A. Unlike Gauss-Seidel it is
// made of products, so a cycle is recorded work that runs in parallel on either device.
#include <cmath>
#include <numbers>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/random.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"
#include "ops/sparse/multigrid/aggregation.hpp"
#include "ops/sparse/solvers/vectors.hpp"

namespace ambidex::sparse {
namespace {

constexpr std::int64_t largest_dense_level = 150;
// These were chosen on 2-D and 3-D grids of up to a million points, with and without jumps in the
// conductivity.
constexpr int smoother_degree = 2;
constexpr double smoothed_share =
    0.2;  // The smoother damps the eigenvalues from this share of their bound up.
constexpr double prolongator_damping = 1.5;
constexpr double second_visit_share = 0.25;  // Of the entries of the level above.

Array inverse_diagonal(std::string_view operation, const CsrArray& a) {
  ops::require_square_shape(operation, a.shape());
  ops::require_finite_entries(operation, a);
  const Array inverse = engine::stored(1 / diagonal(a));
  if (!all(isfinite(inverse)).item<bool>()) {
    throw ValueError(
        text("{}: element {} of the diagonal is zero, or too small to divide by. Use no preconditioner, or "
             "spsolve",
             operation, argmin(isfinite(inverse)).item<std::int64_t>()));
  }
  return inverse;
}

/// A bound on the eigenvalues of D⁻¹ A. Gershgorin's is safe, but far too large on coarse levels. Ten Lanczos
/// steps come within a few percent from below, which a margin makes up for.
double eigenvalue_bound(const CsrArray& a, const Array& weights) {
  constexpr std::int64_t steps = 10;
  constexpr double margin = 1.08;
  const Array roots = engine::stored(sqrt(abs(weights)));
  const auto gershgorin =
      max(abs(weights) * matmul(a.with_data(abs(a.data())), ones_like(roots))).item<double>();
  Array v = ops::cast(random::Generator(0).uniform(roots.shape(), -1, 1), a.dtype());
  Array previous = zeros_like(v);
  std::vector<double> tridiagonal(steps * steps);
  double beta = ops::length_of(v);
  for (std::int64_t j = 0; j < steps && beta > epsilon(a.dtype()); ++j) {
    if (j > 0) tridiagonal[j * steps + j - 1] = beta;
    const Array unit = engine::stored(ops::divided(v, beta));
    v = engine::stored(roots * matmul(a, roots * unit) - beta * previous);
    const double alpha = tridiagonal[j * steps + j] = ops::inner_product(unit, v).real();
    v = v - alpha * unit;
    beta = ops::length_of(v);
    if (!std::isfinite(beta)) return gershgorin;
    previous = unit;
  }
  return std::min(gershgorin,
                  margin * max(abs(linalg::eigvalsh(asarray(tridiagonal, {steps, steps})))).item<double>());
}

struct Level {
  CsrArray a;
  Array weights;  ///< D⁻¹, over the bound on the eigenvalues of D⁻¹ A.
  /// The last level has none.
  std::optional<CsrArray> prolongator = std::nullopt;
  std::optional<CsrArray> restrictor = std::nullopt;

  void set_prolongator(const CsrArray& p) {
    prolongator = p;
    restrictor = ops::transposed_once(p.with_data(conj(p.data())));
  }
};

CsrArray smoothed_prolongator(const Level& level, const ops::Aggregation& aggregation) {
  const CsrArray& a = level.a;
  const Array rows = a.row_indices();
  const Array smoothing =
      (rows == a.indices()) - prolongator_damping * ops::gathered(level.weights, rows) * a.data();
  const ops::HostElements columns(maximum(aggregation.targets, 0));
  const ops::HostPattern pattern(a);
  return eliminate_zeros(ops::sum_repeats("smoothed_aggregation", {a.shape()[0], aggregation.count},
                                          pattern.starts, ops::Indices(columns),
                                          where(aggregation.targets >= 0, smoothing, 0)));
}

CsrArray plain_prolongator(const ops::Aggregation& aggregation, DType dtype) {
  const Array members = nonzero(aggregation.owners >= 0)[0];
  return from_coordinates(ones(members.shape(), dtype), members, aggregation.owners[members],
                          Shape{aggregation.owners.size(), aggregation.count});
}

/// Whether the next level would have far more entries than this, to judge by a few of its rows. That happens
/// in a graph with hubs, or in which all points are near each other.
bool fills_in(const Level& level) {
  constexpr std::int64_t sampled_rows = 32;
  constexpr double most_growth = 2;
  const std::int64_t count = level.restrictor->shape()[0];
  // Evenly spaced rows could all lie on one edge of a grid.
  const CsrArray sample =
      take_rows(*level.restrictor, random::Generator(0).integers({sampled_rows}, 0, count));
  const auto entries = static_cast<double>(matmul(matmul(sample, level.a), *level.prolongator).nnz());
  return entries / sampled_rows * static_cast<double>(count) >
         most_growth * static_cast<double>(level.a.nnz());
}

class Hierarchy {
 public:
  explicit Hierarchy(CsrArray a) {
    const Use use(Device::cpu);
    Array inverse = inverse_diagonal("smoothed_aggregation", a);
    // A coarse matrix is made of sums that cancel. This is the size of their terms, which sets their
    // rounding.
    Array terms = engine::stored(1 / abs(inverse));
    const double rounding = 2 * epsilon(a.dtype());
    while (a.shape()[0] > largest_dense_level) {
      const double bound = eigenvalue_bound(a, inverse);
      Level& level = levels_.emplace_back(Level{a, engine::stored(inverse / (bound > 0 ? bound : 1))});
      const ops::Aggregation aggregation = ops::aggregate(a);

      if (aggregation.count == 0) return;
      level.set_prolongator(smoothed_prolongator(level, aggregation));
      if (fills_in(level)) level.set_prolongator(plain_prolongator(aggregation, a.dtype()));
      a = matmul(*level.restrictor, matmul(a, *level.prolongator));

      Array sums = zeros({aggregation.count + 1}, terms.dtype());
      scatter_add(sums, {aggregation.owners}, terms);
      terms = sums[Slice{.stop = -1}];
      // An aggregate that is the whole of a floating body has a zero here, and takes no correction.
      const Array middle = diagonal(a);
      inverse = engine::stored(where(abs(middle) > rounding * terms, 1 / middle, 0));
    }
    coarsest_inverse_ = pseudoinverse(to_dense(a), rsqrt(ops::cast(terms, DType::float64)), rounding);
  }

  Array cycle(const Array& b, std::size_t depth = 0) const {
    if (depth == levels_.size()) return matmul(coarsest_inverse_, b);
    const Level& level = levels_[depth];
    Array x = smooth(level, b, std::nullopt);
    if (level.prolongator) {
      const Array coarse_b = engine::stored(matmul(*level.restrictor, b - matmul(level.a, x)));
      Array coarse_x = engine::stored(cycle(coarse_b, depth + 1));
      if (repays_second_visit(depth + 1))
        coarse_x =
            coarse_x + cycle(engine::stored(coarse_b - matmul(levels_[depth + 1].a, coarse_x)), depth + 1);
      x = engine::stored(std::move(x) + matmul(*level.prolongator, coarse_x));
    }
    return smooth(level, b, std::move(x));
  }

 private:
  /// Drops the directions in which the matrix is nothing but rounding, so that a singular one is served too.
  static Array pseudoinverse(const Array& matrix, const Array& scales, double rounding) {
    if (matrix.size() == 0) return matrix;
    const Array outer = expand_dims(scales, 1) * scales;
    const auto [u, s, vh] = linalg::svd(matrix * outer);
    const Array inverse = conj(transpose(matmul(u * where(s > rounding, 1 / s, 0), vh))) * outer;
    return engine::packed(ops::cast(inverse, matrix.dtype()));
  }

  /// Visiting the levels twice keeps the iterations from growing with their number, and is cheap for small
  /// ones.
  bool repays_second_visit(std::size_t depth) const {
    return depth < levels_.size() && static_cast<double>(levels_[depth].a.nnz()) <=
                                         second_visit_share * static_cast<double>(levels_[depth - 1].a.nnz());
  }

  /// Jacobi steps whose weights are the reciprocal roots of the Chebyshev polynomial.
  static Array smooth(const Level& level, const Array& b, std::optional<Array> x) {
    for (int step = 0; step < smoother_degree; ++step) {
      const double angle = std::numbers::pi * (step + 0.5) / smoother_degree;
      const double root = (1 + smoothed_share + (1 - smoothed_share) * std::cos(angle)) / 2;
      const Array weights = level.weights * (1 / root);
      x = x ? *x + weights * (b - matmul(level.a, *x)) : weights * b;
      engine::stored(*x);
    }
    return *x;
  }

  std::vector<Level> levels_;
  Array coarsest_inverse_;
};

}  // namespace

LinearOperator jacobi(const CsrArray& a) {
  const Array inverse = inverse_diagonal("jacobi", a);
  return {a.shape(), a.dtype(), [inverse](const Array& x) { return inverse * x; },
          [inverse](const Array& x) { return conj(inverse) * x; }};
}

LinearOperator smoothed_aggregation(const CsrArray& a) {
  return {a.shape(), a.dtype(), [hierarchy = std::make_shared<const Hierarchy>(a)](const Array& b) {
            return hierarchy->cycle(engine::stored(b));
          }};
}

}  // namespace ambidex::sparse
