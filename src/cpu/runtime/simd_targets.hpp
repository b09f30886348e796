// Selects among the copies of a function that Highway's foreach_target.h compiled.
#pragma once

#include <hwy/targets.h>

#include "base/settings.hpp"

#if HWY_TARGETS & HWY_AVX3
#define AMBIDEX_AVX512_COPY(function) &N_AVX3::function
#else
#define AMBIDEX_AVX512_COPY(function) &HWY_STATIC_DISPATCH(function)
#endif

#if HWY_TARGETS & HWY_AVX2
#define AMBIDEX_AVX2_COPY(function) &N_AVX2::function
#else
#define AMBIDEX_AVX2_COPY(function) &HWY_STATIC_DISPATCH(function)
#endif

/// A pointer to the copy of `function` for the target `simd`.
#define AMBIDEX_FOR_TARGET(simd, function)                           \
  ((simd) == ::ambidex::Simd::avx512 ? AMBIDEX_AVX512_COPY(function) \
   : (simd) == ::ambidex::Simd::avx2 ? AMBIDEX_AVX2_COPY(function)   \
                                     : &HWY_STATIC_DISPATCH(function))

/// Tells the vectoriser that an output which coincides with an input does no harm.
#ifdef __clang__
#define AMBIDEX_INDEPENDENT_ITERATIONS
#else
#define AMBIDEX_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif
