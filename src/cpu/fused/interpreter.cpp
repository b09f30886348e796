#include "cpu/fused/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/fused/shifts.hpp"

namespace ambidex::cpu {
namespace {

using backend::Instruction;

// Fetching ahead gains 15% for several steps on data that comes from memory. It loses 20% or more for one
// step, which the hardware keeps up with unless the tiles leap from row to row.
constexpr std::int64_t fewest_fetching_steps = 3;
constexpr std::int64_t short_gap = 16;  // In elements. Passing over one is no leap.

void prefetch(const char* start, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes; done += cache_line) __builtin_prefetch(start + done);
}

}  // namespace

Interpreter::Interpreter(const backend::Launch& launch, const Schedule& schedule)
    : launch_(launch),
      schedule_(schedule),
      pitch_(round_up(schedule.capacity, cache_line)),
      workspace_(static_cast<std::size_t>(pitch_ * schedule.bytes_per_element)),
      values_(schedule.steps.size()),
      links_(schedule.links.size()) {
  if (schedule.fetches) fetches_.reserve(launch.inputs.size());
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Instruction& instruction = launch.program.code[i];
    if (instruction.op != Op::constant) continue;
    const std::size_t size = itemsize(instruction.dtype);
    const std::int64_t count =
        schedule.steps[i].is_streamed
            ? std::min(schedule.capacity, static_cast<std::int64_t>(chain_stretch / size))
            : schedule.capacity;
    fill_elements(block(i), launch.constants[instruction.slot].bytes, count, size);
    values_[i].data = block(i);
  }
}

void Interpreter::load(std::size_t index, const Tile& tile) {
  const backend::Stream& input = launch_.inputs[launch_.program.code[index].slot];
  Value& value = values_[index];
  const std::optional<std::int64_t> place =
      input.shift.empty() ? tile.offset_in(input.strides) : shifted_offset(input, tile);
  if (!place) {
    pack_shifted(block(index), input, tile);
    value = {block(index), 0, {}};
    return;
  }
  const std::int64_t offset = *place;
  const char* start = input.data != nullptr
                          ? static_cast<const char*>(input.data) + offset * signed_itemsize(input.dtype)
                          : nullptr;
  value.is_consecutive = schedule_.lies_as_values(tile, input.strides);
  if (start != nullptr && value.is_consecutive) {
    value.data = start;
    return;
  }
  value.data = block(index);
  if (value.is_consecutive && schedule_.steps[index].only_starts_runs) {
    *reinterpret_cast<std::int64_t*>(block(index)) = input.origin + offset;
    value.packed_extents = {0};
    return;
  }
  const bool may_have_changed = launch_.rounds > 0 && start != nullptr;
  if (!may_have_changed && value.packed_offset == offset && value.packed_extents == tile.extents) return;
  if (start != nullptr) {
    // Arithmetic on whatever the gaps held could be slow.
    if (schedule_.row_pitch > 0 && value.packed_extents.empty())
      std::memset(block(index), 0, static_cast<std::size_t>(schedule_.capacity) * itemsize(input.dtype));
    pack(block(index), start, tile.extents, input.strides, itemsize(input.dtype), schedule_.row_pitch);
  } else if (value.packed_extents == tile.extents) {
    kernels().move_offsets(reinterpret_cast<std::int64_t*>(block(index)), offset - value.packed_offset,
                           static_cast<std::size_t>(tile.size()));
  } else {
    write_offsets(reinterpret_cast<std::int64_t*>(block(index)), input.origin + offset, tile.extents,
                  input.strides);
  }
  value.packed_offset = offset;
  value.packed_extents = tile.extents;
}

void Interpreter::plan_fetches(const Tile& tile, const Tile& next) {
  for (const backend::Stream& input : launch_.inputs) {
    // A shifted input is mostly a neighbour of one that is read as it is.
    if (input.data == nullptr || !input.shift.empty()) continue;
    const char* start =
        static_cast<const char*>(input.data) + next.offset_in(input.strides) * signed_itemsize(input.dtype);
    if (!schedule_.lies_as_values(next, input.strides)) {
      fetch_crosswise(start, next.extents, input.strides, itemsize(input.dtype));
      continue;
    }
    const bool leaps = next.offset_in(input.strides) > tile.offset_in(input.strides) +
                                                           schedule_.span_of(tile) + schedule_.row_pitch +
                                                           short_gap;
    if (!leaps && schedule_.fetching_steps < fewest_fetching_steps) continue;
    const std::int64_t bytes = schedule_.span_of(next) * signed_itemsize(input.dtype);
    if (schedule_.fetching_steps == 0) {  // A plain copy has no steps among which to share the fetch.
      prefetch(start, bytes);
      continue;
    }
    fetches_.push_back(
        {start, start + bytes, round_up(divide_up(bytes, schedule_.fetching_steps), cache_line)});
  }
}

