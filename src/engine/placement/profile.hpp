// How long work takes on this machine: measured by `tune`, or estimated from the hardware's properties.
#pragma once

#include <array>
#include <vector>

#include "backend/gpu.hpp"

namespace ambidex::engine {

struct Work {
  enum class Kind {
    elementwise,  ///< `operations` counts additions, as in the table of operations.
    product,      ///< `operations` counts floating-point operations, down to `transform`.
    inverse,
    small_matrices,  ///< Batches that one fused kernel serves.
    factorisation,
    transform,
    indexed,  ///< Sorts, scans and scatters, for which `operations` counts steps that do not vectorise.
  };
  static constexpr std::size_t kind_count = 7;

  Kind kind = Kind::elementwise;
  DType dtype = DType::float64;
  double bytes = 0;  ///< Read plus written.
  double operations = 0;
  double serial_steps = 1;  ///< Steps that must follow one another, such as a factorisation's columns.
};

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

/// Seconds that are paid once. The defaults were seen with an H100 under CUDA 13.
struct StartCosts {
  double cuda = 0.35;
  double blas = 0.2;
  double solver = 0.3;
  double fft = 0.1;               ///< An estimate, with a first plan.
  double compilation = 0.05;      ///< Of each fused kernel.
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
