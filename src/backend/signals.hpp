// The Fourier transforms and convolutions that a back end offers. No extent in their arguments is zero.
#pragma once

#include <cstdint>

#include "ambidex/dtype.hpp"
#include "backend/status.hpp"
#include "base/shapes.hpp"

namespace ambidex::backend {

inline constexpr std::size_t most_transform_axes = 3;

/// Unscaled transforms of `count` dense row-major blocks, one after another, into other memory.
struct Transform {
  enum class Kind : std::uint8_t {
    forward,
    backward,
    /// Forward. The last axis of the result stops after `length / 2 + 1` terms.
    from_real,
    /// Backward, from such terms, which it may overwrite. What a real signal cannot have is ignored.
    to_real,
  };
  Kind kind;
  DType precision;  ///< float32 or float64.
  std::int64_t count;
  Shape lengths;  ///< Of the signal. Each is at least 2.
  void* input;
  void* output;

  bool is_real() const { return kind == Kind::from_real || kind == Kind::to_real; }
  /// The extents of one block's spectrum.
  Shape spectrum() const {
    Shape extents = lengths;
    if (is_real()) extents.back() = extents.back() / 2 + 1;
    return extents;
  }
};

/// How a filter moves along one axis: output i is the sum of input[i · stride + t - before] · filter[t] over
/// the taps t. The input is zero beyond its ends.
struct Sweep {
  std::int64_t inputs;
  std::int64_t taps;
  std::int64_t outputs;
  std::int64_t before = 0;  ///< It may be negative.
  std::int64_t stride = 1;

  /// The stretch of the input, zeros included, that the outputs read.
  std::int64_t span() const { return (outputs - 1) * stride + taps; }
};

/// Images (batch, channels, rows, columns) against filters (filters, channels, rows, columns), summed over
/// the channels, which gives (batch, filters, rows, columns).
struct Correlation {
  DType dtype;
  std::int64_t batch;
  std::int64_t channels;
  std::int64_t filters;
  Sweep rows;
  Sweep columns;

  Shape result_shape() const { return {batch, filters, rows.outputs, columns.outputs}; }
  /// The products in each output.
  std::int64_t terms() const { return channels * rows.taps * columns.taps; }
};

/// A correlation of a real floating type with strides of 1, on dense row-major arrays.
struct DirectCorrelation {
  Correlation form;
  const void* images;
  const void* weights;
  void* results;
};

struct Signals {
  Status (*transform)(const Transform& transform) noexcept;
  /// It may decline.
  Status (*correlate)(const DirectCorrelation& correlation) noexcept;
};

}  // namespace ambidex::backend
