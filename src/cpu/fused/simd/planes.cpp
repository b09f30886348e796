// Kernels that copy along two strided axes: runs, repeats of one value, and transposes.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/planes.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cstring>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void copy_singly(T* to, const T* from, CopyLoop outer, CopyLoop inner) {
  for (std::int64_t i = 0; i < outer.count; ++i, to += outer.to_step, from += outer.from_step) {
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < inner.count; ++j) to[j * inner.to_step] = from[j * inner.from_step];
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

/// The side of the squares that are transposed in registers, whose rows have 16 bytes.
template <class T>
constexpr std::int64_t square_side = 16 / sizeof(T);

/// Each perfect shuffle of the rows moves one bit of an element's row number into its column number.
template <class T>
HWY_INLINE void transpose_square(T* to, std::int64_t to_step, const T* from, std::int64_t from_step) {
  constexpr std::int64_t side = square_side<T>;
  const hn::Full128<T> tag;
  hn::Vec128<T> rows[side];
  for (std::int64_t i = 0; i < side; ++i) rows[i] = hn::LoadU(tag, from + i * from_step);
#pragma GCC unroll 4
  for (std::int64_t done = 1; done < side; done *= 2) {
    hn::Vec128<T> mixed[side];
    for (std::int64_t i = 0; i < side / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + side / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + side / 2]);
    }
    for (std::int64_t i = 0; i < side; ++i) rows[i] = mixed[i];
  }
  for (std::int64_t i = 0; i < side; ++i) hn::StoreU(rows[i], tag, to + i * to_step);
}

/// As for one colour of a red-black grid, or the real parts of complex numbers.
template <class T>
void copy_every_second(T* to, const T* from, CopyLoop outer, std::int64_t count) {
  const hn::ScalableTag<T> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(tag));
  for (std::int64_t i = 0; i < outer.count; ++i, to += outer.to_step, from += outer.from_step) {
    std::int64_t j = 0;
    for (; j + lanes < count; j += lanes)  // The last element has no neighbour to read.
      hn::StoreU(hn::ConcatEven(tag, hn::LoadU(tag, from + 2 * j + lanes), hn::LoadU(tag, from + 2 * j)), tag,
                 to + j);
    for (; j < count; ++j) to[j] = from[2 * j];
  }
}

template <class T>
void copy_reversed(T* __restrict to, const T* __restrict from, CopyLoop outer, std::int64_t count) {
  for (std::int64_t i = 0; i < outer.count; ++i, to += outer.to_step, from += outer.from_step) {
    for (std::int64_t j = 0; j < count; ++j) to[j] = from[-j];
  }
}

/// One of the loops reads consecutive elements, and the other writes them.
template <class T>
void transpose(T* to, const T* from, CopyLoop outer, CopyLoop inner) {
  constexpr std::int64_t side = square_side<T>;
  const std::int64_t to_step = inner.from_step == 1 ? inner.to_step : outer.to_step;
  const std::int64_t from_step = inner.from_step == 1 ? outer.from_step : inner.from_step;
  const std::int64_t covered = inner.count / side * side;
  for (; outer.count >= side;
       outer.count -= side, to += side * outer.to_step, from += side * outer.from_step) {
#pragma GCC unroll 2
    for (std::int64_t j = 0; j < covered; j += side)
      transpose_square(to + j * inner.to_step, to_step, from + j * inner.from_step, from_step);
    if (covered == inner.count) continue;
    copy_singly(to + covered * inner.to_step, from + covered * inner.from_step,
                {side, outer.to_step, outer.from_step},
                {inner.count - covered, inner.to_step, inner.from_step});
  }
  copy_singly(to, from, outer, inner);
}
#endif

template <class T>
void copy_plane(void* destination, const void* source, const CopyLoop& outer_loop,
                const CopyLoop& inner_loop) {
  T* to = static_cast<T*>(destination);
  const T* from = static_cast<const T*>(source);
  const CopyLoop outer = outer_loop;
  const CopyLoop inner = inner_loop;
  if (inner.to_step == 1 && inner.from_step == 1) {
    for (std::int64_t i = 0; i < outer.count; ++i)
      std::memcpy(to + i * outer.to_step, from + i * outer.from_step, inner.count * sizeof(T));
    return;
  }
  if (inner.to_step == 1 && inner.from_step == 0) {
    for (std::int64_t i = 0; i < outer.count; ++i)
      std::fill_n(to + i * outer.to_step, inner.count, T(from[i * outer.from_step]));
    return;
  }
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(T) < 16) {
    if (inner.to_step == 1 && inner.from_step == -1) return copy_reversed(to, from, outer, inner.count);
    if (inner.to_step == 1 && inner.from_step == 2) return copy_every_second(to, from, outer, inner.count);
    if ((inner.from_step == 1 && outer.to_step == 1) || (inner.to_step == 1 && outer.from_step == 1))
      return transpose(to, from, outer, inner);
  }
#endif
  copy_singly(to, from, outer, inner);
}

void fill(Kernels& table) {
  for (std::size_t i = 0; i < std::size(table.copy_plane); ++i)
    visit_itemsize(std::size_t{1} << i, [&]<class T>(T) { table.copy_plane[i] = copy_plane<T>; });
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_plane_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
