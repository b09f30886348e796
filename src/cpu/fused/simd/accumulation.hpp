// The steps of one reduction of one type, for work that comes a tile at a time.
#pragma once

#include <array>

#include "cpu/fused/simd/kernels.hpp"

namespace ambidex::cpu {

struct Accumulation {
  std::size_t total_bytes = 0;
  std::array<std::byte, 32> identity = {};
  FoldKernel fold = nullptr;  ///< From runs of elements to totals.
  Kernel start = nullptr;     ///< Makes each element of `a` a total. Null if a copy does that.
  Kernel absorb = nullptr;    ///< Adds the elements `b` to the totals `a`, which are also `out`.
  Kernel merge = nullptr;     ///< Combines the totals `a` and `b`.
  /// Turns `count` totals of `terms` elements each into results, perhaps in place. Null if they are the same.
  void (*finish)(void* results, const void* totals, std::size_t count, double terms) = nullptr;

  /// For real sums of squares: `fold` and `absorb`, along with those of the plain sum of the same elements.
  /// They do so much within the cache that they also fetch as many bytes from `ahead` as they read.
  void (*fold_with_sum)(void* totals, void* sums, const void* values, std::size_t rows, std::size_t length,
                        const char* ahead) = nullptr;
  void (*absorb_with_sum)(void* totals, void* sums, const void* values, std::size_t count,
                          const char* ahead) = nullptr;

  /// The same reduction in a type of unlimited range, if this one's is limited.
  const Accumulation* wide = nullptr;
  /// The flags of <cfenv> that mean that this one's range may not have been enough.
  int range_flags = 0;
  /// Whether any of `count` results shows the harm. Null if harm need not show, as in a product.
  bool (*is_harmed)(const void* results, std::size_t count, int raised_flags) = nullptr;
};

}  // namespace ambidex::cpu
