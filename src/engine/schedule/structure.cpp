#include "engine/schedule/structure.hpp"

#include <cstring>

namespace ambidex::engine {
namespace {

template <class T>
std::string_view bytes_of(const std::vector<T>& list) {
  return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T)};
}

}  // namespace

std::uint64_t Structure::hash() const {
  const std::hash<std::string_view> hash_bytes;
  return hash_bytes(bytes_of(nodes)) * 31 + hash_bytes(bytes_of(extents));
}

bool operator==(const Structure& a, const Structure& b) {
  return bytes_of(a.nodes) == bytes_of(b.nodes) && a.extents == b.extents && a.values == b.values &&
         a.targets == b.targets && a.repeats == b.repeats;
}

}  // namespace ambidex::engine
