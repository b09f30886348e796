// A fraction may drift through the middle half of its type's exponents, so most factors cost one
// multiplication and a test of bits. When one fraction leaves that band, its whole block is rescaled.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/products.cpp"
#include "cpu/fused/simd/products.hpp"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "base/scalar/totals.hpp"
#include "cpu/fused/simd/fold-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using scalar::bit_cast;
using scalar::Wide;

template <scalar::Float T>
struct Scaled {
  using Exponent = hwy::MakeSigned<T>;
  using Bits = hwy::MakeUnsigned<T>;
  static constexpr int fraction_bits = scalar::Format<T>::fraction_bits;
  static constexpr Exponent bias = scalar::Format<T>::bias;
  static constexpr Bits exponent_mask = Bits{2 * bias + 1} << fraction_bits;
  static constexpr std::size_t block = partial_bytes / sizeof(T);
  static_assert(ProductLanes::padding % block == 0);

  // These steps choose with masks. Given conditions, compilers make branches that they cannot vectorise.
  static HWY_INLINE Bits mask_if(bool condition) { return -static_cast<Bits>(condition); }
  static HWY_INLINE Exponent field_of(T x) { return (bit_cast<Bits>(x) & exponent_mask) >> fraction_bits; }
  static HWY_INLINE T with_field(Bits field) { return bit_cast<T>(field << fraction_bits); }
  static HWY_INLINE Bits mask_if_normal(T x) {
    return mask_if((field_of(x) > 0) & (field_of(x) <= 2 * bias));
  }

  /// Moves the exponent of `x`, which is not subnormal, into `exponent`. Zero, Inf and NaN stay as they are.
  static HWY_INLINE T split_normal(T x, Exponent& exponent) {
    const Bits shift = (field_of(x) - bias) & mask_if_normal(x);
    exponent += static_cast<Exponent>(shift);
    return bit_cast<T>(bit_cast<Bits>(x) - (shift << fraction_bits));
  }

  static HWY_INLINE T split(T x, Exponent& exponent) {
    const Bits lift = 64 & mask_if(field_of(x) == 0);
    exponent -= static_cast<Exponent>(lift);
    return split_normal(x * with_field(bias + lift), exponent);
  }

  /// The nearest T, for a fraction from `split`. What vanishes is multiplied by 0, since underflow is slow.
  static HWY_INLINE T joined(T fraction, Exponent exponent) {
    constexpr Exponent least = -bias - fraction_bits - 1;
    const Bits fields = std::min(std::max(exponent, least), bias + 1) + 2 * bias;
    const Bits first = fields / 2;
    return fraction * with_field(first) * with_field((fields - first) & mask_if(exponent >= least));
  }

  static HWY_INLINE Wide widened(T fraction, long long exponent) {
    return {fraction, scalar::isfinite(fraction) ? exponent : 0};
  }

  template <std::size_t Width>
  static HWY_NOINLINE void multiply_rescaled(T* HWY_RESTRICT fractions, Exponent* HWY_RESTRICT exponents,
                                             const T* HWY_RESTRICT factors) {
#pragma GCC unroll 1
    for (std::size_t i = 0; i < Width; ++i)
      fractions[i] = split(fractions[i], exponents[i]) * split(factors[i], exponents[i]);
  }

  /// Whether all products that lie outside the band are NaN, or have a factor of zero.
  template <std::size_t Width>
  static HWY_INLINE bool needs_no_rescaling(const T* fractions, const T* factors) {
    constexpr hn::CappedTag<T, Width> tag;
    const auto zero = hn::Zero(tag);
    auto strays = hn::FirstN(tag, 0);
    for (std::size_t i = 0; i < Width; i += hn::MaxLanes(tag)) {
      const auto a = hn::LoadU(tag, fractions + i);
      const auto b = hn::LoadU(tag, factors + i);
      const auto size = hn::Abs(hn::Mul(a, b));
      const auto is_small = hn::Lt(size, hn::Set(tag, with_field((bias + 1) / 2)));
      const auto is_large = hn::Gt(size, hn::Set(tag, with_field((bias + 1) / 2 * 3)));
      strays = hn::Or(hn::Or(strays, is_large), hn::And(is_small, hn::And(hn::Ne(a, zero), hn::Ne(b, zero))));
    }
    return hn::AllFalse(tag, strays);
  }

