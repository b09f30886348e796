#include "engine/schedule/fusion.hpp"

#include <algorithm>

#include "cpu/fused/tiles.hpp"

namespace ambidex::engine {
namespace {

template <class T>
std::uint16_t append(std::vector<T>& list, T entry) {
  list.push_back(std::move(entry));
  return static_cast<std::uint16_t>(list.size() - 1);
}

bool moves_along_every_axis(const Shape& shape, const Strides& strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strides[axis] == 0) return false;
  }
  return true;
}

/// Tells apart the launches for which a GPU compiles different kernels. A clash, as between two alignments,
/// only means that the second kernel is not compiled ahead, so that its first launch waits.
std::uint64_t fingerprint_of(const backend::Launch& launch) {
  std::uint64_t hash = 1;
  const auto mix = [&](auto... parts) {
    ((hash = hash * 0x100000001b3 + static_cast<std::uint64_t>(parts)), ...);
  };
  mix(launch.shape.size(), launch.reduced);
  for (const backend::Instruction& step : launch.program.code)
    mix(step.op, step.dtype, step.operands[0], step.operands[1], step.operands[2]);
  for (const backend::Result& result : launch.program.results) mix(result.value, result.combine);
  for (const auto* streams : {&launch.inputs, &launch.outputs}) {
    for (const backend::Stream& stream : *streams)
      mix(stream.strides.back() == 0, stream.strides.back() == 1, stream.shift.empty());
  }
  return hash;
}

/// Counts the streams in which each element lies in a cache line of its own, as in a column.
double skipped_bytes_of(const backend::Launch& launch) {
  double skipped = 0;
  for (const auto* streams : {&launch.inputs, &launch.outputs}) {
    for (const backend::Stream& stream : *streams) {
      const auto size = static_cast<std::int64_t>(itemsize(stream.dtype));
      std::int64_t lines = 1;
      bool is_scattered = stream.data != nullptr;
      for (std::size_t axis = 0; axis < launch.shape.size(); ++axis) {
        if (stream.strides[axis] == 0) continue;
        lines *= launch.shape[axis];
        is_scattered = is_scattered && std::abs(stream.strides[axis]) * size >= cpu::cache_line;
      }
      if (is_scattered) skipped += static_cast<double>(lines) * static_cast<double>(cpu::cache_line - size);
    }
  }
  return skipped;
}

/// Simplifies the launch, and fills in what follows from its final layout.
void complete(Kernel& kernel) {
  backend::simplify(kernel.launch);
  kernel.fingerprint = fingerprint_of(kernel.launch);
  kernel.work.skipped_bytes = skipped_bytes_of(kernel.launch);
}

}  // namespace

Fuser::Fuser(const Structure& structure, const StoredStrides& stored, PlanStep& step)
    : structure_(structure),
      stored_(stored),
      step_(step),
      members_(stored.size(), absent),
      values_(stored.size(), absent) {
  step.kernel.work.dtype = DType::float32;
}

std::size_t Fuser::operand_count(Slot slot) const {
  const NodeFacts& node = structure_[slot];
  return node.kind == Kind::map && !stored_[slot] ? static_cast<std::size_t>(op_info(node.op).arity) : 0;
}

std::uint32_t Fuser::member(Slot slot) {
  if (members_[slot] == absent) add_member(slot, 0);
  return members_[slot];
}

void Fuser::add_member(Slot slot, std::size_t input_count) {
  Member added = {slot, 0, static_cast<std::uint8_t>(input_count)};
  for (std::size_t i = 0; i < input_count; ++i) {
    added.inputs[i] = member(structure_[slot].inputs[i]);
    ++step_.members[added.inputs[i]].uses;
  }
  members_[slot] = static_cast<std::uint32_t>(step_.members.size());
  step_.members.push_back(added);
}

void Fuser::emit(Slot slot, const backend::Instruction& instruction) {
  Kernel& kernel = step_.kernel;
  values_[slot] = append(kernel.launch.program.code, instruction);
  kernel.work.operations +=
      (op_info(instruction.op).cost + 1) * (is_complex(instruction.operand_dtype) ? 8 : 1);
  if (real_type(instruction.dtype) == DType::float64) kernel.work.dtype = DType::float64;
}

/// `shown` has the shape of the stream: it is the node itself, or what a variable or a shift reads.
void Fuser::emit_stream(Slot slot, Slot shown, const Strides& strides) {
  const NodeFacts& node = structure_[shown];
  Kernel& kernel = step_.kernel;
  const bool is_memory = node.kind != Kind::position || stored_[shown];
  const std::uint16_t stream = append(
      kernel.launch.inputs, {is_memory ? unbound_address() : nullptr, 0, node.dtype,
                             broadcast_strides(structure_.shape(shown), strides, kernel.shape.size())});
  kernel.inputs.push_back(shown);
  emit(slot, {is_memory ? Op::load : Op::position, node.dtype, node.dtype, stream});
  if (!is_memory) return;
  // Views of one array, as in a stencil, meet in the cache.
  auto read = std::ranges::find(read_bytes_, node.storage, &std::pair<Slot, double>::first);
  if (read == read_bytes_.end()) read = read_bytes_.insert(read, {node.storage, 0});
  read->second = std::min(read->second + static_cast<double>(structure_.bytes(shown)),
                          static_cast<double>(node.storage_bytes));
}

