// Draws from each distribution, as functions of random words. Users rely on a seed's values, so no result
// here may ever change by a bit.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/philox.hpp"
#include "base/scalar/repeatable.hpp"
#endif

// A generated kernel holds several copies of its program, and these functions are too long to repeat.
#ifdef __CUDACC_RTC__
#define AMBIDEX_SAMPLER __device__ __noinline__
#else
#define AMBIDEX_SAMPLER AMBIDEX_SCALAR
#endif

namespace ambidex::scalar {

/// The top 32 bits of `word` as a fraction, plus `rest` · 2^-places, rounded once. Writing bits under a fixed
/// exponent is quicker than a conversion, which AVX2 lacks for 64-bit integers.
template <int Places>
AMBIDEX_SCALAR double fraction_of(Word64 word, Word64 rest) {
  const double high_lead = power_of_two<double>(20);
  const double low_lead = power_of_two<double>(52 - Places);
  const auto high = bit_cast<double>(bit_cast<Word64>(high_lead) | word >> 32);
  const auto low = bit_cast<double>(bit_cast<Word64>(low_lead) | rest);
  return (high - (high_lead + low_lead)) + low;
}

/// The top 24 or 53 bits as a fraction, from 0 to below 1.
template <Integer Word>
AMBIDEX_SCALAR auto uniform_variate(Word word) {
  if constexpr (sizeof(Word) == 4) {
    return static_cast<float>(static_cast<int>(word >> 8)) * 0x1p-24F;
  } else {
    return fraction_of<53>(word, (word & 0xFFFFFFFF) >> 11);
  }
}

/// Every bit as a fraction, plus half a step: above 0 and at most 1, and as fine near 0 as the word allows.
template <Integer Word>
AMBIDEX_SCALAR auto positive_fraction(Word word) {
  if constexpr (sizeof(Word) == 4) {
    return fma(static_cast<float>(word), 0x1p-32F, 0x1p-33F);
  } else {
    return fraction_of<65>(word, (word & 0xFFFFFFFF) << 1 | 1);
  }
}

template <Integer Word>
AMBIDEX_SCALAR auto exponential_variate(Word word) {
  return 0 - repeatable::log(positive_fraction(word));
}

/// Box and Muller's method. In single precision the angle's spare bits lengthen the tails.
template <Integer Word>
AMBIDEX_SCALAR auto normal_variate(Word radius, Word angle) {
  using T = decltype(uniform_variate(angle));
  T fraction = 0;
  if constexpr (sizeof(Word) == 4) {
    const auto spare = static_cast<float>(static_cast<int>((angle & 0xFF) << 1 | 1));
    fraction = fma(static_cast<float>(radius), 0x1p-32F, spare * 0x1p-41F);
  } else {
    fraction = positive_fraction(radius);
  }
  const T half_step = power_of_two<T>(-Format<T>::fraction_bits - 1);
  const T quarter_turns = fma(uniform_variate(angle), T(2), half_step - 1);
  return sqrt(-2 * repeatable::log(fraction)) * repeatable::sine_of_quarter_turns(quarter_turns);
}

AMBIDEX_SCALAR Word64 high_product(Word64 a, Word64 b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<Word64>(static_cast<unsigned __int128>(a) * b >> 64);
#endif
}

/// The 128-bit fraction of the two words times `count`, rounded down, so no value is favoured by more than
/// one part in 2^64. A count of 0 stands for 2^64.
template <Integer Word>
AMBIDEX_SCALAR Word integer_variate(Word high, Word low, Word count) {
  const Word64 middle = high * count;
  const bool carry = middle + high_product(low, count) < middle;
  return count == 0 ? high : high_product(high, count) + (carry ? 1 : 0);
}

// The samplers below take one uniform draw. Those that may reject use it as the key of a stream of their own.
// They give NaN for parameters outside their range.

/// The largest mean or number of trials. Counts near it are still whole numbers in double precision.
inline constexpr double largest_count = 0x1p52;
/// From this mean on, Hörmann's transformed rejection (1993) is valid, and quicker than inversion.
inline constexpr double least_rejecting_mean = 10;

inline constexpr Word64 attempts_stream = ~Word64{0};

struct Attempts {
  double seed;
  Word64 used = 0;

  AMBIDEX_SCALAR PhiloxBlock next() { return philox({used++, attempts_stream}, bit_cast<Word64>(seed)); }
};

/// One attempt of Marsaglia and Tsang's method (2000), from two blocks. It is negative if it was rejected. A
/// shape below 1 is drawn one higher. It has no branches, so that the CPU can make many at once.
AMBIDEX_SCALAR double gamma_attempt(PhiloxBlock first, PhiloxBlock second, double shape) {
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double x = normal_variate(first.low, first.high);
  const double y = x / (3 * sqrt(d));
  // log(v) + 1 - v for v = (1 + y)³, in a form that keeps its digits when y is small.
  const double bound = x * x / 2 + d * (3 * (repeatable::log1p(y) - y) - y * y * (3 + y));
  const double draw = d * ((1 + y) * (1 + y) * (1 + y));
  const double possible = y > -1 ? draw : -1;
  return -exponential_variate(second.low) < bound ? possible : -1;
}

/// What turns the draw of an attempt into one for a shape below 1.
AMBIDEX_SCALAR double small_gamma_factor(PhiloxBlock second, double shape) {
  return repeatable::exp(-exponential_variate(second.high) / shape);
}

template <Float T>
AMBIDEX_SAMPLER T gamma_variate(T uniform, T shape) {
  if (!(shape > 0 && isfinite(shape))) return shape == 0 ? 0 : not_a_number<T>();
  for (Attempts attempts = {uniform};;) {
    const PhiloxBlock first = attempts.next();
    const PhiloxBlock second = attempts.next();
    const T draw = gamma_attempt(first, second, shape);
    if (draw >= 0) return shape < 1 ? draw * small_gamma_factor(second, shape) : draw;
  }
}

/// exp(exponent) / √divisor. In this form, a product of probabilities takes one logarithm to compare.
struct Probability {
  double exponent;
  double divisor;

