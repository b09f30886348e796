// Making nodes. Callers have checked shapes and types; these functions decide what runs now and what waits.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/function_ref.hpp"
#include "engine/graph/node.hpp"

namespace ambidex::engine {

Array constant(const Shape& shape, DType dtype, const ElementBits& value);

/// The int64 array whose elements are their own offsets under `layout`. It takes no memory.
Array positions(Layout layout);

/// `op` of `operands`, which broadcast to `shape` and which it consumes. They have one type, apart from the
/// condition of `where`.
Array map(Op op, DType dtype, const Shape& shape, std::span<Array> operands);

/// An operation that reads all of `table`, in row-major order, for each of `keys`. The keys of `gather` are
/// int64 and within the table; those of a search have the table's type. The table is not empty.
Array look_up(Op op, Array keys, const Array& table);

/// `x` combined along `axes` by one of the operations of backend::Result. No axis among them is empty. The
/// results, in row-major order, take `shape`, which may differ from the kept axes only in extents of 1.
Array reduce(Op op, Array x, AxisMask axes, const Shape& shape);

/// The same sum as element-wise work, which fuses with its readers, if it is a short sum of squares or of
/// magnitudes that a broadcast has made many of. Distances between all pairs of points are the usual case.
std::optional<Array> unrolled_sum(const Array& x, AxisMask axes, const Shape& shape);

/// A row-major array with the values of `x`, in memory of its own once it is evaluated.
Array pending_copy(Array x);

/// What `primitive` makes of `inputs`, which it consumes. Neither they nor the result are empty.
Array apply(std::unique_ptr<const Primitive> primitive, DType dtype, const Shape& shape,
            std::span<Array> inputs);

inline Array apply(std::unique_ptr<const Primitive> primitive, DType dtype, const Shape& shape, Array input) {
  return apply(std::move(primitive), dtype, shape, {&input, 1});
}

/// The product of floating matrices of one type, with no empty axis. `shape` is the result's.
Array product(Array a, Array b, const Shape& shape);

/// A short cut for floating matrices or vectors of one type whose product runs at the call, which makes no
/// node but the result. It gives nothing for any other case, and for operands that do not match.
std::optional<Array> multiply_plain_operands(const Array& a, const Array& b);

/// How a view changes a layout, or nothing when no strides can describe the result.
using Relayout = FunctionRef<std::optional<Layout>(const Layout&)>;

/// A view of `x`, or nothing when `change` cannot describe it. A view that drops no element fuses
/// with pending element-wise work. Any other waits for that to be stored.
std::optional<Array> view(const Array& x, Relayout change);

}  // namespace ambidex::engine
