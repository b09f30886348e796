#include "engine/graph/readers.hpp"

#include <algorithm>

#include "engine/graph/lock.hpp"

namespace ambidex::engine {
namespace {

// A search ends after this many edges. Behind so many readers, a copy of the array costs less than they do.
constexpr std::size_t most_searched_edges = 1024;

/// Another thread may be freeing the node, which must then stay dead.
bool try_to_share(Node& node) {
  std::int32_t count = node.references.load(std::memory_order_relaxed);
  while (count > 0 && !node.references.compare_exchange_weak(count, count + 1)) continue;
  return count > 0;
}

void search_readers(Edge* const& first, std::size_t most_bytes, const Graph* known,
                    std::vector<Array>& found) {
  std::vector<Node*> met;
  std::size_t searched = 0;
  const auto meet_readers = [&](const Edge* edge) {
    for (; edge != nullptr && ++searched <= most_searched_edges; edge = edge->next) {
      Node* reader = edge->reader;
      if (reader->varies || (known != nullptr && known->contains(*reader))) continue;
      // Nobody has asked for that work, which could take hours, and the memory at stake is small beside it.
      if (reader->kind() == Kind::map && expands(*reader)) continue;
      if (std::ranges::find(met, reader) == met.end()) met.push_back(reader);
    }
  };
  const ReaderLock lock;
  meet_readers(first);
  for (std::size_t next = 0; next < met.size(); ++next) {
    Node& reader = *met[next];
    if (!reader.is_held_by_program()) {
      meet_readers(reader.first_reader);
    } else if (written_bytes(reader) <= most_bytes) {
      found.emplace_back();  // First, so that no reference is dropped under the lock if this throws.
      if (try_to_share(reader)) {
        found.back() = Access::adopt(&reader);
      } else {
        found.pop_back();
      }
    }
  }
}

}  // namespace

std::size_t written_bytes(const Node& node) {
  return node.kind() == Kind::update ? static_cast<std::size_t>(node.input(1).size()) * itemsize(node.dtype)
                                     : node.bytes();
}

void find_held_readers(const Node& source, std::size_t most_bytes, const Graph* known,
                       std::vector<Array>& found) {
  search_readers(source.is_data() ? source.buffer->first_reader : source.first_reader, most_bytes, known,
                 found);
}

void find_held_readers(const Buffer& source, std::size_t most_bytes, const Graph* known,
                       std::vector<Array>& found) {
  search_readers(source.first_reader, most_bytes, known, found);
}

bool has_readers(const Buffer& buffer) {
  const ReaderLock lock;
  return buffer.first_reader != nullptr;
}

bool is_orphan(const std::shared_ptr<Buffer>& buffer) {
  std::vector<const Node*> arrays;
  const ReaderLock lock;
  std::size_t searched = 0;
  for (const Edge* edge = buffer->first_reader; edge != nullptr; edge = edge->next) {
    const Node& array = node_of(edge->input);
    if (array.is_held_by_program() || ++searched > most_searched_edges) return false;
    if (std::ranges::find(arrays, &array) == arrays.end()) arrays.push_back(&array);
  }
  return !arrays.empty() && buffer.use_count() == std::ssize(arrays) + 1;
}

}  // namespace ambidex::engine
