// Finding alpha a b + beta c in a graph, which BLAS does in one call and without temporaries.
#pragma once

#include "engine/graph/graph.hpp"

namespace ambidex::engine {

/// If `x` is pending work that multiplies an array by a plain number, makes it that array and returns the
/// number. Otherwise it returns 1. Needs the lock.
double strip_factor(Array& x);

/// Turns each sum of a product and a matrix that is to be stored into one product node. Returns whether it
/// changed the graph, which must then be walked again.
bool absorb_sums(const Graph& graph);

}  // namespace ambidex::engine
