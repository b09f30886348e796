// Random numbers from Philox4x32-10. docs/random.md defines the streams.
#pragma once

#include <cstdint>

#include "ambidex/array.hpp"

namespace ambidex::random {

/// A seed, and the number of elements drawn so far. Each element depends on the seed, its own number and its
/// parameters alone: never on the device, the threads, or how draws are split into calls.
///
/// Draws are element-wise work, so they fuse with what uses them. Parameters broadcast to `shape`. One that
/// is out of range, NaN or infinite throws ValueError, and the generator stays where it was. A `dtype` is
/// float32 or float64 unless stated. Threads need a generator each.
class Generator {
 public:
  /// `offset` skips that many elements, and is below 2^63.
  explicit Generator(std::uint64_t seed, std::uint64_t offset = 0);

  std::uint64_t seed() const { return seed_; }
  std::uint64_t offset() const { return offset_; }

  /// Philox's own output, as uint32 or uint64.
  Array bits(const Shape& shape, DType dtype = DType::uint32);

  /// From 0 to below 1.
  Array uniform(const Shape& shape, DType dtype = DType::float64);
  /// From `low` to below `high`.
  Array uniform(const Shape& shape, Operand low, Operand high, DType dtype = DType::float64);

  /// From `low` to below `high`, or up to and including it with `endpoint`, in an integer or boolean type.
  Array integers(const Shape& shape, Operand low, Operand high, DType dtype = DType::int64,
                 bool endpoint = false);

  /// With mean 0 and standard deviation 1.
  Array normal(const Shape& shape, DType dtype = DType::float64);
  Array normal(const Shape& shape, Operand mean, Operand stddev, DType dtype = DType::float64);

  /// With mean `scale`.
  Array exponential(const Shape& shape, Operand scale = 1, DType dtype = DType::float64);

  /// With a density proportional to x^(k - 1) · exp(-x / scale).
  Array gamma(const Shape& shape, Operand k, Operand scale = 1, DType dtype = DType::float64);

  /// int64 counts. The mean, and the number of trials, are at most 2^52.
  Array poisson(const Shape& shape, Operand mean);
  Array binomial(const Shape& shape, Operand trials, Operand probability);

  /// The int64 numbers from 0 to below `count`, in random order.
  Array permutation(std::int64_t count);
  /// The slices of `x` along `axis`, in random order.
  Array permutation(const Array& x, int axis = 0);

 private:
  std::uint64_t seed_;
  std::uint64_t offset_;
};

}  // namespace ambidex::random
