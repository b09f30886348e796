// Kernels for operations whose general definition does not vectorise. Each first looks whether all its
// operands are ordinary, and then takes a way that gives the same bits. Otherwise the general kernel runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/ordinary.cpp"
#include <hwy/foreach_target.h>

#include <limits>
#include <utility>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

/// Integers of 31 bits divide exactly enough as doubles.
template <class T, bool IsRemainder>
struct NarrowDivision {
  using Element = T;
  static constexpr Op op = IsRemainder ? Op::remainder : Op::floor_divide;

  static HWY_INLINE bool is_ordinary(T a, T b) {
    constexpr T most = std::numeric_limits<std::int32_t>::max();
    return (a >= -most) & (a <= most) & (b > 0) & (b <= most);
  }
  static HWY_INLINE T apply(T a, T b) {
    const double x = static_cast<std::int32_t>(a);
    const double y = static_cast<std::int32_t>(b);
    const double quotient = scalar::floor(x / y);
    return static_cast<std::int32_t>(IsRemainder ? x - quotient * y : quotient);
  }
};

/// A rounded quotient is at most one too large, and an FMA rounds the remainder once, as `remainder` does.
template <class T>
struct ModestRemainder {
  using Element = T;
  static constexpr Op op = Op::remainder;

  static HWY_INLINE bool is_ordinary(T a, T b) {
    constexpr T largest_quotient = T(0.25) / std::numeric_limits<T>::epsilon();
    return (b <= std::numeric_limits<T>::max()) & (scalar::abs(a) < b * largest_quotient);
  }
  static HWY_INLINE T apply(T a, T b) {
    const T quotient = scalar::floor(a / b);
    return scalar::fma(scalar::fma(-quotient, b, a) < 0 ? 1 - quotient : -quotient, b, a);
  }
};

/// The squares stay within range, so `length` would not scale them.
template <class T>
struct UnscaledModulus {
  using Element = scalar::Complex<T>;
  static constexpr Op op = Op::abs;

  static HWY_INLINE bool is_ordinary(Element z) {
    const double size = scalar::abs(double{z.re}) + scalar::abs(double{z.im});
    return ((size >= 0x1p-499) & (size <= 0x1p500)) | (size == 0);
  }
  static HWY_INLINE T apply(Element z) {
    return static_cast<T>(scalar::sqrt(double{z.re} * z.re + double{z.im} * z.im));
  }
};

template <class Rule>
Kernel general_kernel = nullptr;

template <class Rule>
void guarded_loop(void* out, const void* a, const void* b, const void* c, std::size_t count) {
  using T = typename Rule::Element;
  constexpr int arity = op_info(Rule::op).arity;
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(b);
  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> exceptions = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (arity == 1) {
      exceptions += Rule::is_ordinary(x[i]) ? 0 : 1;
    } else {
      exceptions += Rule::is_ordinary(x[i], y[i]) ? 0 : 1;
    }
  }
  (exceptions == 0 ? loop<Rule, arity, T> : general_kernel<Rule>)(out, a, b, c, count);
}

template <class Rule>
void add_guarded(Kernels& table) {
  Kernel& entry = table.map[static_cast<std::size_t>(Rule::op)]
                           [static_cast<std::size_t>(storage_dtype<typename Rule::Element>)];
  general_kernel<Rule> = std::exchange(entry, guarded_loop<Rule>);
}

void fill(Kernels& table) {
  add_guarded<NarrowDivision<std::int32_t, false>>(table);
  add_guarded<NarrowDivision<std::int32_t, true>>(table);
  add_guarded<NarrowDivision<std::int64_t, false>>(table);
  add_guarded<NarrowDivision<std::int64_t, true>>(table);
  add_guarded<ModestRemainder<float>>(table);
  add_guarded<ModestRemainder<double>>(table);
  add_guarded<UnscaledModulus<float>>(table);
  add_guarded<UnscaledModulus<double>>(table);
}

#else

void fill(Kernels& /*table*/) {}

#endif

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_ordinary_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
