#include "ops/signal/costs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/dtypes.hpp"

namespace ambidex::ops {
namespace {

using backend::Correlation;
using backend::Sweep;

/// Seconds for float32. Wider types scale with their size, and complex products count twice over that.
struct ConvolutionRates {
  double launch;          ///< Each step of an algorithm, however small.
  double byte;            ///< Read or written.
  double tiled_load;      ///< Fetching one channel's inputs in the tiled kernel, for each output.
  double tiled_product;   ///< A multiply-add in the tiled kernel,
  double summed_product;  ///< in a fused sum,
  double matrix_product;  ///< and in a matrix product.
  double transform_step;  ///< Each point of a real transform, times the logarithm of their number.
  double plane_granule;  ///< The tiled kernel rounds the outputs of each image and filter up to a multiple of
                         ///< this,
  double smallest_total;   ///< and takes as long for any number of outputs in all below this.
  double smallest_matrix;  ///< A matrix product takes as long for any number of results below this.
};

// From the table of `bench/python/signal_cpu.py methods`, on cores of a Xeon and of an EPYC. Only the
// ratios matter.
constexpr ConvolutionRates cpu_convolution_rates = {.launch = 3e-6,
                                                    .byte = 6e-11,
                                                    .tiled_load = 4e-11,
                                                    .tiled_product = 3e-11,
                                                    .summed_product = 1.1e-9,
                                                    .matrix_product = 2e-11,
                                                    .transform_step = 2.1e-10,
                                                    .plane_granule = 128,
                                                    .smallest_total = 128,
                                                    .smallest_matrix = 1000};
// From the table of `bench/python/signal_gpu.py methods`, on an H100.
constexpr ConvolutionRates gpu_convolution_rates = {.launch = 8e-6,
                                                    .byte = 3.4e-13,
                                                    .tiled_load = 4e-12,
                                                    .tiled_product = 7.5e-14,
                                                    .summed_product = 1.5e-12,
                                                    .matrix_product = 3e-14,
                                                    .transform_step = 5e-13,
                                                    .plane_granule = 512,
                                                    .smallest_total = 5e5,
                                                    .smallest_matrix = 512};

// The steps that each algorithm takes, and its passes over what it copies.
constexpr double summed_launches = 2;
constexpr double unrolled_launches = 4;
constexpr double spectral_launches = 14;
constexpr double unrolled_passes = 2.5;
constexpr double spectral_passes = 4;
constexpr std::int64_t widest_computed_margin = 32;
// The spectral method's passes cost about as much as a transform whose logarithm is this.
constexpr double passes_as_logarithm = 12;

double product_of(std::initializer_list<std::int64_t> factors) {
  double product = 1;
  for (const std::int64_t factor : factors) product *= static_cast<double>(factor);
  return product;
}

Estimate estimate_spectral(const Correlation& form, const ConvolutionRates& rates) {
  const SpectralTiles down = spectral_tiles(form.rows);
  const SpectralTiles across = spectral_tiles(form.columns);
  const auto size = static_cast<double>(itemsize(form.dtype));
  const double tile = product_of({down.length, across.length});
  const double plane = tile * product_of({form.batch, down.count, across.count});
  const double points = plane * static_cast<double>(form.channels + form.filters) +
                        tile * product_of({form.channels, form.filters});
  const double steps = points * std::log2(tile + 1);
  // A real signal's spectrum has half as many terms. With one channel, their product is among the passes.
  const double products = form.channels > 1 ? plane / 2 * product_of({form.channels, form.filters}) : 0;
  const double bytes = spectral_passes * points * size;
  return {Algorithm::spectral,
          spectral_launches * rates.launch + bytes * rates.byte +
              (steps * rates.transform_step + products * rates.summed_product) * size / 4,
          2.5 * steps + 8 * products, bytes};
}

Estimate estimate_algorithm(Algorithm algorithm, const Correlation& form, Goal goal,
                            const ConvolutionRates& rates) {
  if (algorithm == Algorithm::spectral) {
    return estimate_spectral(goal == Goal::results ? form : weight_gradient_form(form), rates);
  }
  const auto size = static_cast<double>(itemsize(form.dtype));
  const double weight = size / 4 * (is_complex(form.dtype) ? 2 : 1);
  const double plane = product_of({form.rows.outputs, form.columns.outputs});
  const double planes = product_of({form.batch, form.filters});
  const double terms = product_of({form.channels, form.rows.taps, form.columns.taps});
  const double products = planes * plane * terms;
  double bytes = size * (planes * plane +
                         product_of({form.batch, form.channels, form.rows.inputs, form.columns.inputs}));
  double seconds = std::numeric_limits<double>::infinity();
  if (algorithm == Algorithm::summed) {
    seconds = summed_launches * rates.launch + products * weight * rates.summed_product;
  } else if (algorithm == Algorithm::unrolled) {
    bytes = 3 * bytes + unrolled_passes * size * static_cast<double>(form.batch) * plane * terms;
    const double results = goal == Goal::results ? planes * plane : static_cast<double>(form.filters) * terms;
    const double idling = std::max(1.0, rates.smallest_matrix / results);
    seconds = unrolled_launches * rates.launch + idling * products * weight * rates.matrix_product;
  } else if (goal == Goal::results && !is_complex(form.dtype) &&
             std::max(form.rows.stride, form.columns.stride) == 1) {
    const double outputs = std::max(planes * std::max(plane, rates.plane_granule), rates.smallest_total);
    seconds = rates.launch +
              outputs * weight *
                  (static_cast<double>(form.channels) * rates.tiled_load + terms * rates.tiled_product);
  }
  return {algorithm, seconds + bytes * rates.byte, (is_complex(form.dtype) ? 8 : 2) * products, bytes};
}

signal::Method method_of(Algorithm algorithm) {
  if (algorithm == Algorithm::spectral) return signal::Method::fft;
  return algorithm == Algorithm::unrolled ? signal::Method::unrolled : signal::Method::direct;
}

}  // namespace

Estimate cheapest_algorithm(const Correlation& form, Goal goal, Device device, signal::Method method,
                            bool allow_transforms) {
  const ConvolutionRates& rates = device == Device::gpu ? gpu_convolution_rates : cpu_convolution_rates;
  Estimate best = {Algorithm::summed, std::numeric_limits<double>::infinity(), 0, 0};
  for (const Algorithm algorithm :
       {Algorithm::tiled, Algorithm::summed, Algorithm::unrolled, Algorithm::spectral}) {
    if (method != signal::Method::automatic && method != method_of(algorithm)) continue;
    if (algorithm == Algorithm::spectral && !allow_transforms) continue;
    const Estimate estimate = estimate_algorithm(algorithm, form, goal, rates);
    if (estimate.seconds < best.seconds) best = estimate;
  }
  return best;
}

Correlation weight_gradient_form(const Correlation& form) {
  const auto turned = [](const Sweep& sweep) {
    return Sweep{sweep.inputs, (sweep.outputs - 1) * sweep.stride + 1, sweep.taps, sweep.before};
  };
  return {form.dtype, form.channels, form.batch, form.filters, turned(form.rows), turned(form.columns)};
}

SpectralTiles spectral_tiles(const Sweep& sweep) {
  const std::int64_t span = sweep.span();
  const std::int64_t outputs = span - sweep.taps + 1;
  if (sweep.taps == 1) return {1, 1, outputs};
  // A lone tile can be shorter than the span, because the zeros after the input may wrap onto those before
  // it.
  const std::int64_t leading = std::max<std::int64_t>(sweep.before, 0);
  const std::int64_t lone =
      std::max({std::min(sweep.before + sweep.inputs, span), span - leading, sweep.taps, outputs});
  SpectralTiles best = {};
  double least = std::numeric_limits<double>::infinity();
  for (const std::int64_t odd_factor : {1, 3, 5}) {
    for (std::int64_t length = 2 * odd_factor, count = 0; count != 1; length *= 2) {
      if (length < sweep.taps) continue;
      const std::int64_t step = length >= lone ? outputs : length - sweep.taps + 1;
      count = divide_up(outputs, step);
      // Each tile is transformed twice, and the filter once.
      const auto points = static_cast<double>(length);
      const double cost =
          (static_cast<double>(count) + 0.5) * points * (std::log2(points) + passes_as_logarithm);
      if (cost < least) best = {length, step, count};
      least = std::min(least, cost);
    }
  }
  return best;
}

}  // namespace ambidex::ops
