// Kernels for the element-wise steps of a variance.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/spread.cpp"
#include "base/scalar/spread.hpp"

#include <hwy/foreach_target.h>

#include <algorithm>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

AMBIDEX_SPREAD_OPS(AMBIDEX_DEFINE_FUNCTION)

/// The mean's rounding seldom shows in the squares. A stretch in which it cannot is spared three divisions
/// and a square root for each result, which would be a sixth of the time for short runs.
template <scalar::Float T>
void recentre(void* out, const void* a, const void* b, const void* c, std::size_t count) {
  constexpr std::size_t stretch = 256;
  const T negligible = scalar::power_of_two<T>(-scalar::Format<T>::fraction_bits - 3);
  for (std::size_t first = 0; first < count; first += stretch) {
    const std::size_t length = std::min(stretch, count - first);
    const T* squares = static_cast<const T*>(a) + first;
    const T* totals = static_cast<const T*>(b) + first;
    T* results = static_cast<T*>(out) + first;
    hwy::MakeUnsigned<T> shows = 0;
    for (std::size_t i = 0; i < length; ++i) shows |= totals[i] * totals[i] < squares[i] * negligible ? 0 : 1;
    if (shows != 0) {
      loop<recentred_function, 3, T>(results, squares, totals, static_cast<const T*>(c) + first, length);
    } else if (results != squares) {
      std::copy_n(squares, length, results);
    }
  }
}

void fill(Kernels& table) {
  AMBIDEX_SPREAD_OPS(AMBIDEX_ADD_LOOPS)
  Kernel* recentring = table.map[static_cast<std::size_t>(Op::recentred)];
  recentring[static_cast<std::size_t>(DType::float32)] = recentre<float>;
  recentring[static_cast<std::size_t>(DType::float64)] = recentre<double>;
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_spread_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
