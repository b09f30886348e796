#include "cpu/fused/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace ambidex::cpu {
namespace {

using backend::Instruction;

constexpr std::int64_t cache_line = 64;
// These were measured on a Zen 3 core with 32 KiB of first-level cache, by sweeping each over chains, sums
// and transposes of 2^14 to 2^24 float32 elements. A quarter of this budget makes a chain 40% slower, and
// twice it gains nothing. Inputs that are read in place count against it, since they pass through the same
// cache.
constexpr std::int64_t workspace_budget = 32 << 10;
constexpr std::int64_t smallest_capacity = 256;
// Half of this doubles the time of a transposed copy, and of a reduction down long rows.
constexpr std::int64_t largest_capacity = 4096;
// 25 to 40 µs of work. Shorter tasks made arrays of 2^16 elements slower on two threads than on one.
constexpr std::int64_t task_cost = 1 << 20;
// Fetching ahead gains 15% for a chain that comes from memory. It loses 20% or more for one step, which the
// hardware keeps up with unless the tiles leap from row to row, and for data in the second-level cache.
constexpr std::int64_t fewest_fetching_steps = 3;
constexpr std::int64_t fewest_fetched_elements = 1 << 19;

bool is_source(Op op) { return op_info(op).arity == 0; }

std::int64_t size_of(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

/// For each value, the last instruction that reads it. Results and sources are never given up.
std::vector<std::size_t> last_uses(const backend::Program& program) {
  const std::size_t never = program.code.size();
  std::vector<std::size_t> last(program.code.size(), never);
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    for (int k = 0; k < op_info(program.code[i].op).arity; ++k) {
      const std::uint16_t operand = program.code[i].operands[k];
      if (!is_source(program.code[operand].op)) last[operand] = i;
    }
  }
  for (const backend::Result& result : program.results) last[result.value] = never;
  return last;
}

/// Most draws take word after word of one stream. Spelling out their positions would cost a third as much as
/// the words themselves.
void find_word_runs(const backend::Program& program, std::vector<Schedule::Step>& steps) {
  const std::vector<Instruction>& code = program.code;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const auto& [index, key, stream] = code[i].operands;
    if ((code[i].op == Op::philox32 || code[i].op == Op::philox64) && code[index].op == Op::position &&
        code[key].op == Op::constant && code[stream].op == Op::constant) {
      steps[i].word_run = kernels().word_run[code[i].op == Op::philox64];
    }
    steps[i].only_starts_runs = is_source(code[i].op);
    for (int k = 0; steps[i].word_run == nullptr && k < op_info(code[i].op).arity; ++k)
      steps[code[i].operands[k]].only_starts_runs = false;
  }
  for (const backend::Result& result : program.results) steps[result.value].only_starts_runs = false;
}

}  // namespace

Schedule::Schedule(const backend::Launch& launch) : steps(launch.program.code.size()) {
  const std::vector<Instruction>& code = launch.program.code;
  const Kernels& table = kernels();
  const std::vector<std::size_t> last = last_uses(launch.program);
  std::vector<std::size_t> finished;  // Values whose blocks are free.
  std::int64_t idle_bytes = 0;        // Of blocks that seldom enter the cache.
  find_word_runs(launch.program, steps);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    const std::int64_t size = size_of(instruction.dtype);
    const int arity = op_info(instruction.op).arity;
    for (const auto* operand = instruction.operands.begin(); operand != instruction.operands.begin() + arity;
         ++operand) {
      const bool repeated = std::find(instruction.operands.begin(), operand, *operand) != operand;
      if (last[*operand] == i && !repeated) finished.push_back(*operand);
    }
    // Only the same type may be overwritten in place: the kernels are compiled on that assumption.
    const auto reusable = std::find_if(finished.rbegin(), finished.rend(), [&](std::size_t value) {
      return last[value] == i ? code[value].dtype == instruction.dtype : size_of(code[value].dtype) == size;
    });
    if (arity > 0 && reusable != finished.rend()) {
      steps[i].block = steps[*reusable].block;
      finished.erase(std::next(reusable).base());
    } else {
      steps[i].block = bytes_per_element;
      bytes_per_element += size;
      idle_bytes += steps[i].only_starts_runs ? size : 0;
    }
    if (arity > 0) steps[i].kernel = table.find(instruction.op, instruction.dtype, instruction.operand_dtype);
    fetching_steps += arity > 0 ? 1 : 0;
    cost += (op_info(instruction.op).cost + 2) * std::max<std::int64_t>(size / 4, 1);
  }
  fetches = element_count(launch.shape) >= fewest_fetched_elements;
  const auto fitting =
      std::bit_floor(static_cast<std::uint64_t>(workspace_budget / (bytes_per_element - idle_bytes)));
  capacity = std::clamp(static_cast<std::int64_t>(fitting), smallest_capacity, largest_capacity);
  capacity = std::min(capacity, element_count(launch.shape));
}

