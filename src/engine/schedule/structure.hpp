// All that scheduling may know about a pending graph. It holds no addresses, offsets or numbers, so every
// turn of a loop has the same structure, and one Plan serves them all.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// The number of a node within a structure. The leaves come first, and then the rest in the order of
/// recording.
using Slot = std::uint32_t;

/// The fields of a Node that have the same name mean the same here. It has no padding, so that it can be
/// hashed and compared as bytes.
struct NodeFacts {
  Kind kind;
  Op op;
  DType dtype;
  Device pin;
  std::uint8_t input_count;
  std::uint8_t rank;
  bool has_storage;
  bool was_fused;
  bool varies;
  bool is_held;         ///< By anything outside the graph.
  bool is_wanted;       ///< Whether it must be data in the end.
  bool is_detached;     ///< Whether a view is wanted as a copy, to free the memory that it shows.
  bool is_host_number;  ///< One number on the host, which can travel as a kernel argument.
  bool is_too_large;    ///< To be stored unasked. See `expands`.
  bool overwrites;      ///< Whether it has an `overwritten_input`, which is then its first or its last.
  bool has_strides;
  std::array<Slot, most_inputs> inputs;
  Slot storage;  ///< The node whose memory it shows. Arrays in one buffer name the first of them.
  std::uint64_t first_extent;  ///< Where its shape starts in `extents`. Its strides and its shift follow.
  std::uint64_t storage_bytes;
  AxisMask reduced;
};
static_assert(std::has_unique_object_representations_v<NodeFacts>);

struct Structure {
  std::vector<NodeFacts> nodes;
  std::vector<std::int64_t> extents;
  /// These values are to be computed straight into these arrays, by one kernel after everything else.
  std::vector<Slot> values;
  std::vector<Slot> targets;
  bool repeats = false;  ///< Whether that kernel is a loop.

  const NodeFacts& operator[](Slot slot) const { return nodes[slot]; }
  Shape shape(Slot slot) const {
    return Shape(std::span(extents).subspan(nodes[slot].first_extent, nodes[slot].rank));
  }
  Strides strides(Slot slot) const {
    return Shape(std::span(extents).subspan(nodes[slot].first_extent + nodes[slot].rank, nodes[slot].rank));
  }
  /// Of a map that is a `load`.
  backend::Shift shift(Slot slot) const;
  std::int64_t size(Slot slot) const { return element_count(shape(slot)); }
  std::size_t bytes(Slot slot) const {
    return static_cast<std::size_t>(size(slot)) * itemsize(nodes[slot].dtype);
  }
  /// The input whose memory a node that `overwrites` would change.
  Slot overwritten(Slot slot) const {
    return nodes[slot].inputs[nodes[slot].kind == Kind::update ? 0 : nodes[slot].input_count - 1];
  }

  std::uint64_t hash() const;
  friend bool operator==(const Structure& a, const Structure& b);
};

/// The pending readers of an array are stored before a write to it, unless one of them is more than this many
/// times as large. Copying the array is then cheaper.
inline constexpr std::size_t largest_reader_share = 2;

}  // namespace ambidex::engine
