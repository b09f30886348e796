// The steps that evaluate a graph, over the slots of its Structure. A Plan holds no addresses, offsets or
// numbers: those are read from the nodes when it runs.
#pragma once

#include <vector>

#include "backend/program.hpp"
#include "engine/graph/work.hpp"
#include "engine/schedule/structure.hpp"

namespace ambidex::engine {

/// A node that a step reads or computes in passing. From these, the runtime can tell whether anything but the
/// step still needs a buffer.
struct Member {
  Slot slot;
  std::int32_t uses = 0;                               ///< The references to it from within the step.
  std::uint8_t input_count = 0;                        ///< 0 for a node that is data by then.
  std::array<std::uint32_t, most_inputs> inputs = {};  ///< Earlier members.
};

/// A fused kernel, and the node behind each of its inputs, tables and constants.
struct Kernel {
  backend::Launch launch;  ///< Simplified. Each stream of memory has a pointer that only marks it as one.
  Shape shape;             ///< Of the loop nest, as the program wrote it.
  std::vector<Slot> inputs = {};
  std::vector<Slot> tables = {};
  std::vector<Slot> constants = {};
  Work work = {};
  std::uint64_t fingerprint = 0;  ///< Of the program and the kind of layout.
};

constexpr std::size_t most_results = 8;  ///< Of one step.

/// An input that one of a map's results could be written over.
struct SpareInput {
  Slot input;
  std::size_t result;  ///< Its place among the step's results.
};

struct PlanStep {
  enum class Action : std::uint8_t {
    map,        ///< The kernel computes the results, under `strides`.
    reduce,     ///< The same, with reduced axes.
    update,     ///< The kernel writes to a region of the result's previous version.
    store,      ///< The kernel writes to the results, which are the request's targets.
    primitive,  ///< The result's primitive runs.
    alias,      ///< The result is a view, and shares the buffer that its input has by now.
  };

  Action action;
  std::vector<Slot> results;
  Strides strides = {};
  Kernel kernel = {};
  std::vector<Member> members = {};
  std::vector<SpareInput> spare_inputs = {};
  bool is_final = false;  ///< Whether no step depends on another as late as this one.
  /// For a reduction of many rows: how many steps, from this one on, are maps and reductions of as many rows.
  std::size_t row_passes = 0;

  bool has_kernel() const { return action != Action::primitive && action != Action::alias; }
};

struct Plan {
  std::vector<PlanStep> steps;
};

}  // namespace ambidex::engine