std::int64_t Schedule::tiles_per_task(std::int64_t tile_size) const {
  return divide_up(task_cost, cost * tile_size);
}

Interpreter::Interpreter(const backend::Launch& launch, const Schedule& schedule)
    : launch_(launch),
      schedule_(schedule),
      pitch_(round_up(schedule.capacity, cache_line)),
      workspace_(static_cast<std::size_t>(pitch_ * schedule.bytes_per_element)),
      values_(schedule.steps.size()) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Instruction& instruction = launch.program.code[i];
    if (instruction.op != Op::constant) continue;
    fill_elements(block(i), launch.constants[instruction.slot].bytes, schedule.capacity,
                  itemsize(instruction.dtype));
    values_[i].data = block(i);
  }
}

void Interpreter::load(std::size_t index, const Tile& tile) {
  const backend::Stream& input = launch_.inputs[launch_.program.code[index].slot];
  Value& value = values_[index];
  const std::int64_t offset = tile.offset_in(input.strides);
  const char* start =
      input.data != nullptr ? static_cast<const char*>(input.data) + offset * size_of(input.dtype) : nullptr;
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
    if (input.data == nullptr) continue;
    const char* start =
        static_cast<const char*>(input.data) + next.offset_in(input.strides) * size_of(input.dtype);
    if (!schedule_.lies_as_values(next, input.strides)) {
      fetch_crosswise(start, next.extents, input.strides, itemsize(input.dtype));
      continue;
    }
    const bool leaps = next.offset_in(input.strides) >
                       tile.offset_in(input.strides) + schedule_.span_of(tile) + schedule_.row_pitch;
    if (schedule_.fetching_steps < (leaps ? 1 : fewest_fetching_steps)) continue;
    const std::int64_t bytes = schedule_.span_of(next) * size_of(input.dtype);
    fetches_.push_back(
        {start, start + bytes, round_up(divide_up(bytes, schedule_.fetching_steps), cache_line)});
  }
}

void Interpreter::run(const Tile& tile, const Tile* next, void* destination) {
  const std::vector<Instruction>& code = launch_.program.code;
  const auto count = static_cast<std::size_t>(schedule_.span_of(tile));
  fetches_.clear();
  if (next != nullptr && schedule_.fetches) plan_fetches(tile, *next);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    const Kernel kernel = schedule_.steps[i].kernel;
    if (kernel == nullptr) {
      if (instruction.op != Op::constant) load(i, tile);
      continue;
    }
    // The hardware stops fetching while a step works within the cache, so each step asks for its share.
    for (Fetch& fetch : fetches_) {
      const std::int64_t bytes = std::min(fetch.share, fetch.end - fetch.next);
      for (std::int64_t done = 0; done < bytes; done += cache_line) __builtin_prefetch(fetch.next + done);
      fetch.next += bytes;
    }
    void* out = destination != nullptr && i + 1 == code.size() ? destination : block(i);
    const auto& [a, b, c] = instruction.operands;
    const void* second = reads_table(instruction.op) ? &launch_.tables[instruction.slot] : values_[b].data;
    const Kernel word_run = schedule_.steps[i].word_run;
    const Kernel chosen = word_run != nullptr && values_[a].is_consecutive ? word_run : kernel;
    chosen(out, values_[a].data, second, values_[c].data, count);
    values_[i].data = out;
  }
}

}  // namespace ambidex::cpu
