// Finding alpha a b + beta c in a graph, which BLAS does in one call and without temporaries.
#pragma once

#include "engine/graph/graph.hpp"

namespace ambidex::engine {

/// What a product node keeps in its `value`. With a beta other than 0, `inputs[2]` is c.
struct ProductFactors {
  double alpha = 1;
  double beta = 0;
};

/// If `x` is pending work that multiplies an array by a plain number, makes it that array and returns the
/// number. Otherwise it returns 1. Needs the lock.
double strip_factor(Array& x);

/// Turns each named sum of a product and a matrix into one product node. Returns whether it changed the
/// graph.
bool absorb_sums(const Graph& graph);

}  // namespace ambidex::engine
