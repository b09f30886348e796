#include "cpu/fused/schedule.hpp"

#include <algorithm>
#include <bit>

namespace ambidex::cpu {
namespace {

using backend::Instruction;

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
// Fewer elements than this are likely to lie in a cache, where fetching ahead loses 20% or more.
constexpr std::int64_t fewest_fetched_elements = 1 << 19;
// For fewer, finding the chains takes longer than they save.
constexpr std::int64_t fewest_chained_elements = 512;

bool is_source(Op op) { return op_info(op).arity == 0; }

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

/// A gather at the sum of a row's start and consecutive positions, as for `x[indices]`, needs no offsets.
void find_row_gathers(const backend::Launch& launch, std::vector<Schedule::Step>& steps) {
  constexpr std::int64_t shortest_row = 16;
  if (launch.tables.empty() || launch.shape.back() < shortest_row || launch.reduced != 0 || launch.rounds > 0)
    return;
  const std::vector<Instruction>& code = launch.program.code;
  std::vector<int> reads(code.size());
  for (const Instruction& step : code) {
    for (int k = 0; k < op_info(step.op).arity; ++k) ++reads[step.operands[k]];
  }
  for (const backend::Result& result : launch.program.results) ++reads[result.value];
  const auto is_private_stream = [&](std::uint16_t value, Op op, std::int64_t step) {
    if (code[value].op != op || reads[value] != 1) return false;
    const backend::Stream& input = launch.inputs[code[value].slot];
    return input.strides.back() == step && input.shift.empty();
  };
  for (std::size_t i = 0; i < code.size(); ++i) {
    const std::uint16_t sum = code[i].operands[0];
    if (code[i].op != Op::gather || code[sum].op != Op::add || reads[sum] != 1) continue;
    const auto& [start, position, unused] = code[sum].operands;
    if (!is_private_stream(start, Op::load, 0) || !is_private_stream(position, Op::position, 1)) continue;
    steps[i].gathers_rows = steps[sum].is_skipped = steps[start].is_skipped = steps[position].is_skipped =
        true;
  }
}

/// Whether the value's block seldom enters the cache. A chain reads a constant's first stretch, and passes
/// once through an input that lies along memory.
bool is_idle(const backend::Launch& launch, const Instruction& instruction, const Schedule::Step& step,
             bool is_one_chain) {
  if (step.only_starts_runs || (step.is_skipped && is_source(instruction.op))) return true;
  if (!is_one_chain || !step.is_streamed || launch.reduced != 0) return false;
  if (instruction.op != Op::load) return instruction.op == Op::constant;
  const backend::Stream& input = launch.inputs[instruction.slot];
  return input.strides.back() == 1 && input.shift.empty();
}

}  // namespace

Schedule::Schedule(const backend::Launch& launch, Traffic traffic) : steps(launch.program.code.size()) {
  const std::vector<Instruction>& code = launch.program.code;
  const Kernels& table = kernels();
  const std::vector<std::size_t> last = last_uses(launch.program);
  std::vector<std::size_t> finished;  // Values whose blocks are free.
  std::int64_t idle_bytes = 0;        // Of blocks that seldom enter the cache.
  fetches = traffic != Traffic::cached && element_count(launch.shape) >= fewest_fetched_elements;
  find_word_runs(launch.program, steps);
  find_row_gathers(launch, steps);
  // Nothing would be read while a chain's results are streamed out. Single steps fetch the next tile.
  if (element_count(launch.shape) >= fewest_chained_elements && traffic != Traffic::streamed)
    find_chains(launch, *this);
  for (std::size_t i = 0; i < code.size(); ++i) {
    const Instruction& instruction = code[i];
    const std::int64_t size = signed_itemsize(instruction.dtype);
    const int arity = op_info(instruction.op).arity;
    for (const auto* operand = instruction.operands.begin(); operand != instruction.operands.begin() + arity;
         ++operand) {
      const bool repeated = std::find(instruction.operands.begin(), operand, *operand) != operand;
      if (last[*operand] == i && !repeated) finished.push_back(*operand);
    }
    // Only the same type may be overwritten in place: the kernels are compiled on that assumption.
    const auto reusable = std::find_if(finished.rbegin(), finished.rend(), [&](std::size_t value) {
      return last[value] == i ? code[value].dtype == instruction.dtype
                              : signed_itemsize(code[value].dtype) == size;
    });
    if (arity > 0 && reusable != finished.rend()) {
      steps[i].block = steps[*reusable].block;
      finished.erase(std::next(reusable).base());
    } else {
      steps[i].block = bytes_per_element;
      bytes_per_element += size;
      idle_bytes += is_idle(launch, instruction, steps[i], is_one_chain) ? size : 0;
    }
    if (arity > 0) steps[i].kernel = table.find(instruction.op, instruction.dtype, instruction.operand_dtype);
    fetching_steps += arity > 0 && (!steps[i].is_chained || steps[i].chain != nullptr) ? 1 : 0;
    cost += (op_info(instruction.op).cost + 2) * std::max<std::int64_t>(size / 4, 1);
  }
  const auto fitting =
      std::bit_floor(static_cast<std::uint64_t>(workspace_budget / (bytes_per_element - idle_bytes)));
  capacity = std::clamp(static_cast<std::int64_t>(fitting), smallest_capacity, largest_capacity);
  capacity = std::min(capacity, element_count(launch.shape));
}

std::int64_t Schedule::tiles_per_task(std::int64_t tile_size) const {
  return divide_up(task_cost, cost * tile_size);
}

}  // namespace ambidex::cpu
