// Diffusion on regular grids of one to three axes, by second-order differences. docs/pde.md gives the
// details.
//
// A grid includes its boundary, and its points are `h` apart along every axis. The result has the shape and
// type of `u`, or float64 for booleans and integers. Other arrays are broadcast to that shape.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ambidex/array.hpp"

namespace ambidex::pde {

enum class Edge {
  fixed,      ///< Its points keep the values that they have in `u`.
  insulated,  ///< Nothing flows through it. Its points are unknowns, unless a fixed edge shares them.
  periodic,   ///< For both ends of an axis: the last point lies one spacing before the first.
};

struct JacobiOptions {
  std::int64_t sweeps = 1;
  double omega = 1;  ///< The share of each point's correction that a sweep applies.
  double h = 1;
};

/// Damped Jacobi sweeps for -∇²u = f, with fixed edges. The bits are those of one sweep at a time.
Array jacobi(const Array& u, const JacobiOptions& options);
Array jacobi(const Array& u, const Array& f, const JacobiOptions& options);

// The tags tell these layouts from the shorter ones that programs built with release 0.1.0 pass.

struct [[gnu::abi_tag("v2")]] PoissonOptions {
  double h = 1;
  /// The 2-norm of the residual that is wanted, as a share of that of `u`. With a conductivity, the poorest
  /// conductor sets the scale, so that it holds in every part of the grid.
  double tol = 1e-8;
  /// One for all edges, one for each axis, or two for each axis: its start and its end.
  std::vector<Edge> edges = {Edge::fixed};
  std::optional<Array> conductivity = std::nullopt;  ///< k at each point, which is otherwise 1.
  /// Is told the share of the work that is done, after each cycle. It may throw to stop the work.
  std::function<void(double fraction)> on_progress = nullptr;
  std::vector<double> spacings = {};  ///< One for each axis, in place of `h`.
};

/// Solves -∇·(k ∇u) = f, in float64. `u` gives the fixed edges and the first guess. Throws
/// NumericalError, with the residual reached, if that stops falling short of `tol`. With no fixed edge, `f`
/// must average zero, and the result has the average of `u`.
Array poisson(const Array& u, const Array& f, const PoissonOptions& options = {});

struct [[gnu::abi_tag("v2")]] HeatOptions {
  double diffusivity = 1;
  double h = 1;
  double dt = 0;  ///< It must be set.
  std::int64_t steps = 1;
  std::optional<Array> source = std::nullopt;
  // These four are as in PoissonOptions.
  std::vector<Edge> edges = {Edge::fixed};
  std::optional<Array> conductivity = std::nullopt;
  std::function<void(double fraction)> on_progress = nullptr;
  std::vector<double> spacings = {};
  bool implicit = false;  ///< Whether to take backward Euler steps, which are stable at any size.
};

/// Steps of ∂u/∂t = diffusivity ∇·(k ∇u) + source. If explicit ones would be unstable, it throws ValueError,
/// naming the largest stable step.
Array heat(const Array& u, const HeatOptions& options);

}  // namespace ambidex::pde
