// The kernel that runs a chain of links.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/chain.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One jump to a link's code then serves this many vectors, which half of AVX2's registers hold.
constexpr std::size_t most_vectors = 8;

// As scalar::minimum and scalar::maximum: NaN wins, and of two zeros the second does.
template <class Vector>
HWY_INLINE Vector lesser(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::IsNaN(a), a < b), a, b);
}
template <class Vector>
HWY_INLINE Vector greater(Vector a, Vector b) {
  return hn::IfThenElse(hn::Or(hn::IsNaN(a), a > b), a, b);
}

#define AMBIDEX_EACH_VECTOR(statement)                                         \
  _Pragma("GCC unroll 8") for (std::size_t i = 0; i < Vectors; ++i) statement; \
  break

/// Runs the links over `Vectors` vectors from element `first` of a row. The last starts `last_start` elements
/// after the first, so it may overlap its neighbour. That is harmless, since each link reads or writes all of
/// them before the next.
template <std::size_t Vectors, class Tag>
HWY_INLINE void run_stretch(Tag tag, std::span<const Link> links, std::size_t first, std::size_t last_start) {
  using enum Link::Action;
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  static_assert(Vectors * lanes * sizeof(hn::TFromD<Tag>) <= chain_stretch);
  std::size_t at[Vectors];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Vectors; ++i) at[i] = i + 1 < Vectors ? i * lanes : last_start;
  hn::Vec<Tag> x[Vectors] = {};
  for (const Link& link : links) {
    auto* y = static_cast<hn::TFromD<Tag>*>(link.operand) + (link.is_constant ? 0 : first);
    switch (link.action) {
      case load: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + at[i]));
      case store: AMBIDEX_EACH_VECTOR(hn::StoreU(x[i], tag, y + at[i]));
      case add: AMBIDEX_EACH_VECTOR(x[i] = x[i] + hn::LoadU(tag, y + at[i]));
      case subtract: AMBIDEX_EACH_VECTOR(x[i] = x[i] - hn::LoadU(tag, y + at[i]));
      case subtract_from: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + at[i]) - x[i]);
      case multiply: AMBIDEX_EACH_VECTOR(x[i] = x[i] * hn::LoadU(tag, y + at[i]));
      case divide: AMBIDEX_EACH_VECTOR(x[i] = x[i] / hn::LoadU(tag, y + at[i]));
      case divide_into: AMBIDEX_EACH_VECTOR(x[i] = hn::LoadU(tag, y + at[i]) / x[i]);
      case minimum: AMBIDEX_EACH_VECTOR(x[i] = lesser(x[i], hn::LoadU(tag, y + at[i])));
      case minimum_second: AMBIDEX_EACH_VECTOR(x[i] = lesser(hn::LoadU(tag, y + at[i]), x[i]));
      case maximum: AMBIDEX_EACH_VECTOR(x[i] = greater(x[i], hn::LoadU(tag, y + at[i])));
      case maximum_second: AMBIDEX_EACH_VECTOR(x[i] = greater(hn::LoadU(tag, y + at[i]), x[i]));
      case square: AMBIDEX_EACH_VECTOR(x[i] = x[i] * x[i]);
      case negative: AMBIDEX_EACH_VECTOR(x[i] = hn::Neg(x[i]));
      case abs: AMBIDEX_EACH_VECTOR(x[i] = hn::Abs(x[i]));
      case sqrt: AMBIDEX_EACH_VECTOR(x[i] = hn::Sqrt(x[i]));
      default: __builtin_unreachable();
    }
  }
}

#undef AMBIDEX_EACH_VECTOR

/// Runs the `count` elements from `first`, which fill at least one vector and at most `Vectors`.
template <std::size_t Vectors, class Tag>
HWY_INLINE void run_end_of_row(Tag tag, std::span<const Link> links, std::size_t first, std::size_t count) {
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  if constexpr (Vectors > 2) {
    if (count <= (Vectors - 1) * lanes) return run_end_of_row<Vectors - 1>(tag, links, first, count);
  }
  run_stretch<Vectors>(tag, links, first, count - lanes);
}

template <class T>
HWY_INLINE void run_row(std::span<const Link> links, std::size_t count) {
  const hn::ScalableTag<T> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  constexpr std::size_t whole = most_vectors * lanes;
  if (count < lanes) {
    for (std::size_t i = 0; i < count; ++i) run_stretch<1>(hn::CappedTag<T, 1>(), links, i, 0);
    return;
  }
  // What is left must fill a vector, since none may reach back into an earlier stretch.
  std::size_t done = 0;
  for (; count - done >= whole + lanes; done += whole)
    run_stretch<most_vectors>(tag, links, done, whole - lanes);
  if (count - done > whole)
    run_stretch<most_vectors / 2>(tag, links, std::exchange(done, done + whole / 2), whole / 2 - lanes);
  run_end_of_row<most_vectors>(tag, links, done, count - done);
}

template <class T>
void run_chain(std::span<Link> links, std::size_t rows, std::size_t count) {
  for (std::size_t row = 0; row < rows; ++row) {
    run_row<T>(links, count);
    if (row + 1 == rows) return;
    for (Link& link : links) link.operand = static_cast<T*>(link.operand) + link.pitch;
  }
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