void Interpreter::gather_rows(const Instruction& gather, const Tile& tile, char* out) const {
  const std::vector<Instruction>& code = launch_.program.code;
  const Instruction& sum = code[gather.operands[0]];
  const backend::Stream& starts = launch_.inputs[code[sum.operands[0]].slot];
  const backend::Stream& positions = launch_.inputs[code[sum.operands[1]].slot];
  const std::int64_t size = signed_itemsize(gather.dtype);
  const std::int64_t row_bytes = tile.extents.back() * size;
  const auto* first_start = static_cast<const std::int64_t*>(starts.data) + tile.offset_in(starts.strides);
  const std::int64_t first_position = positions.origin + tile.offset_in(positions.strides);
  const Shape ones = Shape::filled(tile.extents.size(), 1);
  const TileWalk rows(tile.extents, ones, 0, ones.size() - 1);
  Tile row = {Shape::filled(ones.size(), 0), ones};
  for (std::int64_t left = rows.count(); left > 0; --left, rows.advance(row), out += row_bytes) {
    const std::int64_t offset =
        first_start[row.offset_in(starts.strides)] + first_position + row.offset_in(positions.strides);
    std::memcpy(out, static_cast<const char*>(launch_.tables[gather.slot].data) + offset * size, row_bytes);
  }
}

void Interpreter::run_chain(const Schedule::Step& last, std::size_t count) {
  for (std::size_t i = last.first_link; i < last.first_link + last.link_count; ++i) {
    const auto [action, value] = schedule_.links[i];
    links_[i] = {action, launch_.program.code[value].op == Op::constant,
                 const_cast<void*>(values_[value].data)};
  }
  last.chain({&links_[last.first_link], last.link_count}, 1, count);
}

void Interpreter::run_by_rows(const Tile& tile) {
  const std::vector<Instruction>& code = launch_.program.code;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const auto [action, value] = schedule_.links[i];
    links_[i] = {action, code[value].op == Op::constant, block(value)};
    if (code[value].op != Op::load && value + 1U != code.size()) continue;
    const backend::Stream& stream =
        code[value].op == Op::load ? launch_.inputs[code[value].slot] : launch_.outputs.front();
    links_[i].operand =
        static_cast<char*>(stream.data) + tile.offset_in(stream.strides) * signed_itemsize(stream.dtype);
    links_[i].pitch = *(stream.strides.end() - 2);
  }
  schedule_.steps.back().chain(links_, *(tile.extents.end() - 2), tile.extents.back());
}

void Interpreter::run(const Tile& tile, const Tile* next, void* destination) {
  const std::vector<Instruction>& code = launch_.program.code;
  const auto count = static_cast<std::size_t>(schedule_.span_of(tile));
  fetches_.clear();
  if (next != nullptr && schedule_.fetches) plan_fetches(tile, *next);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    const Schedule::Step& step = schedule_.steps[i];
    const Kernel kernel = step.kernel;
    if (step.is_skipped) continue;
    if (kernel == nullptr) {
      if (instruction.op != Op::constant) load(i, tile);
      continue;
    }
    void* out = destination != nullptr && i + 1 == code.size() ? destination : block(i);
    values_[i].data = out;
    if (step.is_chained && step.chain == nullptr) continue;
    // The hardware stops fetching while a step works within the cache, so each step asks for its share.
    for (Fetch& fetch : fetches_) {
      const std::int64_t bytes = std::min(fetch.share, fetch.end - fetch.next);
      prefetch(fetch.next, bytes);
      fetch.next += bytes;
    }
    if (step.is_chained) {
      run_chain(step, count);
      continue;
    }
    if (step.gathers_rows) {
      gather_rows(instruction, tile, static_cast<char*>(out));
      continue;
    }
    const auto& [a, b, c] = instruction.operands;
    const void* second = reads_table(instruction.op) ? &launch_.tables[instruction.slot] : values_[b].data;
    const Kernel chosen = step.word_run != nullptr && values_[a].is_consecutive ? step.word_run : kernel;
    chosen(out, values_[a].data, second, values_[c].data, count);
  }
}

}  // namespace ambidex::cpu
