// Reading with NumPy's indices. Slices give a view. Index arrays and masks give each selected
// element's offset, as element-wise work that fuses with the gather.
#include <algorithm>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "ops/indexing/selection.hpp"
#include "ops/manipulation/views.hpp"

namespace ambidex {
namespace {

using engine::Layout;
using Indices = std::span<const Index>;

template <class T>
const T* as(const Index& index) {
  return std::get_if<T>(&index.value());
}

bool is_mask(const Index& index) {
  return as<Array>(index) != nullptr && as<Array>(index)->dtype() == DType::boolean;
}

std::size_t axes_taken(const Index& index) {
  if (as<NewAxis>(index) != nullptr || as<Ellipsis>(index) != nullptr) return 0;
  return is_mask(index) ? as<Array>(index)->shape().size() : 1;
}

/// How many axes an ellipsis stands for.
std::size_t axes_left(Indices indices, const Shape& shape) {
  std::size_t taken = 0;
  int ellipses = 0;
  for (const Index& index : indices) {
    taken += axes_taken(index);
    ellipses += as<Ellipsis>(index) != nullptr ? 1 : 0;
  }
  if (ellipses > 1) throw IndexError("index: there can be only one ellipsis");
  if (taken > shape.size())
    throw IndexError(text("index: {} indices are too many for shape {}", taken, to_string(shape)));
  return shape.size() - taken;
}

/// Appends what `slice` leaves of an axis to `layout`.
void add_slice(Layout& layout, const Slice& slice, std::int64_t extent, std::int64_t stride) {
  if (slice.step == 0) throw ValueError("index: a slice's step is zero");
  const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : otherwise;
  };
  const std::int64_t start = bound(slice.start, step > 0 ? low : high);
  const std::int64_t stop = bound(slice.stop, step > 0 ? high : low);
  const std::int64_t span = std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0);
  const std::int64_t length = step == 1 ? span : divide_up(span, std::abs(step));
  layout.shape.push_back(length);
  layout.strides.push_back(length > 1 ? stride * step : stride);
  if (length > 0) layout.offset += start * stride;
}

/// `position` counted from the start of its axis.
std::int64_t checked_position(std::int64_t position, const Shape& shape, std::size_t axis) {
  const std::int64_t extent = shape[axis];
  if (position < -extent || position >= extent)
    ops::refuse_index("index", text("{}", position), extent, axis);
  return position < 0 ? position + extent : position;
}

/// Called for an index array or mask, with the first axis that it takes.
using ArrayIndexVisitor = FunctionRef<void(const Array&, std::size_t)>;

struct Cut {
  Layout layout;                ///< Of the axes that slices and new axes leave.
  std::size_t first_point = 0;  ///< Where among them NumPy puts the axes of the index arrays.
};

Cut cut(const Layout& old, Indices indices, ArrayIndexVisitor visit_array) {
  const std::size_t spare = axes_left(indices, old.shape);
  Cut result = {{{}, {}, old.offset}};
  Layout& layout = result.layout;
  std::size_t axis = 0;
  const auto keep_whole = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) add_slice(layout, whole, old.shape[axis], old.strides[axis]);
  };
  int runs_of_points = 0;
  bool after_point = false;
  for (const Index& index : indices) {
    const bool is_point = as<std::int64_t>(index) != nullptr || as<Array>(index) != nullptr;
    if (is_point && !after_point) result.first_point = ++runs_of_points == 1 ? layout.shape.size() : 0;
    after_point = is_point;
    if (const auto* position = as<std::int64_t>(index)) {
      layout.offset += checked_position(*position, old.shape, axis) * old.strides[axis];
    } else if (const auto* slice = as<Slice>(index)) {
      add_slice(layout, *slice, old.shape[axis], old.strides[axis]);
    } else if (const auto* array = as<Array>(index)) {
      visit_array(*array, axis);
    } else if (as<NewAxis>(index) != nullptr) {
      add_slice(layout, whole, 1, 0);
    } else {
      keep_whole(spare);
    }
    axis += axes_taken(index);
  }
  keep_whole(old.shape.size() - axis);
  return result;
}

