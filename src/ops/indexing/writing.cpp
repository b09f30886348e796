// A write finds its elements by applying the selection to an array of the target's own offsets. If strides
// still describe the outcome, the value is computed straight into place; otherwise it is scattered.
#include "ops/indexing/writing.hpp"

#include <algorithm>

#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/immediate.hpp"
#include "engine/runtime/job.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace ops {
namespace {

using engine::node_of;

/// `value` without the leading axes of extent 1 that `shape` lacks, after checking that it broadcasts to it.
Array fitted(std::string_view operation, Array value, const Shape& shape) {
  Shape own = value.shape();
  while (own.size() > shape.size() && own[0] == 1) own.erase(0);
  if (!broadcasts_to(own, shape)) {
    throw ShapeError(text("{}: a value of shape {} does not broadcast to the selected shape {}", operation,
                          to_string(value.shape()), to_string(shape)));
  }
  return own.size() == value.shape().size() ? std::move(value) : reshape(value, own);
}

/// Makes `value` independent of the target's memory, which often leaves the target its only user.
void detach(Array& value, const Array& target) {
  const bool may_alias = engine::is_exposed(target) && engine::is_exposed(value);
  if (!may_alias && is_writable_in_place(target)) return;
  if (node_of(value).has_inputs()) engine::stored(value);
  if (may_alias || (node_of(value).is_data() && node_of(value).buffer == node_of(target).buffer)) {
    value = engine::packed_copy(value);
  }
}

void write_scattered(std::string_view operation, const Array& target, const Array& region, const Array& value,
                     WriteMode mode) {
  const Array offsets = engine::packed(region);
  const Array values = engine::packed(broadcast_to(value, region.shape()));
  const engine::Buffer& buffer = *node_of(target).buffer;
  const auto count = static_cast<double>(offsets.size());
  const engine::Work work = {engine::Work::Kind::indexed, target.dtype(),
                             count * static_cast<double>(8 + 2 * itemsize(target.dtype())), 4 * count};
  engine::execute({operation, work, {offsets, values}, {target}}, [&](const engine::Site& site) {
    return site.backend.scatter({buffer.address(site.device),
                                 static_cast<std::int64_t>(buffer.bytes() / itemsize(target.dtype())),
                                 target.dtype(), site.address<std::int64_t>(offsets), site.address(values),
                                 offsets.size(), mode == WriteMode::add});
  });
}

/// Gives `target` all the elements of `value`, which has its type and broadcasts to its shape.
void replace(std::string_view operation, Array& target, Array value) {
  if (engine::is_exposed(target)) {
    write_selected(
        operation, target, [](const Array& offsets) { return offsets; }, std::move(value));
  } else {
    target = broadcast_to(engine::is_exposed(value) ? engine::packed_copy(value) : value, target.shape());
  }
}

/// Whether every offset in `region` falls in the memory that `layout` spans.
bool lies_within(const Array& region, const engine::Layout& layout) {
  if (element_count(layout.shape) == 0) return false;
  const OffsetRange span = offset_range(layout.shape, layout.strides);
  const std::int64_t begin = layout.offset + span.begin;
  const std::int64_t end = layout.offset + span.end;
  const engine::Node& node = node_of(region);
  if (node.kind() != engine::Kind::position) return all((region >= begin) & (region < end)).item<bool>();
  const OffsetRange own = offset_range(node.shape(), node.layout.strides);
  return node.layout.offset + own.begin >= begin && node.layout.offset + own.end <= end;
}

bool selects_everything(const std::vector<Index>& indices, std::size_t rank) {
  if (indices.size() == 1 && std::holds_alternative<Ellipsis>(indices[0].value())) return true;
  return indices.size() <= rank && std::all_of(indices.begin(), indices.end(), [](const Index& index) {
           const auto* slice = std::get_if<Slice>(&index.value());
           return slice != nullptr && !slice->start && !slice->stop && slice->step == 1;
         });
}

}  // namespace

bool is_writable_in_place(const Array& array) {
  if (!engine::is_sole_owner(array)) return false;
  const engine::Node& node = node_of(array);
  return node.buffer->is_writable() && !may_overlap_itself(node.shape(), node.layout.strides);
}

