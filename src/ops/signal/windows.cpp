#include "ops/signal/windows.hpp"

#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "ops/manipulation/padding.hpp"
#include "ops/manipulation/views.hpp"

namespace ambidex::ops {
namespace {

// Leaves room to add any two extents.
constexpr std::int64_t largest_padding = std::int64_t{1} << 60;

std::string pair_text(signal::Pair pair) { return to_string(Shape{pair.rows, pair.columns}); }

}  // namespace

std::array<Sweep, 2> checked_sweeps(std::string_view operation, const Shape& shape, signal::Pair size,
                                    signal::Pair stride, signal::Pair padding) {
  checked_count(operation, shape);
  if (shape.size() < 2) {
    throw ShapeError(text("{}: shape {} lacks axes for rows and columns", operation, to_string(shape)));
  }
  if (size.rows < 1 || size.columns < 1) {
    throw ShapeError(
        text("{}: a window of {} is empty. Each side must be at least 1", operation, pair_text(size)));
  }
  if (stride.rows < 1 || stride.columns < 1) {
    throw ValueError(text("{}: the stride is {}, but must be at least 1", operation, pair_text(stride)));
  }
  if (std::min(padding.rows, padding.columns) < 0 ||
      std::max(padding.rows, padding.columns) > largest_padding) {
    throw ValueError(
        text("{}: the padding is {}, but must be from 0 to 2^60", operation, pair_text(padding)));
  }
  const auto sweep = [&](std::int64_t inputs, std::int64_t taps, std::int64_t step, std::int64_t zeros) {
    const std::int64_t slack = inputs + 2 * zeros - taps;
    if (slack < 0) {
      throw ShapeError(text("{}: a window of {} does not fit in the last two axes of shape {}{}", operation,
                            pair_text(size), to_string(shape),
                            zeros > 0 ? text(" with padding {}", pair_text(padding)) : ""));
    }
    return Sweep{inputs, taps, slack / step + 1, zeros, step <= slack ? step : 1};
  };
  return {sweep(*(shape.end() - 2), size.rows, stride.rows, padding.rows),
          sweep(shape.back(), size.columns, stride.columns, padding.columns)};
}

void require_gradient_shape(std::string_view operation, const Array& gradient, const Shape& shape) {
  if (gradient.shape() == shape) return;
  throw ShapeError(text("{}: the gradient has shape {}, but the result that it belongs to has shape {}",
                        operation, to_string(gradient.shape()), to_string(shape)));
}

engine::Layout window_layout(const engine::Layout& layout, const Sweep& rows, const Sweep& columns) {
  const std::int64_t down = *(layout.strides.end() - 2);
  const std::int64_t across = layout.strides.back();
  return {joined(drop_last(layout.shape, 2), {rows.outputs, columns.outputs, rows.taps, columns.taps}),
          joined(drop_last(layout.strides, 2), {down * rows.stride, across * columns.stride, down, across}),
          layout.offset};
}

Array windows(const Array& x, const Sweep& rows, const Sweep& columns) {
  const auto stays_within = [](const Sweep& sweep) {
    return sweep.before == 0 && sweep.span() <= sweep.inputs;
  };
  const Shape batch = drop_last(x.shape(), 2);
  checked_count("windows", joined(batch, {rows.outputs, columns.outputs, rows.taps, columns.taps}));
  const Array source = stays_within(rows) && stays_within(columns)
                           ? settled(x)
                           : embedded(x, joined(batch, {rows.span(), columns.span()}),
                                      joined(Shape::filled(batch.size(), 0), {rows.before, columns.before}));
  return strided_view(source,
                      [&](const engine::Layout& layout) { return window_layout(layout, rows, columns); });
}

Array settled(const Array& x) { return engine::is_exposed(x) ? engine::packed_copy(x) : engine::stored(x); }

}  // namespace ambidex::ops