void Fuser::emit_shifted(Slot slot) {
  const Slot source = structure_[slot].inputs[0];
  if (members_[source] == absent) add_member(source, stored_[source] ? 0 : structure_[source].input_count);
  if (members_[slot] == absent) add_member(slot, 1);
  emit_stream(slot, source, stored_[source] ? *stored_[source] : structure_.strides(source));
  backend::Shift shift = structure_.shift(slot);
  shift.axes.insert(shift.axes.begin(), step_.kernel.shape.size() - shift.axes.size(), {});
  step_.kernel.launch.inputs.back().shift = std::move(shift);
}

void Fuser::translate(Slot slot) {
  const NodeFacts& node = structure_[slot];
  Kernel& kernel = step_.kernel;
  if (node.kind == Kind::map && node.op == Op::load && !stored_[slot]) return emit_shifted(slot);
  if (members_[slot] == absent) add_member(slot, stored_[slot] ? 0 : node.input_count);
  if (node.is_host_number || (node.kind == Kind::constant && !stored_[slot])) {
    kernel.constants.push_back(slot);
    return emit(slot, {Op::constant, node.dtype, node.dtype, append(kernel.launch.constants, {})});
  }
  if (stored_[slot]) return emit_stream(slot, slot, *stored_[slot]);
  if (node.kind == Kind::variable)
    return emit_stream(slot, node.inputs[0], structure_.strides(node.inputs[0]));
  if (node.kind != Kind::map) return emit_stream(slot, slot, structure_.strides(slot));

  const std::size_t operands = operand_count(slot);
  backend::Instruction instruction = {node.op, node.dtype, structure_[node.inputs[operands - 1]].dtype};
  if (node.op == Op::cast && node.dtype == instruction.operand_dtype) {  // A copy.
    values_[slot] = values_[node.inputs[0]];
    return;
  }
  for (std::size_t i = 0; i < operands; ++i)
    instruction.operands[i] = static_cast<std::uint16_t>(values_[node.inputs[i]]);
  if (reads_table(node.op)) {
    kernel.tables.push_back(node.inputs[1]);
    instruction.slot = append(kernel.launch.tables, {nullptr, structure_.size(node.inputs[1])});
  }
  emit(slot, instruction);
}

void Fuser::fuse(std::span<const Slot> values, const Shape& shape) {
  Kernel& kernel = step_.kernel;
  kernel.shape = kernel.launch.shape = shape;
  std::vector<std::pair<Slot, std::size_t>> path;  // Each node, and its next operand.
  for (const Slot value : values) {
    for (path.emplace_back(value, 0); !path.empty();) {
      const auto [slot, next] = path.back();
      if (values_[slot] == absent && next < operand_count(slot)) {
        ++path.back().second;
        path.emplace_back(structure_[slot].inputs[next], 0);
        continue;
      }
      if (values_[slot] == absent) translate(slot);
      path.pop_back();
    }
    kernel.launch.program.results.push_back({static_cast<std::uint16_t>(values_[value]), Op::add});
  }
  kernel.work.operations *= static_cast<double>(element_count(shape));
  for (const auto& [storage, bytes] : read_bytes_) kernel.work.bytes += bytes;
}

Strides Fuser::result_strides() const {
  std::vector<Strides> inputs;
  for (const backend::Stream& input : step_.kernel.launch.inputs) inputs.push_back(input.strides);
  return strides_following(step_.kernel.shape, inputs);
}

void Fuser::add_output(DType dtype, const Strides& strides, std::size_t bytes) {
  step_.kernel.launch.outputs.push_back({unbound_address(), 0, dtype, strides});
  step_.kernel.work.bytes += static_cast<double>(bytes);
}

void Fuser::finish() { complete(step_.kernel); }

Strides strides_following(const Shape& shape, std::span<const Strides> inputs) {
  Strides row_major = row_major_strides(shape);
  std::optional<Strides> chosen;
  for (const Strides& input : inputs) {
    if (!moves_along_every_axis(shape, input)) continue;
    const Strides packed = strides_in_order(shape, axes_by_stride(input));
    if (walk_alike(shape, packed, row_major)) return row_major;
    if (!chosen) chosen = packed;
  }
  return chosen.value_or(row_major);
}

bool walk_alike(const Shape& shape, const Strides& a, const Strides& b) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

Kernel copy_kernel(DType dtype, const Layout& from, const Layout& to) {
  const auto count = static_cast<double>(element_count(to.shape));
  Kernel kernel = {
      .launch = {.program = {{{Op::load, dtype, dtype}}, {{0, Op::add}}},
                 .shape = to.shape,
                 .inputs = {{unbound_address(), from.offset, dtype, from.strides}},
                 .outputs = {{unbound_address(), to.offset, dtype, to.strides}},
                 .tables = {},
                 .constants = {}},
      .shape = to.shape,
      .work = {Work::Kind::elementwise, dtype, 2 * count * static_cast<double>(itemsize(dtype)), count}};
  complete(kernel);
  return kernel;
}

void* unbound_address() {
  static char mark = 0;
  return &mark;
}

}  // namespace ambidex::engine
