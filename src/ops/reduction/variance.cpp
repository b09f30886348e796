// Variances and the mean that skips NaN. Each stays lazy, and is right whenever its result fits the type.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/statistics.hpp"
#include "engine/record/build.hpp"
#include "engine/record/immediate.hpp"
#include "ops/manipulation/views.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

/// Floating values, and the runs of them that each give one result.
class Samples {
 public:
  Samples(std::string_view operation, const Array& x, const Axes& axes, bool keepdims)
      : values_(ops::cast(x, ops::mean_type(x.dtype()))),
        mask_(axis_mask(operation, axes, x.shape().size())),
        length_(reduced_count(x.shape(), mask_)),
        result_shape_(reduced_shape(x.shape(), mask_, keepdims)) {
    // Small arrays are reduced much sooner along their last axis.
    const bool is_small = x.size() > 0 && x.size() <= engine::immediate_size;
    if (is_small && length_ > 1 && !has_axis(mask_, x.shape().size() - 1)) {
      values_ = ops::merge_axes_last(values_, mask_);
      mask_ = axis_bit(values_.shape().size() - 1);
    }
  }

  Array mean_of_numbers() const {
    if (values_.size() == 0) return full(result_shape_, NAN, values_.dtype());
    const Array present = ops::apply(Op::equal, values_, values_);
    return mean_of(present, count_of(as_counts(present), result_shape_), result_shape_);
  }

  /// `last_step` is `variance` or `standard_deviation`. Two passes find the mean, and then the sum and the
  /// squares of half of each deviation from it.
  Array spread(Op last_step, bool skips_nan, double correction) const {
    const DType real = real_type(values_.dtype());
    if (values_.size() == 0) return full(result_shape_, NAN, real);
    const Shape kept = reduced_shape(values_.shape(), mask_, true);
    if (!skips_nan) {
      const auto count = static_cast<double>(length_);
      const Array halves = ops::apply(Op::half_difference, values_, reduce(Op::mean, values_, kept));
      return spread_of(last_step, halves, number(count, real),
                       number(count > correction ? (count - correction) / 4 : NAN, real));
    }
    const Array present = ops::apply(Op::equal, values_, values_);
    const Array flags = as_counts(present);
    const Array halves =
        ops::apply(Op::half_difference, values_, mean_of(present, count_of(flags, kept), kept));
    const Array count = count_of(flags, result_shape_);
    const Array divisor =
        correction == 0 ? count : where(count > std::max(correction, 0.0), count - correction, NAN);
    return spread_of(last_step, where(ops::apply(Op::equal, values_, values_), halves, 0), count,
                     divisor / 4);
  }

 private:
  static Array number(double value, DType real) {
    return engine::constant(
        {}, real,
        real == DType::float32 ? ElementBits::of(static_cast<float>(value)) : ElementBits::of(value));
  }

  Array reduce(Op op, Array terms, const Shape& shape) const {
    return engine::reduce(op, std::move(terms), mask_, shape);
  }

  /// Zeros and ones, in a type that can count them exactly.
  Array as_counts(const Array& present) const {
    return ops::cast(present, length_ <= 1 << 24 ? real_type(values_.dtype()) : DType::float64);
  }

  Array count_of(const Array& flags, const Shape& shape) const {
    return ops::cast(reduce(Op::add, flags, shape), real_type(values_.dtype()));
  }

  Array mean_of(const Array& present, const Array& count, const Shape& shape) const {
    const Array numbers = where(present, values_, 0);
    const Array total = reduce(Op::add, numbers, shape);
    return where(isfinite(total), total / count, mean_of_huge(numbers, count, shape));
  }

  /// The mean where the total overflows, from the same pass. A mean that counts the gaps as zeros shares the
  /// total's additions, but rounding may carry it past the largest number when it is scaled back. Bounding it
  /// needs an order, and more steps than a small array repays, so those cases sum again in large units.
  Array mean_of_huge(const Array& numbers, const Array& count, const Shape& shape) const {
    if (is_complex(numbers.dtype()) || numbers.size() <= engine::immediate_size) {
      constexpr double scale = 0x1p-64;
      return reduce(Op::add, numbers * scale, shape) / (count * scale);
    }
    const double largest = numbers.dtype() == DType::float32 ? std::numeric_limits<float>::max()
                                                             : std::numeric_limits<double>::max();
    const Array diluted = reduce(Op::mean, numbers, shape);
    const Array restored = diluted * (static_cast<double>(length_) / count);
    return where(isinf(diluted), diluted, minimum(maximum(restored, -largest), largest));
  }

  Array spread_of(Op last_step, const Array& halves, const Array& count, const Array& divisor) const {
    // The engine leaves a lone term as it is. That is 0 or NaN here, and so its own square.
    const Array squares = reduce(Op::sum_of_squares, halves, result_shape_);
    const Array total = reduce(Op::add, halves, result_shape_);
    const auto finish = [&](const Array& own_squares, const Array& own_total) {
      return ops::apply(last_step, ops::apply(Op::recentred, own_squares, own_total, count), divisor);
    };
    if (!is_complex(halves.dtype())) return finish(squares, total);
    const Array along_real = finish(real(squares), real(total));
    const Array along_imaginary = finish(imag(squares), imag(total));
    return last_step == Op::variance ? along_real + along_imaginary : hypot(along_real, along_imaginary);
  }

  Array values_;
  AxisMask mask_;
  std::int64_t length_;
  Shape result_shape_;
};

}  // namespace

Array var(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return Samples("var", x, axes, keepdims).spread(Op::variance, false, correction);
}

Array stddev(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return Samples("std", x, axes, keepdims).spread(Op::standard_deviation, false, correction);
}

Array nanmean(const Array& x, const Axes& axes, bool keepdims) {
  if (!is_floating(x.dtype())) return mean(x, axes, keepdims);
  return Samples("nanmean", x, axes, keepdims).mean_of_numbers();
}

Array nanvar(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return Samples("nanvar", x, axes, keepdims).spread(Op::variance, is_floating(x.dtype()), correction);
}

Array nanstddev(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return Samples("nanstd", x, axes, keepdims)
      .spread(Op::standard_deviation, is_floating(x.dtype()), correction);
}

}  // namespace ambidex
