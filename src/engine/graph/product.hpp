// Evaluating a matrix product.
#pragma once

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// Makes a product node, whose inputs are data, into data. Needs the lock.
void run_product(Node& node, bool wanted_on_host);

}  // namespace ambidex::engine
