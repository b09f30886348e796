// Results that every rank gets. Each rank reduces its own elements, and then all reduce the partial results.
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"

namespace ambidex::distributed {
namespace {

using Reduction = Array (*)(Array x, const Axes& axes, bool keepdims);

Array add_up(Array x, const Axes& axes, bool keepdims) { return ambidex::sum(std::move(x), axes, keepdims); }
Array length(Array x, const Axes& axes, bool keepdims) { return linalg::vector_norm(x, axes, keepdims); }

/// One partial result for each process that holds any of `axis`.
Axis partial_results(const Axis& axis) {
  const std::int64_t blocks = (axis.extent + axis.block - 1) / axis.block;
  return {std::min<std::int64_t>(blocks, axis.processes), 1, axis.processes, axis.own};
}

Array reduce(std::string_view operation, const Matrix& x, std::optional<int> axis, Reduction reduction) {
  return collectively(operation, x.grid(), [&] {
    const auto ndim = static_cast<int>(x.shape().size());
    if (axis && (*axis < -ndim || *axis >= ndim))
      throw AxisError(text("{}: shape {} has no axis {}", operation, to_string(x.shape()), *axis));
    if (axis) axis = ndim == 1 ? std::nullopt : std::optional((*axis + ndim) % ndim);
    Layout layout(x);
    Shape axes;
    if (axis != 0) {
      layout.columns = partial_results(layout.columns);
      axes.push_back(0);
    }
    if (axis != 1) {
      layout.rows = partial_results(layout.rows);
      axes.push_back(1);
    }
    const bool is_empty = layout.rows.count() * layout.columns.count() == 0;
    const Array own = reduction(is_empty ? ambidex::zeros({1, 1}, x.dtype()) : x.align(x), axes, true);
    const Array partial = assemble(x.grid(), layout, broadcast_to(own, layout.aligned_shape()));
    const Use use(Device::cpu);  // One device, so that all ranks add in the same order.
    Array result = reduction(partial, axes, false);
    eval(result);
    return result;
  });
}

}  // namespace

Array gather(const Matrix& x) {
  return collectively("gather", x.grid(), [&] {
    return reshape(ambidex::transpose(assemble(x.grid(), Layout(x), x.align(x))), x.shape());
  });
}

Array sum(const Matrix& x, std::optional<int> axis) { return reduce("sum", x, axis, add_up); }
Array min(const Matrix& x, std::optional<int> axis) { return reduce("min", x, axis, ambidex::min); }
Array max(const Matrix& x, std::optional<int> axis) { return reduce("max", x, axis, ambidex::max); }

double norm(const Matrix& x, linalg::Norm order) {
  using linalg::Norm;
  return collectively("norm", x.grid(), [&] {
    if (order != Norm::frobenius && order != Norm::one && order != Norm::inf)
      throw ValueError("norm: a distributed matrix has only the Frobenius norm, the 1-norm and the Inf-norm");
    if (x.shape()[0] == 0 || x.shape().back() == 0) return 0.0;
    const Matrix columns = as_columns(is_floating(x.dtype()) ? x : astype(x, DType::float64));
    return agreed(x.grid(), order == Norm::frobenius
                                ? reduce("norm", columns, std::nullopt, length)
                                : ambidex::max(sum(map(abs, columns), order == Norm::one ? 0 : 1)));
  });
}

Array diagonal(const Matrix& x) {
  return collectively("diagonal", x.grid(), [&] {
    if (x.shape().size() != 2)
      throw ShapeError(text("diagonal: shape {} is not that of a matrix", to_string(x.shape())));
    const Array sums =
        sum(x.with_aligned(where(aligned_rows(x) == aligned_columns(x), x.align(x), false)), 0);
    return ambidex::astype(sums[Slice{0, x.shape()[0]}], x.dtype());
  });
}

std::optional<Shape> find_first(const Matrix& mask) {
  return collectively("find_first", mask.grid(), [&]() -> std::optional<Shape> {
    if (!on_any_rank(mask.grid(), any(mask.align(mask)).item<bool>())) return std::nullopt;
    const std::int64_t width = Layout(mask).columns.extent;
    const Array positions =
        where(ambidex::astype(mask.align(mask), DType::boolean),
              aligned_rows(mask) * width + aligned_columns(mask), std::numeric_limits<std::int64_t>::max());
    const auto first = min(mask.with_aligned(positions)).item<std::int64_t>();
    return mask.shape().size() == 1 ? Shape{first} : Shape{first / width, first % width};
  });
}

}  // namespace ambidex::distributed
