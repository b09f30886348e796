// Turns pending element-wise nodes into one program. It reads the graph and changes nothing.
#pragma once

#include <span>
#include <vector>

#include "backend/program.hpp"
#include "engine/graph/graph.hpp"
#include "engine/placement/placement.hpp"

namespace ambidex::engine {

struct Fusion {
  /// Lacks its outputs and every address. Each result combines by `add` until the caller says otherwise.
  backend::Launch launch;
  /// The array behind each of the launch's inputs, or null for positions, and behind each of its tables.
  std::vector<Node*> inputs;
  std::vector<Node*> tables;
  Work work;
};

/// The program that computes `values` over a loop nest of `shape`. `graph` is their fused reach, in which
/// no reduction or product is still pending.
Fusion fuse(const Graph& graph, std::span<const Array> values, const Shape& shape);

/// Strides for a result that let the program walk it and its inputs in the same order.
Strides result_strides(const Fusion& fusion);

/// An input whose memory the graph's only root could be written over, because nothing else can reach it.
Node* find_spare_input(const Graph& graph, const Fusion& fusion, const Strides& strides);

}  // namespace ambidex::engine
