// Which nodes of a graph are stored, and in what order.
#pragma once

#include <vector>

#include "engine/schedule/structure.hpp"

namespace ambidex::engine {

/// A node to store, after every node of a lower level.
struct StoredNode {
  Slot slot;
  int level;
  bool is_copied;  ///< For a view: whether it gets memory of its own, rather than a share of its input's.
};

/// By rising level, and within a level in the order of recording. Whatever reads a version of an array comes
/// before the write that replaces that version, so that the write can be in place.
std::vector<StoredNode> order_stored_nodes(const Structure& structure);

}  // namespace ambidex::engine
