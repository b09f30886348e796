// The inner loop of direct convolution.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/signal/filter_simd.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Enough independent sums to hide the latency of a multiply-add.
constexpr std::size_t filter_sums = 8;
// Terms are added in runs of this many, so that rounding errors grow slowly with the size of the filter.
constexpr std::size_t taps_per_run = 256;

template <class T>
void filter(void* out, const void* in, const Taps& taps, std::size_t count) {
  const hn::ScalableTag<T> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  static_assert(filter_stretch % (filter_sums * lanes * sizeof(T)) == 0);
  const auto* weights = static_cast<const T*>(taps.weights);
  for (std::size_t first = 0; first < taps.count; first += taps_per_run) {
    const std::size_t last = std::min(taps.count, first + taps_per_run);
    for (std::size_t done = 0; done < count; done += filter_sums * lanes) {
      hn::Vec<decltype(tag)> sums[filter_sums];
      for (auto& sum : sums) sum = hn::Zero(tag);
      for (std::size_t tap = first; tap < last; ++tap) {
        const auto weight = hn::Set(tag, weights[tap]);
        const T* values = static_cast<const T*>(in) + done + taps.offsets[tap];
        for (std::size_t i = 0; i < filter_sums; ++i) {
          sums[i] = hn::MulAdd(weight, hn::LoadU(tag, values + i * lanes), sums[i]);
        }
      }
      for (std::size_t i = 0; i < filter_sums; ++i) {
        T* totals = static_cast<T*>(out) + done + i * lanes;
        hn::StoreU(first == 0 ? sums[i] : hn::Add(hn::LoadU(tag, totals), sums[i]), tag, totals);
      }
    }
  }
}

void fill(Kernels& table) {
  table.filter[static_cast<std::size_t>(DType::float32)] = filter<float>;
  table.filter[static_cast<std::size_t>(DType::float64)] = filter<double>;
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_filter_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
