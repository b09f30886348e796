// When pending work is evaluated without being asked for, so that laziness never costs time or memory.
#pragma once

#include <span>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// The largest graph that is left pending, where an operation or a number counts 1 and an array 4. It keeps a
/// kernel's compilation short and its inputs within the registers.
inline constexpr std::int32_t weight_limit = 160;

std::int32_t weight_of(const Node& node);
double held_bytes_of(const Node& node);

/// Whether storing the node would take far more memory than its recipe keeps alive, as for a pairwise term.
bool expands(const Node& node);

/// Sets the bounds of a new node, after evaluating its inputs if they have grown too deep or keep too much
/// memory alive that nothing else needs. Needs the lock.
void enforce_limits(Node& node);

/// A reduction or product can be far smaller than the inputs that it keeps alive, and a program may collect
/// thousands without reading one. So the latest few are watched, and the earlier ones get evaluated.
void watch(Node& node);
void stop_watching(Node& node) noexcept;

}  // namespace ambidex::engine
