#include "engine/runtime/tape.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/schedule/fusion.hpp"

namespace ambidex::engine {
namespace {

using Role = Tape::Storage::Role;

// That of a GPU's allocations, on which the form of a kernel depends.
constexpr std::int64_t scratch_alignment = 256;

std::atomic<TapeNumber> last_tape = 0;
std::atomic<std::uint64_t> last_stretch = 0;

/// All the bytes of a buffer, as the widest words that fill it.
std::pair<DType, Layout> as_words(std::size_t bytes) {
  const DType dtype = bytes % 8 == 0 ? DType::uint64 : bytes % 4 == 0 ? DType::uint32 : DType::uint8;
  return {dtype, {{static_cast<std::int64_t>(bytes / itemsize(dtype))}, {1}}};
}

void add_launch(Tape::Stretch& stretch, const backend::Launch& launch, std::vector<Tape::Place> places) {
  stretch.launches.push_back(launch);
  stretch.launches.back().interruptible = false;
  std::ranges::move(places, std::back_inserter(stretch.places));
  stretch.place_ends.push_back(stretch.places.size());
}

}  // namespace

void refuse_if_captured(const Array& array) {
  if (!is_captured(node_of(array))) return;
  throw CompileError(
      text("compile: the function uses an array of shape {} from outside itself, which could change. Pass it "
           "as an "
           "argument",
           to_string(array.shape())));
}

void refuse_if_taped(std::string_view operation, const Array& array) {
  refuse_if_captured(array);
  if (!is_taped(*node_of(array).buffer)) return;
  throw CompileError(
      text("compile: {} needs the values of an array that depends on the arguments, so it could not be "
           "replayed. Use "
           "`where` in place of a branch, or do this outside the compiled function",
           operation));
}

Recorder::Recorder(std::span<Array> arguments, Copy copy) : copy_(copy) {
  if (of_this_thread != nullptr) throw CompileError("compile: this thread is recording another function");
  const Lock lock;
  const TapeNumber number = ++last_tape;
  for (Array& argument : arguments) {
    const Strides strides = node_of(argument).layout.strides;
    argument =
        argument.size() > 0 ? copy_(argument, strides) : blank_array(argument.shape(), argument.dtype());
    const Node& node = node_of(argument);
    node.buffer->origin = number;
    const auto index = static_cast<Tape::Index>(tape_.arguments.size());
    tape_.arguments.push_back(
        {add_storage(*node.buffer, {Role::argument, node.bytes(), index}), node.dtype, node.layout});
  }
  ++open_tapes;
  tape_of_thread = number;
  of_this_thread = this;
}

Recorder::~Recorder() {
  of_this_thread = nullptr;
  tape_of_thread = 0;
  --open_tapes;
}

Tape::Index Recorder::add_storage(Buffer& buffer, Tape::Storage storage) {
  const auto index = static_cast<Tape::Index>(tape_.storages.size());
  tape_.storages.push_back(std::move(storage));
  buffer.tape_storage = index;
  return index;
}

Array Recorder::make_number(const Scalar& value, DType dtype, Tape::Index source) {
  Array number = blank_array({}, dtype);
  Buffer& buffer = *node_of(number).buffer;
  std::memcpy(buffer.allocate_on_host("compile"), encode("compile", value, dtype).bytes, itemsize(dtype));
  buffer.is_tape_number = true;
  add_storage(buffer, {Role::number, itemsize(dtype), source, number});
  return number;
}

Array Recorder::add_number(const Scalar& value, DType dtype, bool is_weak) {
  Array number = make_number(value, dtype, static_cast<Tape::Index>(numbers_.size()));
  numbers_.push_back(value);
  node_of(number).is_weak = is_weak;
  return number;
}

std::optional<Array> Recorder::cast_number(const Array& x, DType dtype) {
  const Node& node = node_of(x);
  if (!node.is_weak || !node.is_data() || !is_floating(dtype) || !is_taped(*node.buffer) ||
      !node.buffer->is_tape_number)
    return std::nullopt;
  const Tape::Index source = tape_.storages[*node.buffer->tape_storage].source;
  return make_number(numbers_[source], dtype, source);
}

/// It is a copy, since the function may go on to change its own.
Tape::Index Recorder::add_constant(const Array& array) {
  const Untaped untaped;
  const std::shared_ptr<Buffer>& buffer = node_of(array).buffer;
  const auto [dtype, layout] = as_words(buffer->bytes());
  tape_.storages.push_back({.role = Role::constant,
                            .bytes = buffer->bytes(),
                            .model = copy_(data_array(dtype, layout, buffer), {1}),
                            .is_used = true});
  return static_cast<Tape::Index>(tape_.storages.size() - 1);
}

Tape::Place Recorder::place_to_read(const Array& array, std::int64_t offset) {
  const Node& node = node_of(array);
  std::optional<Tape::Index> index = node.buffer->tape_storage;
  if (!index) {
    const auto known = constants_.find(node.buffer);
    index = known != constants_.end() ? known->second : constants_[node.buffer] = add_constant(array);
  }
  tape_.storages[*index].is_used = true;
  return {index, node.dtype, {node.shape(), node.layout.strides, offset}};
}

Tape::Place Recorder::place_to_write(const Array& array, std::int64_t offset) {
  Buffer& buffer = *node_of(array).buffer;
  if (!buffer.tape_storage) {
    const std::optional<Tape::Index> start =
        buffer.is_blank() ? std::nullopt : std::optional(add_constant(array));
    const Tape::Index index = add_storage(buffer, {Role::computed, buffer.bytes()});
    if (start) {
      Tape::Stretch copy = copy_between(*start, index);
      add_launch(stretch_for_kernel(), copy.launches.front(), std::move(copy.places));
    }
  }
  tape_.storages[*buffer.tape_storage].is_written = true;
  return place_to_read(array, offset);
}

Tape::Stretch Recorder::copy_between(Tape::Index from, Tape::Index to) {
  const auto [dtype, layout] = as_words(tape_.storages[from].bytes);
  const Kernel& kernel = tape_.kernels.emplace_back(copy_kernel(dtype, layout, layout));
  add_work(kernel.work);
  Tape::Stretch stretch = {++last_stretch};
  add_launch(stretch, kernel.launch, {{from, dtype, layout}, {to, dtype, layout}});
  return stretch;
}

Tape::Stretch& Recorder::stretch_for_kernel() {
  if (tape_.stretches.empty() || tape_.stretches.back().primitive != nullptr)
    tape_.stretches.push_back({++last_stretch});
  return tape_.stretches.back();
}

/// The whole counts as the kind of work that has the most operations in one call.
void Recorder::add_work(const Work& work) {
  if (work.operations > heaviest_operations_) {
    heaviest_operations_ = work.operations;
    tape_.work.kind = work.kind;
    tape_.work.dtype = work.dtype;
  }
  ++tape_.work.calls;
  tape_.work.bytes += work.bytes;
  tape_.work.skipped_bytes += work.skipped_bytes;
  tape_.work.operations += work.operations;
}

bool Recorder::is_noted(std::span<const Array> reads, std::span<const Array> writes, Device pin) {
  bool depends = !next_numbers_.empty();
  for (const std::span<const Array> arrays : {reads, writes}) {
    for (const Array& array : arrays) {
      refuse_if_captured(array);
      depends = depends || is_taped(*node_of(array).buffer);
    }
  }
  for (const Array& array : writes) constants_.erase(node_of(array).buffer);
  if (!depends) return false;
  if (pin != pin_ && pin != Device::automatic)
    throw CompileError(
        "compile: a replay runs on one device. Pin the device around the call, not inside the function");
  if (std::ranges::any_of(writes, is_exposed))
    throw CompileError(
        "compile: the function writes to memory that it shares with other code. Pass that as an argument");
  return true;
}

void Recorder::note_constant(std::size_t index, Node& node) {
  refuse_if_captured(share(node));
  if (is_taped(*node.buffer)) next_numbers_.emplace_back(index, *node.buffer->tape_storage);
}

void Recorder::note_kernel(const Job& job, const Kernel& kernel, const backend::Launch& launch) {
  const bool depends = is_noted(job.reads, job.writes, job.pin);
  const auto numbers = std::exchange(next_numbers_, {});
  if (!depends) return;
  std::vector<Tape::Place> written;  // These come first, since an input may be the same buffer.
  written.reserve(launch.outputs.size());
  for (std::size_t i = 0; i < launch.outputs.size(); ++i)
    written.push_back(place_to_write(job.writes[i], launch.outputs[i].origin));
  std::vector<Tape::Place> places;
  auto read = job.reads.begin();
  for (const backend::Stream& input : launch.inputs) {
    if (input.data != nullptr) places.push_back(place_to_read(*read++, input.origin));
  }
  for (; read != job.reads.end(); ++read)
    places.push_back(place_to_read(*read, node_of(*read).layout.offset));
  std::ranges::move(written, std::back_inserter(places));
  Tape::Stretch& stretch = stretch_for_kernel();
  for (const auto& [constant, storage] : numbers)
    stretch.numbers.push_back({stretch.launches.size(), constant, storage});
  add_launch(stretch, launch, std::move(places));
  tape_.kernels.push_back({.launch = launch, .shape = kernel.shape, .fingerprint = kernel.fingerprint});
  add_work(job.work);
}

void Recorder::note_primitive(const Primitive& primitive, std::span<const Array> inputs, const Array& result,
                              Device pin) {
  if (!is_noted(inputs, {&result, 1}, pin)) return;
  Tape::Stretch stretch = {++last_stretch, {}, primitive.shared_from_this()};
  const Tape::Place written = place_to_write(result, node_of(result).layout.offset);
  for (const Array& input : inputs)
    stretch.places.push_back(place_to_read(input, node_of(input).layout.offset));
  stretch.places.push_back(written);
  stretch.place_ends.push_back(stretch.places.size());
  tape_.stretches.push_back(std::move(stretch));
  add_work(primitive.work());
}

void Recorder::require_range(const Array& indices, std::int64_t lowest, std::int64_t highest) {
  const Node& node = node_of(indices);
  const Tape::Storage& storage = tape_.storages[*node.buffer->tape_storage];
  if (storage.role != Role::argument || storage.is_written)
    refuse_if_taped("checking indices that the function has computed", indices);
  tape_.index_ranges.push_back({{node.buffer->tape_storage, node.dtype, node.layout}, lowest, highest});
}

/// A primitive may fail or be interrupted, so a tape that has one changes only copies of its arguments.
void Recorder::spare_arguments() {
  if (std::ranges::none_of(tape_.stretches, [](const Tape::Stretch& s) { return s.primitive != nullptr; }))
    return;
  for (Tape::Index argument = 0; argument < tape_.arguments.size(); ++argument) {
    if (!std::exchange(tape_.storages[argument].is_written, false)) continue;
    const auto copy = static_cast<Tape::Index>(tape_.storages.size());
    tape_.storages.push_back({Role::computed, tape_.storages[argument].bytes});
    const auto redirect = [&](std::vector<Tape::Place>& places) {
      for (Tape::Place& place : places) place.storage = place.storage == argument ? copy : place.storage;
    };
    for (Tape::Stretch& stretch : tape_.stretches) redirect(stretch.places);
    redirect(tape_.results);
    tape_.stretches.insert(tape_.stretches.begin(), copy_between(argument, copy));
  }
}

/// Temporaries whose lives do not overlap share a block of the scratch memory.
void Recorder::share_scratch() {
  std::vector<std::vector<Tape::Index>> calls;
  std::vector<std::size_t> last_call(tape_.storages.size());
  for (const Tape::Stretch& stretch : tape_.stretches) {
    std::size_t place = 0;
    for (const std::size_t end : stretch.place_ends) {
      for (calls.emplace_back(); place < end; ++place) {
        const Tape::Index index = *stretch.places[place].storage;
        if (tape_.storages[index].is_scratch()) calls.back().push_back(index);
        last_call[index] = calls.size() - 1;
      }
    }
  }
  std::multimap<std::size_t, std::size_t> free_blocks;  // Offsets, by size.
  std::map<Tape::Index, std::size_t> block_sizes;       // Of the living.
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (const Tape::Index index : calls[call]) {
      if (block_sizes.contains(index)) continue;
      Tape::Storage& storage = tape_.storages[index];
      const auto size = static_cast<std::size_t>(
          divide_up(static_cast<std::int64_t>(storage.bytes), scratch_alignment) * scratch_alignment);
      auto block = free_blocks.lower_bound(size);
      if (block == free_blocks.end())
        block = free_blocks.emplace(size, std::exchange(tape_.scratch_bytes, tape_.scratch_bytes + size));
      block_sizes[index] = block->first;
      storage.scratch_offset = block->second;
      free_blocks.erase(block);
    }
    for (const Tape::Index index : calls[call]) {
      if (auto ended =
              last_call[index] == call ? block_sizes.extract(index) : decltype(block_sizes)::node_type())
        free_blocks.emplace(ended.mapped(), tape_.storages[index].scratch_offset);
    }
  }
}

Tape Recorder::finish(std::span<const Array> results) && {
  for (const Array& result : results) {
    refuse_if_captured(result);
    const Node& node = node_of(result);
    tape_.results.push_back(is_taped(*node.buffer)
                                ? Tape::Place{node.buffer->tape_storage, node.dtype, node.layout}
                                : Tape::Place{std::nullopt, node.dtype, node.layout, result});
  }
  spare_arguments();
  for (const Tape::Place& result : tape_.results) {
    if (result.storage) tape_.storages[*result.storage].is_result = true;
  }
  share_scratch();
  tape_.number_count = numbers_.size();
  std::set<std::uint64_t> programs;
  for (const Kernel& kernel : tape_.kernels) programs.insert(kernel.fingerprint);
  tape_.distinct_kernels = std::ssize(programs);
  return std::move(tape_);
}

}  // namespace ambidex::engine