  template <std::size_t Width>
  static HWY_INLINE void multiply_block(T* fractions, Exponent* exponents, const T* factors) {
    constexpr hn::CappedTag<T, Width> tag;
    constexpr hn::RebindToUnsigned<decltype(tag)> bits;
    constexpr std::size_t lanes = hn::MaxLanes(tag);
    // Adding a quarter of the exponents' range sets their top bit if, and only if, they are in the band.
    const auto quarter = hn::Set(bits, Bits{(bias + 1) / 2} << fraction_bits);
    const auto top = hn::Set(bits, Bits{bias + 1} << fraction_bits);
    auto in_band = top;
    hn::Vec<decltype(tag)> products[Width / lanes];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Width / lanes; ++i) {
      products[i] = hn::Mul(hn::LoadU(tag, fractions + i * lanes), hn::LoadU(tag, factors + i * lanes));
      in_band = hn::And(in_band, hn::Add(hn::BitCast(bits, products[i]), quarter));
    }
    if (HWY_UNLIKELY(!hn::AllTrue(bits, hn::Eq(in_band, top))) &&
        !needs_no_rescaling<Width>(fractions, factors))
      return multiply_rescaled<Width>(fractions, exponents, factors);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Width / lanes; ++i) hn::StoreU(products[i], tag, fractions + i * lanes);
  }

  /// For fewer than `Width` factors.
  template <std::size_t Width>
  static HWY_INLINE void multiply_rest(T* fractions, Exponent* exponents, const T* factors,
                                       std::size_t count) {
    if (count == 0) return;
    HWY_ALIGN T padded[Width];
    std::fill_n(padded, Width, T(1));
    std::copy_n(factors, count, padded);
    multiply_block<Width>(fractions, exponents, padded);
  }

  /// A block takes so many instructions that the processor does not look far enough ahead by itself.
  template <std::size_t Width>
  static HWY_INLINE void fetch_ahead(const T* factors) {
    constexpr std::size_t distance = 2048;
    for (std::size_t done = 0; done < Width * sizeof(T); done += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(factors) + distance + done);
  }

  template <std::size_t Width>
  static HWY_INLINE Wide product_in_lanes(const T* run, std::size_t length) {
    HWY_ALIGN T fractions[Width];
    HWY_ALIGN Exponent exponents[Width];
    constexpr hn::CappedTag<T, Width> tag;
    constexpr hn::RebindToSigned<decltype(tag)> integers;
    for (std::size_t i = 0; i < Width; i += hn::MaxLanes(tag)) {
      hn::Store(hn::LoadU(tag, run + i), tag, fractions + i);
      hn::Store(hn::Zero(integers), integers, exponents + i);
    }
    std::size_t done = Width;
    for (; done + Width <= length; done += Width) {
      fetch_ahead<Width>(run + done);
      multiply_block<Width>(fractions, exponents, run + done);
    }
    multiply_rest<Width>(fractions, exponents, run + done, length - done);
    Exponent total = 0;
#pragma GCC unroll 1
    for (std::size_t i = 0; i < Width; ++i) {
      Exponent exponent = exponents[i];
      fractions[i] = split(fractions[i], exponent);
      total += exponent;
    }
    return widened(fold_halves<scalar::Product<T>, Width>(fractions), total);
  }

  static HWY_INLINE Wide product_of(const T* run, std::size_t length) {
    // Few lanes are quicker to join at the end.
    if (length >= 8 * block) return product_in_lanes<block>(run, length);
    if (length >= block / 4) return product_in_lanes<block / 4>(run, length);
    Wide product = {run[0], 0};
    for (std::size_t i = 1; i < length; ++i) product = multiply(product, Wide{run[i], 0});
    return product;
  }

  static void fold(void* out, const void* values, std::size_t rows, std::size_t length) {
    for (std::size_t row = 0; row < rows; ++row)
      static_cast<Wide*>(out)[row] = product_of(static_cast<const T*>(values) + row * length, length);
  }

  static void start(ProductLanes lanes, std::size_t count) {
    const std::size_t padded = (count + block - 1) / block * block;
    for (std::size_t i = 0; i < padded; ++i) static_cast<T*>(lanes.fractions)[i] = 1;
    std::fill_n(static_cast<Exponent*>(lanes.exponents), padded, 0);
  }

  static void absorb(ProductLanes lanes, const void* values, std::size_t count) {
    auto* fractions = static_cast<T*>(lanes.fractions);
    auto* exponents = static_cast<Exponent*>(lanes.exponents);
    const auto* factors = static_cast<const T*>(values);
    std::size_t done = 0;
    for (; done + block <= count; done += block) {
      fetch_ahead<block>(factors + done);
      multiply_block<block>(fractions + done, exponents + done, factors + done);
    }
    multiply_rest<block>(fractions + done, exponents + done, factors + done, count - done);
  }

  static void finish(Wide* totals, ProductLanes lanes, std::size_t rows, std::size_t width) {
    auto* fractions = static_cast<T*>(lanes.fractions);
    auto* exponents = static_cast<Exponent*>(lanes.exponents);
    for (; rows > 1; rows -= rows / 2) {
      const std::size_t upper = (rows - rows / 2) * width;
      const std::size_t count = rows / 2 * width;
      for (std::size_t i = 0; i < count; ++i) exponents[i] += exponents[upper + i];
      absorb(lanes, fractions + upper, count);
    }
    for (std::size_t i = 0; i < width; ++i) totals[i] = widened(fractions[i], exponents[i]);
  }

  static void scan(void* out, ProductLanes lanes, const void* values, std::size_t rows, std::size_t width,
                   std::size_t pitch) {
    auto* fractions = static_cast<T*>(lanes.fractions);
    auto* exponents = static_cast<Exponent*>(lanes.exponents);
    for (std::size_t row = 0; row < rows; ++row) {
      const T* factors = static_cast<const T*>(values) + row * pitch;
      T* results = static_cast<T*>(out) + row * pitch;
      AMBIDEX_INDEPENDENT_ITERATIONS
      for (std::size_t i = 0; i < width; ++i) {
        Exponent exponent = exponents[i];
        const T product = fractions[i] * split(factors[i], exponent);
        const T fraction = split_normal(product, exponent);
        exponent &= static_cast<Exponent>(mask_if_normal(product));
        fractions[i] = fraction;
        exponents[i] = exponent;
        results[i] = joined(fraction, exponent);
      }
    }
  }

  static constexpr ScaledProducts kernels = {fold, start, absorb, finish, scan};
};

const ScaledProducts* kernels_of(DType dtype) {
  if (dtype == DType::float32) return &Scaled<float>::kernels;
  return dtype == DType::float64 ? &Scaled<double>::kernels : nullptr;
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const ambidex::cpu::ScaledProducts* ambidex::cpu::scaled_products(DType dtype) {
  const Simd simd = active_simd();
  return AMBIDEX_FOR_TARGET(simd, kernels_of)(dtype);
}
#endif
