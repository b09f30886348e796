// Translates runs of cheap arithmetic into the links of simd/chain.hpp.
#include <algorithm>
#include <optional>

#include "cpu/fused/schedule.hpp"

namespace ambidex::cpu {
namespace {

using backend::Instruction;
using Action = Link::Action;

/// The actions for an accumulator that holds the first operand, and for one that holds the second.
std::optional<std::array<Action, 2>> actions_of(const Instruction& instruction) {
  if (instruction.dtype != instruction.operand_dtype ||
      kernels().chain[static_cast<std::size_t>(instruction.dtype)] == nullptr)
    return std::nullopt;
  switch (instruction.op) {
    case Op::add: return {{Action::add, Action::add}};
    case Op::subtract: return {{Action::subtract, Action::subtract_from}};
    case Op::multiply: return {{Action::multiply, Action::multiply}};
    case Op::divide: return {{Action::divide, Action::divide_into}};
    case Op::minimum: return {{Action::minimum, Action::minimum_second}};
    case Op::maximum: return {{Action::maximum, Action::maximum_second}};
    case Op::negative: return {{Action::negative}};
    case Op::abs: return {{Action::abs}};
    case Op::sqrt: return {{Action::sqrt}};
    default: return std::nullopt;
  }
}

bool is_square(const Instruction& instruction) {
  return instruction.op == Op::multiply && instruction.operands[0] == instruction.operands[1];
}

/// A square reads its operand once.
std::span<const std::uint16_t> operands_of(const Instruction& instruction) {
  return std::span(instruction.operands).first(is_square(instruction) ? 1 : op_info(instruction.op).arity);
}

bool reads_value(const Instruction& instruction, std::uint16_t value) {
  return std::ranges::count(operands_of(instruction), value) > 0;
}

void add_chain(const backend::Program& program, std::span<const std::uint16_t> members,
               const std::vector<int>& reads, Schedule& schedule) {
  const std::size_t first = schedule.links.size();
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Instruction& instruction = program.code[members[i]];
    const auto& [a, b, unused] = instruction.operands;
    const bool continues = i > 0 && reads_value(instruction, members[i - 1]);
    if (!continues) schedule.links.push_back({Action::load, a});
    const bool holds_second = continues && a != members[i - 1];
    const Action action = actions_of(instruction).value_or(std::array<Action, 2>())[holds_second ? 1 : 0];
    const bool reads_second = op_info(instruction.op).arity == 2 && !holds_second;
    schedule.links.push_back({is_square(instruction) ? Action::square : action, reads_second ? b : a});
    const bool is_passed_on = i + 1 < members.size() && reads_value(program.code[members[i + 1]], members[i]);
    if (reads[members[i]] > (is_passed_on ? 1 : 0)) schedule.links.push_back({Action::store, members[i]});
    schedule.steps[members[i]].is_chained = true;
  }
  Schedule::Step& last = schedule.steps[members.back()];
  last.chain = kernels().chain[static_cast<std::size_t>(program.code[members.back()].dtype)];
  last.first_link = static_cast<std::uint32_t>(first);
  last.link_count = static_cast<std::uint32_t>(schedule.links.size() - first);
}

}  // namespace

void find_chains(const backend::Launch& launch, Schedule& schedule) {
  const backend::Program& program = launch.program;
  const std::vector<Instruction>& code = program.code;
  const auto can_be_chained = [](const Instruction& each) { return actions_of(each).has_value(); };
  const auto first = std::ranges::find_if(code, can_be_chained);
  // A reduction must store the chain's values and read them again, which two operations do not repay.
  if (std::count_if(first, code.end(), can_be_chained) < (launch.reduced != 0 ? 3 : 2)) return;
  schedule.is_one_chain = std::ranges::all_of(code, [&](const Instruction& each) {
    return op_info(each.op).arity == 0 || (can_be_chained(each) && each.dtype == first->dtype);
  });
  // Between other steps, many short ones spread the fetching of the next tile better. That gains a third.
  if (schedule.fetches && !schedule.is_one_chain) return;
  std::vector<int> reads(code.size());
  for (const Instruction& instruction : code) {
    for (const std::uint16_t value : operands_of(instruction)) ++reads[value];
  }
  for (const backend::Result& result : program.results) ++reads[result.value];

  // Loads and constants may stand among the members, since a chain runs in the place of its last.
  std::vector<std::uint16_t> members;
  members.reserve(code.size());
  schedule.links.reserve(2 * code.size());
  const auto close = [&] {
    if (members.size() > 1) add_chain(program, members, reads, schedule);
    members.clear();
  };
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (op_info(code[i].op).arity == 0) continue;
    const bool fits = actions_of(code[i]).has_value();
    if (!fits || (!members.empty() && code[members.back()].dtype != code[i].dtype)) close();
    if (fits) members.push_back(static_cast<std::uint16_t>(i));
  }
  close();

  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!schedule.steps[i].is_chained) continue;
    for (const std::uint16_t value : operands_of(code[i])) --reads[value];
  }
  for (std::size_t i = 0; i < code.size(); ++i) schedule.steps[i].is_streamed = reads[i] == 0;
}

}  // namespace ambidex::cpu
