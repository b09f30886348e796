// Choosing pivots within a warp.
#pragma once

#include "base/scalar/elimination.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {

/// Orders candidates by the leading 32 bits of their size. It is never 0, and is 1 for zero alone.
template <class T>
__device__ unsigned pivot_key(T value) {
  const auto size = scalar::pivot_size(value);
  if constexpr (sizeof size == 4) {
    return (__float_as_uint(size) & 0x7fffffffU) + 1;
  } else {
    return ((__double2hiint(size) & 0x7fffffffU) | (__double2loint(size) != 0 ? 1U : 0U)) + 1;
  }
}

/// The same value, but one that stays in a register. The compiler would rather read a thread's number, or the
/// base of shared memory, again at each use, and that takes as long as a dozen additions.
__device__ inline unsigned kept(unsigned value) { return __shfl_xor_sync(whole_warp, value, 0); }

/// The largest key in each group of `Width` lanes.
template <int Width = warp_size>
__device__ unsigned largest_in_warp(unsigned key) {
#if __CUDA_ARCH__ >= 800
  constexpr int shuffled = Width == warp_size ? 1 : Width;
  if constexpr (Width == warp_size) key = __reduce_max_sync(whole_warp, key);
#else
  constexpr int shuffled = Width;
#endif
#pragma unroll
  for (int bit = 1; bit < shuffled; bit *= 2) key = max(key, from_partner(key, bit));
  return key;
}

/// The first lane with the largest key, counted within each group of `Width` lanes.
template <int Width = warp_size>
__device__ int best_lane(unsigned key) {
  const unsigned winners = __ballot_sync(whole_warp, key == largest_in_warp<Width>(key));
  return __ffs(winners >> (threadIdx.x % warp_size / Width * Width)) - 1;
}

}  // namespace ambidex::cuda
