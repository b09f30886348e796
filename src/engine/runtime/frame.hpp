// What lies around a large region of an array, such as the edges of a grid around its interior.
#pragma once

#include <optional>
#include <vector>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// The boxes that make up the data node `array` together with `region`, if copying them is much quicker than
/// copying the region.
std::optional<std::vector<Layout>> thin_frame(const Node& array, const Layout& region);

}  // namespace ambidex::engine
