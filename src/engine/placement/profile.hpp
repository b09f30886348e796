// How long work takes on this machine: measured by `tune`, or estimated from the hardware's properties.
#pragma once

#include <array>
#include <vector>

#include "backend/gpu.hpp"
#include "engine/graph/work.hpp"

namespace ambidex::engine {

/// Seconds against an amount of work. Points capture what one rate cannot: latency, caches and idle cores.
struct Curve {
  struct Point {
    double amount;
    double seconds;
  };
  std::vector<Point> points;  ///< At least one, by rising amount.

  /// Level before the first point, straight between points, and at a steady rate after the last.
  double operator()(double amount) const;
};

struct DeviceCosts {
  Curve memory;  ///< Against bytes.
  std::array<std::array<Curve, 2>, Work::kind_count>
      operations;  ///< By kind, in single and double precision.
};

/// Seconds that are paid once. The defaults were seen with an H100 under CUDA 13. Those of the libraries are
/// what they add to the start of CUDA, with which they partly overlap.
struct StartCosts {
  double cuda = 0.2;
  double blas = 0.07;
  double solver = 0.06;
  double fft = 0.25;              ///< With a first plan.
  double compilation = 0.06;      ///< Of each fused kernel.
  int parallel_compilations = 1;  ///< Follows from the threads, so it is not saved.
};

struct Profile {
  DeviceCosts cpu;
  DeviceCosts gpu;
  Curve upload;
  Curve download;
  StartCosts start;
};

/// The estimates for `threads` cores beside `card`.
Profile estimate_profile(int threads, const backend::Card& card);

}  // namespace ambidex::engine
