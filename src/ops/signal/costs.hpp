// Which method of convolution should be quickest: a pure function of the sizes and the device.
#pragma once

#include "ambidex/signal.hpp"
#include "backend/signals.hpp"

namespace ambidex::ops {

/// What is wanted of a correlation: its results, or from their gradient that of its weights.
enum class Goal { results, weight_gradient };

/// The direct method is a back end's tiled kernel where that applies and pays, and otherwise a fused sum.
enum class Algorithm { tiled, summed, unrolled, spectral };

struct Estimate {
  Algorithm algorithm;
  double seconds;
  double operations;  ///< Floating-point ones.
  double bytes;       ///< Read plus written.
};

/// The quickest of the algorithms that `method` stands for, leaving out transforms unless they are allowed.
Estimate cheapest_algorithm(const backend::Correlation& form, Goal goal, Device device, signal::Method method,
                            bool allow_transforms = true);

/// The correlation that gives the gradient of the weights, with the roles of batch and channels exchanged.
/// Its filters are the gradient of the results, with zeros between the elements where the stride skips.
backend::Correlation weight_gradient_form(const backend::Correlation& form);

/// How the spectral method covers one axis: `count` overlapping tiles of `length` points, `step` apart.
struct SpectralTiles {
  std::int64_t length;
  std::int64_t step;
  std::int64_t count;
};
SpectralTiles spectral_tiles(const backend::Sweep& sweep);

}  // namespace ambidex::ops