  AMBIDEX_SCALAR Probability operator*(Probability other) const {
    return {exponent + other.exponent, divisor * other.divisor};
  }
  AMBIDEX_SCALAR Probability inverse() const { return {-exponent, 1 / divisor}; }
  AMBIDEX_SCALAR bool reaches(double height) const {
    return repeatable::log(height * height * divisor) <= 2 * exponent;
  }
};

/// The large terms of its exponent cancel before they are rounded.
AMBIDEX_SAMPLER Probability poisson_probability(double count, double mean) {
  constexpr double least_for_stirling = 16;
  if (count < least_for_stirling) {
    double factorial = 1;
    for (int i = 2; i <= count; ++i) factorial *= i;
    return {count * repeatable::log(mean) - mean, factorial * factorial};
  }
  const double reciprocal = 1 / count;
  const double r = reciprocal * reciprocal;
  const double correction = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680)))) * reciprocal;
  const double excess = count - mean;
  return {excess - count * repeatable::log1p(excess / mean) - correction, 2 * repeatable::pi * count};
}

/// Inversion: the count at which the probabilities, from that of 0 on, add up to more than `uniform`. Each is
/// the one before times (`rise` / count - `fall`).
AMBIDEX_SCALAR double count_by_inversion(double uniform, double probability, double rise, double fall) {
  double count = 0;
  // Rounding could leave the total short of the draw, so the search ends where the rest no longer counts.
  while (uniform >= probability && probability > 0x1p-60) {
    uniform -= probability;
    count += 1;
    probability *= rise / count - fall;
  }
  return count;
}

/// A candidate of transformed rejection, under the hat with parameters `a` and `b`.
struct Candidate {
  double count;
  double height;      ///< Uniform, above 0.
  double hat_height;  ///< The same point, on the scale of the probabilities but for a constant.
  bool is_central;    ///< Whether the squeeze covers it.

  AMBIDEX_SCALAR Candidate(PhiloxBlock words, double a, double b, double centre) {
    const double u = uniform_variate(words.low) + (0x1p-54 - 0.5);
    const double margin = 0.5 - abs(u);
    const double whole = floor(centre);
    count = whole + floor((2 * a / margin + b) * u + (centre - whole));
    height = positive_fraction(words.high);
    hat_height = height / (a / (margin * margin) + b);
    is_central = margin >= 0.07;
  }
};

template <Float T>
AMBIDEX_SAMPLER T poisson_variate(T uniform, T mean) {
  if (!(mean >= 0 && mean <= largest_count)) return not_a_number<T>();
  if (mean < least_rejecting_mean) return count_by_inversion(uniform, repeatable::exp(-mean), mean, 0);
  const T b = 0.931 + 2.53 * sqrt(mean);
  const T a = -0.059 + 0.02483 * b;
  for (Attempts attempts = {uniform};;) {
    const Candidate next(attempts.next(), a, b, mean + 0.43);
    if (next.count < 0) continue;
    if (next.is_central && next.height <= 0.9277 - 3.6224 / (b - 2)) return next.count;
    const T hat = next.hat_height * (1.1239 + 1.1328 / (b - 3.4));
    if (poisson_probability(next.count, mean).reaches(hat)) return next.count;
  }
}

/// For a chance of at most a half.
AMBIDEX_SCALAR double rarer_outcomes(double uniform, double trials, double chance) {
  const double mean = trials * chance;
  if (mean < least_rejecting_mean) {
    const double odds = chance / (1 - chance);
    const double none = repeatable::exp(trials * repeatable::log1p(-chance));
    return minimum(count_by_inversion(uniform, none, (trials + 1) * odds, odds), trials);
  }
  const double spread = sqrt(mean * (1 - chance));
  const double b = 1.15 + 2.53 * spread;
  const double a = -0.0873 + 0.0248 * b + 0.01 * chance;
  // But for a constant, a binomial probability is the product of the Poisson ones of its two counts.
  const auto probability = [&](double count) {
    return poisson_probability(count, mean) * poisson_probability(trials - count, trials - mean);
  };
  Probability per_mode = {};  // Found when first needed, which for most draws is never.
  for (Attempts attempts = {uniform};;) {
    const Candidate next(attempts.next(), a, b, mean + 0.5);
    if (next.count < 0 || next.count > trials) continue;
    if (next.is_central && next.height <= 0.92 - 4.2 / b) return next.count;
    if (per_mode.divisor == 0) per_mode = probability(floor((trials + 1) * chance)).inverse();
    if ((probability(next.count) * per_mode).reaches(next.hat_height * (2.83 + 5.1 / b) * spread))
      return next.count;
  }
}

template <Float T>
AMBIDEX_SAMPLER T binomial_variate(T uniform, T trials, T chance) {
  if (!(trials >= 0 && trials <= largest_count && chance >= 0 && chance <= 1)) return not_a_number<T>();
  const T rarer = rarer_outcomes(uniform, trials, chance <= 0.5 ? chance : 1 - chance);
  return chance <= 0.5 ? rarer : trials - rarer;
}

}  // namespace ambidex::scalar

#undef AMBIDEX_SAMPLER
