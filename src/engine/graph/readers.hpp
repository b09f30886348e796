// Finding the pending results that keep some memory in use. These functions need the evaluation lock.
#pragma once

#include <vector>

#include "engine/graph/graph.hpp"

namespace ambidex::engine {

/// The bytes that evaluating a pending node writes. For an update those are only its region's.
std::size_t written_bytes(const Node& node);

/// Appends to `found` the nearest results that the program holds, and that are still to be computed from
/// `source`, or from any array in its buffer. Those that write more than `most_bytes` are left out, and so is
/// whatever `known` contains. If there are very many, it finds only some.
void find_held_readers(const Node& source, std::size_t most_bytes, const Graph* known,
                       std::vector<Array>& found);
void find_held_readers(const Buffer& source, std::size_t most_bytes, const Graph* known,
                       std::vector<Array>& found);

bool has_readers(const Buffer& buffer);

/// Whether only pending nodes keep the buffer alive, apart from the caller's own pointer.
bool is_orphan(const std::shared_ptr<Buffer>& buffer);

}  // namespace ambidex::engine
