#include "cpu/signal/fourier_folding.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "cpu/signal/fourier_columns.hpp"

namespace ambidex::cpu {
namespace {

// On one core of a Sapphire Rapids Xeon, folding ties with FFTW's estimated plan here, and is three times as
// quick at 2^22 points.
constexpr std::int64_t shortest_folded_row = 1 << 18;
// Twiddle factors are looked up for every so many points, and multiplied out between.
constexpr std::int64_t twiddle_run = 32;

template <class T>
scalar::Complex<T> plain_product(scalar::Complex<T> a, scalar::Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// The powers of a root of unity, each as the product of a coarse and a fine entry of two short tables.
class RootPowers {
 public:
  RootPowers(std::int64_t order, bool forward)
      : fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(order))) / 2) {
    const auto power = [&](std::int64_t exponent) {
      const auto nearest = static_cast<double>(2 * exponent > order ? exponent - order : exponent);
      const double angle = (forward ? -2 : 2) * std::numbers::pi * (nearest / static_cast<double>(order));
      return scalar::Complex<double>{std::cos(angle), std::sin(angle)};
    };
    const std::int64_t step = std::int64_t{1} << fine_bits_;
    for (std::int64_t exponent = 0; exponent < step; ++exponent) fine_.push_back(power(exponent));
    for (std::int64_t exponent = 0; exponent < order; exponent += step) coarse_.push_back(power(exponent));
  }

  /// For an exponent below the order.
  template <class T>
  scalar::Complex<T> at(std::int64_t exponent) const {
    const auto power = plain_product(coarse_[exponent >> fine_bits_], fine_[exponent & (fine_.size() - 1)]);
    return {static_cast<T>(power.re), static_cast<T>(power.im)};
  }

 private:
  int fine_bits_;
  std::vector<scalar::Complex<double>> fine_;
  std::vector<scalar::Complex<double>> coarse_;
};

/// The factor of `length` nearest below its square root, if the row is worth folding by it, or else 0.
std::int64_t folding_factor(std::int64_t length) {
  if (length < shortest_folded_row) return 0;
  for (auto factor = static_cast<std::int64_t>(std::sqrt(length)); factor >= twiddle_run; --factor) {
    if (length % factor == 0) return factor;
  }
  return 0;
}

/// The four-step method on one row, seen as a matrix of `height` rows. Each column is transformed, multiplied
/// by twiddle factors and written as a row of the output, whose columns are then transformed.
template <class T>
void transform_folded(bool forward, const scalar::Complex<T>* input, scalar::Complex<T>* output,
                      std::int64_t length, std::int64_t height) {
  using Value = scalar::Complex<T>;
  const RootPowers roots(length, forward);
  transform_strips<T>(forward, input, {1, height, length / height}, [&](const ColumnStrip<T>& strip) {
    for (std::int64_t i = 0; i < strip.count; ++i) {
      const std::int64_t column = strip.first + i;
      const Value* from = strip.lines + i * strip.pitch;
      Value* to = output + column * height;
      Value steps[twiddle_run];
      for (std::int64_t k = 0; k < twiddle_run; ++k) steps[k] = roots.at<T>(column * k);
      for (std::int64_t start = 0; start < height; start += twiddle_run) {
        const Value base = roots.at<T>(column * start);
        for (std::int64_t k = 0; k < std::min(twiddle_run, height - start); ++k) {
          to[start + k] = plain_product(from[start + k], plain_product(base, steps[k]));
        }
      }
    }
  });
  transform_columns(forward, output, {1, length / height, height});
}

/// A real signal of 2 · `half` points is transformed as `half` complex ones. This turns their spectrum into
/// the signal's `half` + 1 terms, or going backward those terms into their spectrum, in place.
template <class T>
void convert_real_spectrum(bool forward, scalar::Complex<T>* terms, std::int64_t half) {
  using Value = scalar::Complex<T>;
  if (forward) {
    terms[half] = terms[0];
  } else {
    terms[0].im = terms[half].im = 0;
  }
  const RootPowers roots(2 * half, forward);
  const T scale = forward ? 0.5 : 1;
  const T turn = forward ? -scale : scale;
  share_line_groups(half / 2 + 1, 2, nullptr, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      const Value own = terms[k];
      const Value mirror = scalar::conj(terms[half - k]);
      const Value even = {scale * (own.re + mirror.re), scale * (own.im + mirror.im)};
      const Value odd =
          plain_product(roots.at<T>(k), {turn * (mirror.im - own.im), turn * (own.re - mirror.re)});
      terms[k] = scalar::add(even, odd);
      terms[half - k] = {even.re - odd.re, odd.im - even.im};
    }
  });
}

template <class T>
void fold_each_row(const backend::Transform& call, std::int64_t length, std::int64_t height) {
  const bool from_real = call.kind == backend::Transform::Kind::from_real;
  const bool to_real = call.kind == backend::Transform::Kind::to_real;
  auto* input = static_cast<scalar::Complex<T>*>(call.input);
  auto* output = static_cast<scalar::Complex<T>*>(call.output);
  for (std::int64_t row = 0; row < call.count * element_count(drop_last(call.lengths, 1)); ++row) {
    if (to_real) convert_real_spectrum(false, input, length);
    transform_folded(is_forward(call), input, output, length, height);
    if (from_real) convert_real_spectrum(true, output, length);
    input += length + (to_real ? 1 : 0);
    output += length + (from_real ? 1 : 0);
  }
}

}  // namespace

bool transform_folded_rows(const backend::Transform& call) {
  if (call.is_real() && call.lengths.back() % 2 != 0) return false;
  const std::int64_t length = call.lengths.back() / (call.is_real() ? 2 : 1);
  const std::int64_t height = folding_factor(length);
  if (height == 0) return false;
  (call.precision == DType::float32 ? fold_each_row<float> : fold_each_row<double>)(call, length, height);
  return true;
}

}  // namespace ambidex::cpu