/// The offsets of the elements that `mask` selects along the axes from `first`.
Array mask_offsets(const Layout& layout, const Array& mask, std::size_t first) {
  const std::size_t rank = mask.shape().size();
  const Shape extents(std::span(layout.shape.begin() + first, rank));
  const Strides strides(std::span(layout.strides.begin() + first, rank));
  // The array API standard lets an extent of 0 stand against any other.
  const auto fits = [](std::int64_t given, std::int64_t extent) { return given == extent || given == 0; };
  if (!std::equal(mask.shape().begin(), mask.shape().end(), extents.begin(), fits)) {
    throw IndexError(text("index: a mask of shape {} does not match shape {} from axis {}",
                          to_string(mask.shape()), to_string(layout.shape), first));
  }
  if (mask.size() == 0) return engine::blank_array({0}, DType::int64);
  if (const std::optional<Strides> flat = reshaped_strides(extents, strides, {mask.size()})) {
    return (*flat)[0] == 1 ? ops::true_positions(mask) : ops::true_positions(mask) * (*flat)[0];
  }
  return ops::keep_where(engine::positions({extents, strides}), mask);
}

Array gather(const Array& x, Indices indices) {
  const engine::Lock lock;
  const engine::Node& node = engine::node_of(x);
  if (node.kind() != engine::Kind::position) engine::stored(x);
  // Evaluating an index could store `x` if that holds positions, so they get a node of their own.
  const Array source = node.is_data() ? x : engine::positions(node.layout);
  const Layout old = node.layout;
  std::optional<Array> points;
  const auto [kept, first_point] = cut(old, indices, [&](const Array& index, std::size_t axis) {
    Array offsets = index.dtype() == DType::boolean
                        ? mask_offsets(old, index, axis)
                        : ops::checked_indices("index", index, old.shape[axis], axis);
    if (index.dtype() != DType::boolean && old.strides[axis] != 1)
      offsets = std::move(offsets) * old.strides[axis];
    try {
      points = points ? *points + offsets : offsets;
    } catch (const ShapeError&) {
      throw IndexError(text("index: arrays that select shapes {} and {} do not broadcast",
                            to_string(points->shape()), to_string(offsets.shape())));
    }
  });
  Array offsets = points.value_or(Array());
  if (kept.shape.empty() && kept.offset == 0) return ops::at_offsets(source, std::move(offsets));
  Layout rest = kept;
  for (int i = 0; i < offsets.ndim(); ++i) {
    rest.shape.insert(first_point, 1);
    rest.strides.insert(first_point, 0);
  }
  offsets = reshape(offsets, joined(offsets.shape(), Shape::filled(kept.shape.size() - first_point, 1)));
  return ops::at_offsets(source, std::move(offsets) + engine::positions(std::move(rest)));
}

Array sliced(const Array& x, Indices indices) {
  return ops::strided_view(x, [&](const Layout& old) { return ops::sliced_layout(old, indices); });
}

/// A copy, since a view of one element would keep all the others alive, and make the next write to them a
/// copy.
Array one_element(const Array& x, Indices indices) {
  const engine::Node& node = engine::node_of(x);
  if (node.is_data() && engine::is_at_hand(node) && current_device() != Device::gpu) {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < indices.size(); ++axis)
      offset +=
          checked_position(*as<std::int64_t>(indices[axis]), node.shape(), axis) * node.layout.strides[axis];
    return engine::element_immediately(node, offset);
  }
  const Array view = sliced(x, indices);
  const engine::Node& element = engine::node_of(view);
  return element.is_data() || element.has_inputs() ? engine::packed_copy(view) : view;
}

Array select(const Array& x, Indices indices) {
  if (indices.size() == x.shape().size() && std::all_of(indices.begin(), indices.end(), as<std::int64_t>))
    return one_element(x, indices);
  if (std::none_of(indices.begin(), indices.end(), as<Array>)) return sliced(x, indices);
  const bool one_full_mask =
      indices.size() == 1 && is_mask(indices[0]) && as<Array>(indices[0])->shape() == x.shape();
  if (one_full_mask && engine::node_of(x).kind() != engine::Kind::position)
    return ops::keep_where(x, *as<Array>(indices[0]));
  return gather(x, indices);
}

}  // namespace

Layout ops::sliced_layout(const Layout& layout, Indices indices) {
  const auto refuse = [](const Array&, std::size_t) {
    throw IndexError("index: a view cannot be cut with an index array or a mask");
  };
  return cut(layout, indices, refuse).layout;
}

Array Array::get(const std::vector<Index>& indices) const { return select(*this, indices); }

Array Array::operator[](const Index& index) const { return select(*this, {&index, 1}); }

}  // namespace ambidex
