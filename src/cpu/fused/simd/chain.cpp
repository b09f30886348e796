// The kernel that runs a chain of links.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/chain.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One jump to a link's code then serves this many vectors, which half of AVX2's registers hold.
constexpr std::size_t most_vectors = 8;

#define AMBIDEX_EACH_VECTOR(statement)                                         \
  _Pragma("GCC unroll 8") for (std::size_t i = 0; i < Vectors; ++i) statement; \
  break

/// Runs the links over stretches of `Vectors` vectors from element `done` on, and returns how far it came.
template <std::size_t Vectors, class Tag>
HWY_INLINE std::size_t run_stretches(Tag tag, std::span<const Link> links, std::size_t done,
                                     std::size_t count) {
  using enum Link::Action;
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  static_assert(Vectors * lanes * sizeof(hn::TFromD<Tag>) <= chain_stretch);
  for (; done + Vectors * lanes <= count; done += Vectors * lanes) {
    hn::Vec<Tag> x[Vectors] = {};
    for (const Link& link : links) {
      auto* y = static_cast<hn::TFromD<Tag>*>(link.operand) + (link.is_constant ? 0 : done);
      switch (link.action) {
        case load: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + i * lanes));
        case store: AMBIDEX_EACH_VECTOR(hn::StoreU(x[i], tag, y + i * lanes));
        case add: AMBIDEX_EACH_VECTOR(x[i] = x[i] + hn::LoadU(tag, y + i * lanes));
        case subtract: AMBIDEX_EACH_VECTOR(x[i] = x[i] - hn::LoadU(tag, y + i * lanes));
        case subtract_from: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + i * lanes) - x[i]);
        case multiply: AMBIDEX_EACH_VECTOR(x[i] = x[i] * hn::LoadU(tag, y + i * lanes));
        case divide: AMBIDEX_EACH_VECTOR(x[i] = x[i] / hn::LoadU(tag, y + i * lanes));
        case divide_into: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + i * lanes) / x[i]);
        case square: AMBIDEX_EACH_VECTOR(x[i] = x[i] * x[i]);
        case negative: AMBIDEX_EACH_VECTOR(x[i] = hn::Neg(x[i]));
        case abs: AMBIDEX_EACH_VECTOR(x[i] = hn::Abs(x[i]));
        case sqrt: AMBIDEX_EACH_VECTOR(x[i] = hn::Sqrt(x[i]));
        default: __builtin_unreachable();
      }
    }
  }
  return done;
}

#undef AMBIDEX_EACH_VECTOR

template <class T>
void run_chain(std::span<const Link> links, std::size_t count) {
  const hn::ScalableTag<T> vector;
  std::size_t done = run_stretches<most_vectors>(vector, links, 0, count);
  done = run_stretches<3>(vector, links, done, count);
  done = run_stretches<1>(vector, links, done, count);
  if constexpr (hn::MaxLanes(vector) > 4) done = run_stretches<1>(hn::CappedTag<T, 4>(), links, done, count);
  run_stretches<1>(hn::CappedTag<T, 1>(), links, done, count);
}

/// Without vectors, the loops of single operations are quicker.
void fill(Kernels& table) {
  if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
    table.chain[static_cast<std::size_t>(DType::float32)] = run_chain<float>;
    table.chain[static_cast<std::size_t>(DType::float64)] = run_chain<double>;
  }
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_chain_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