bool is_tiny_on_host(const Array& x) {
  return x.size() <= engine::immediate_size && current_device() != Device::gpu &&
         engine::is_at_hand(node_of(x));
}

void write_strided(const Array& target, const engine::Layout& region, const Array& value) {
  const Array destination = engine::data_array(target.dtype(), region, node_of(target).buffer);
  const engine::Node& node = node_of(destination);
  if (is_tiny_on_host(destination) && !node.buffer->is_on(Device::gpu) &&
      engine::is_at_hand(node_of(value))) {
    engine::copy_immediately(node.address(Device::cpu), region.shape, region.strides, value);
  } else {
    engine::evaluate_into(destination, value);
  }
}

void write_selected(std::string_view operation, Array& target, FunctionRef<Array(const Array&)> select,
                    Array value, WriteMode mode) {
  const engine::Lock lock;
  detach(value, engine::stored(target));
  // The target changes only once nothing more can go wrong.
  const bool in_place = is_writable_in_place(target);
  Array result = in_place ? target : engine::packed_copy(target);
  const Array region = select(engine::positions(node_of(result).layout));
  value = fitted(operation, std::move(value), region.shape());
  if (region.size() == 0) return;
  const engine::Node& selected = node_of(region);
  if (mode == WriteMode::overwrite && selected.kind() == engine::Kind::position &&
      !may_overlap_itself(selected.shape(), selected.layout.strides)) {
    write_strided(result, selected.layout, value);
  } else {
    write_scattered(operation, result, region, value, mode);
  }
  target = std::move(result);
}

}  // namespace ops

void Array::set_where(const std::function<Array(const Array&)>& select, Operand value) & {
  const auto checked = [&](const Array& offsets) {
    const engine::Layout all = engine::node_of(offsets).layout;
    Array region = select(offsets);
    if (region.dtype() != DType::int64 || (region.size() > 0 && !ops::lies_within(region, all))) {
      throw ValueError("set_where: the selection must only rearrange its argument");
    }
    return region;
  };
  ops::write_selected("set_where", *this, checked, ops::take_as("set_where", value, dtype()));
}

void Array::set(const std::vector<Index>& indices, Operand value) & {
  Array source = ops::take_as("set", value, dtype());
  const Array* mask = indices.size() == 1 ? std::get_if<Array>(&indices[0].value()) : nullptr;
  if (mask != nullptr && mask->dtype() == DType::boolean && mask->shape() == shape() && source.ndim() == 0) {
    ops::replace("set", *this, where(*mask, std::move(source), *this));
  } else if (ops::selects_everything(indices, shape().size())) {
    ops::replace("set", *this, ops::fitted("set", std::move(source), shape()));
  } else {
    ops::write_selected(
        "set", *this, [&](const Array& offsets) { return offsets.get(indices); }, std::move(source));
  }
}

void scatter_add(Array& target, const std::vector<Index>& indices, Operand values) {
  const DType dtype = target.dtype();
  if (dtype == DType::boolean) ops::refuse_type("scatter_add", dtype, "Count in an integer array");
  if (const DType given = ops::common_type({&values, 1}); kind_rank(given) > kind_rank(dtype)) {
    throw DTypeError(text("scatter_add: {} values do not fit a {} array. Convert one of them with astype",
                          to_string(given), to_string(dtype)));
  }
  ops::write_selected(
      "scatter_add", target, [&](const Array& offsets) { return offsets.get(indices); },
      ops::take_as("scatter_add", values, dtype), ops::WriteMode::add);
}

Array& assign(Array& target, Array result) {
  const DType dtype = target.dtype();
  if (result.shape() != target.shape()) {
    throw ShapeError(
        text("assign: a result of shape {} does not fit an array of shape {}. Write a = a + b to let the "
             "shape grow",
             to_string(result.shape()), to_string(target.shape())));
  }
  if (kind_rank(result.dtype()) > kind_rank(dtype) ||
      (is_signed_integer(result.dtype()) && is_unsigned_integer(dtype))) {
    throw DTypeError(
        text("assign: a {} result does not fit a {} array. Write a = a + b to let the type change",
             to_string(result.dtype()), to_string(dtype)));
  }
  ops::replace("assign", target, ops::cast(std::move(result), dtype));
  return target;
}

}  // namespace ambidex
