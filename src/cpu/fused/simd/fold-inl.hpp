// Reduces one run of consecutive elements. A `Rule` has `term` and `combine`, as in base/scalar/totals.hpp.
// This file is read once for each target.
#if defined(AMBIDEX_CPU_SIMD_FOLD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIDEX_CPU_SIMD_FOLD_INL_HPP
#undef AMBIDEX_CPU_SIMD_FOLD_INL_HPP
#else
#define AMBIDEX_CPU_SIMD_FOLD_INL_HPP
#endif

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {

// Four AVX-512 registers of partial results hide the latency of an addition. Every target uses the same
// number, so all of them combine in the same order.
inline constexpr std::size_t partial_bytes = 256;
// The partial results of a run that is too short for those.
inline constexpr std::size_t narrow_lanes = 8;

template <class Rule, class T>
HWY_INLINE void combine_into(T* HWY_RESTRICT partial, const T* HWY_RESTRICT values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) partial[i] = Rule::combine(partial[i], Rule::term(values[i]));
}

template <class Rule, std::size_t Width, class T>
HWY_INLINE T fold_halves(T* partial) {
  if constexpr (Width == 1) {
    return partial[0];
  } else {
    for (std::size_t i = 0; i < Width / 2; ++i)
      partial[i] = Rule::combine(partial[i], partial[i + Width / 2]);
    return fold_halves<Rule, Width / 2>(partial);
  }
}

/// Folds a run of at least `Width` elements.
template <class Rule, std::size_t Width, class T>
HWY_INLINE T fold_in_lanes(const T* values, std::size_t length) {
  T partial[Width];
  for (std::size_t i = 0; i < Width; ++i) partial[i] = Rule::term(values[i]);
  std::size_t done = Width;
  for (; done + Width <= length; done += Width) combine_into<Rule>(partial, values + done, Width);
  combine_into<Rule>(partial, values + done, length % Width);
  return fold_halves<Rule, Width>(partial);
}

template <class Rule, class T>
HWY_INLINE T fold_run(const T* run, std::size_t length) {
  constexpr std::size_t wide = partial_bytes / sizeof(T);
  if (length >= 2 * wide) return fold_in_lanes<Rule, wide>(run, length);
  if (length >= narrow_lanes) return fold_in_lanes<Rule, narrow_lanes>(run, length);
  T total = Rule::term(run[0]);
  for (std::size_t i = 1; i < length; ++i) total = Rule::combine(total, Rule::term(run[i]));
  return total;
}

}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
