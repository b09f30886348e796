#include "engine/schedule/structure.hpp"

#include <cstring>

namespace ambidex::engine {
namespace {

template <class T>
std::string_view bytes_of(const std::vector<T>& list) {
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T)};
}

}  // namespace

backend::Shift Structure::shift(Slot slot) const {
  const NodeFacts& node = nodes[slot];
  const std::int64_t* word =
      &extents[node.first_extent + std::size_t{node.rank} * (node.has_strides ? 2 : 1)];
  backend::Shift result = {static_cast<backend::Boundary>(*word++), {}};
  for (std::size_t axis = 0; axis < node.rank; ++axis, word += 2) result.axes.push_back({word[0], word[1]});
  return result;
}

std::uint64_t Structure::hash() const {
  const std::hash<std::string_view> hash_bytes;
  return hash_bytes(bytes_of(nodes)) * 31 + hash_bytes(bytes_of(extents));
}

bool operator==(const Structure& a, const Structure& b) {
  return bytes_of(a.nodes) == bytes_of(b.nodes) && a.extents == b.extents && a.values == b.values &&
         a.targets == b.targets && a.repeats == b.repeats;
}

}  // namespace ambidex::engine
