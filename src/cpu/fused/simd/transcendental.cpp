// Kernels for transcendental functions: SLEEF's 1-ULP functions where it has them, else the C library's.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/transcendental.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cmath>

#include "cpu/fused/simd/exp-inl.hpp"
#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

AMBIDEX_TRANSCENDENTAL_OPS(AMBIDEX_DEFINE_FUNCTION)

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

/// SLEEF overflows early in some functions, so the C library takes the lanes with a magnitude above
/// `Function::limit`: that of a lone argument, or else that of the result.
template <class Function, class Fallback, class Vector, class... Others>
HWY_INLINE Vector evaluate(Vector x, Others... others) {
  const hn::DFromV<Vector> tag;
  using T = hn::TFromV<Vector>;
  constexpr auto limit = static_cast<T>(Function::template limit<T>);
  Vector result{Function::apply(x.raw, others.raw...)};
  if constexpr (limit > 0) {
    const Vector size = hn::Abs(sizeof...(others) == 0 ? x : result);
    if (HWY_UNLIKELY(!hn::AllFalse(tag, hn::Gt(size, hn::Set(tag, limit))))) {
      for (std::size_t i = 0; i < hn::Lanes(tag); ++i) {
        if (size.raw[i] > limit) result.raw[i] = Fallback::apply(T{x.raw[i]}, T{others.raw[i]}...);
      }
    }
  }
  return result;
}

template <class Function, class Fallback, int Arity, class T>
void vector_loop(void* out, const void* a, const void* b, const void* c, std::size_t count) {
  const hn::ScalableTag<T> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(b);
  auto* results = static_cast<T*>(out);
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    if constexpr (Arity == 1) {
      hn::StoreU(evaluate<Function, Fallback>(hn::LoadU(tag, x + i)), tag, results + i);
    } else {
      hn::StoreU(evaluate<Function, Fallback>(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i)), tag,
                 results + i);
    }
  }
  if (i == count) return;
  // The tail is padded to a whole vector, so that an element's result does not depend on its place.
  T padded[2][lanes];
  std::fill_n(padded[0], lanes, T(1));
  std::fill_n(padded[1], lanes, T(1));
  std::copy(x + i, x + count, padded[0]);
  if constexpr (Arity == 2) std::copy(y + i, y + count, padded[1]);
  vector_loop<Function, Fallback, Arity, T>(padded[0], padded[0], padded[1], c, lanes);
  std::copy_n(padded[0], count - i, results + i);
}

// X(name, operands, error bound in SLEEF's name, largest sound float, largest sound double); 0 means any.
#define AMBIDEX_SLEEF_FUNCTIONS(X) \
  X(pow, 2, u10, 3e38, 1e308)      \
  X(hypot, 2, u05, 0, 0)           \
  X(atan2, 2, u10, 0, 0)           \
  X(exp, 1, u10, 0, 0)             \
  X(cbrt, 1, u10, 0, 0)            \
  X(exp2, 1, u10, 0, 0)            \
  X(expm1, 1, u10, 88, 709)        \
  X(log, 1, u10, 0, 0)             \
  X(log1p, 1, u10, 1e37, 1e306)    \
  X(log2, 1, u10, 0, 0)            \
  X(log10, 1, u10, 0, 0)           \
  X(erf, 1, u10, 0, 0)             \
  X(sin, 1, u10, 0, 0)             \
  X(cos, 1, u10, 0, 0)             \
  X(tan, 1, u10, 0, 0)             \
  X(asin, 1, u10, 0, 0)            \
  X(acos, 1, u10, 0, 0)            \
  X(atan, 1, u10, 0, 0)            \
  X(sinh, 1, u10, 88, 709)         \
  X(cosh, 1, u10, 88, 709)         \
  X(asinh, 1, u10, 1e18, 1e153)    \
  X(acosh, 1, u10, 1e18, 1e153)    \
  X(atanh, 1, u10, 0, 0)

// sleef.h declares these functions only when a whole file is compiled for their target.
#undef AMBIDEX_SLEEF_FLOAT
#undef AMBIDEX_SLEEF_DOUBLE
#if HWY_TARGET == HWY_AVX3
#define AMBIDEX_SLEEF_FLOAT(name, bound) Sleef_##name##f16_##bound##avx512f
#define AMBIDEX_SLEEF_DOUBLE(name, bound) Sleef_##name##d8_##bound##avx512f
#else
#define AMBIDEX_SLEEF_FLOAT(name, bound) Sleef_##name##f8_##bound##avx2
#define AMBIDEX_SLEEF_DOUBLE(name, bound) Sleef_##name##d4_##bound##avx2
#endif
#define AMBIDEX_PARAMETERS_1(type) type
#define AMBIDEX_PARAMETERS_2(type) type, type

using Floats = decltype(hn::Zero(hn::ScalableTag<float>()).raw);
using Doubles = decltype(hn::Zero(hn::ScalableTag<double>()).raw);

#define AMBIDEX_DECLARE_SLEEF(name, arity, bound, float_limit, double_limit)                   \
  extern "C" Floats AMBIDEX_SLEEF_FLOAT(name, bound)(AMBIDEX_PARAMETERS_##arity(Floats));      \
  extern "C" Doubles AMBIDEX_SLEEF_DOUBLE(name, bound)(AMBIDEX_PARAMETERS_##arity(Doubles));   \
  struct name##_vectors {                                                                      \
    template <class T>                                                                         \
    static constexpr double limit = std::is_same_v<T, float> ? (float_limit) : (double_limit); \
    template <class... Others>                                                                 \
    static HWY_INLINE Floats apply(Floats x, Others... others) {                               \
      return AMBIDEX_SLEEF_FLOAT(name, bound)(x, others...);                                   \
    }                                                                                          \
    template <class... Others>                                                                 \
    static HWY_INLINE Doubles apply(Doubles x, Others... others) {                             \
      return AMBIDEX_SLEEF_DOUBLE(name, bound)(x, others...);                                  \
    }                                                                                          \
  };
AMBIDEX_SLEEF_FUNCTIONS(AMBIDEX_DECLARE_SLEEF)

/// Leaves to SLEEF only the lanes whose exponential is not a normal number.
struct InlineExp {
  template <class T>
  static constexpr double limit = 0;

  template <class Vector>
  static HWY_INLINE Vector of(Vector x) {
    const hn::DFromV<Vector> tag;
    const auto within = hn::Le(hn::Abs(x), hn::Set(tag, exp_reach<hn::TFromV<Vector>>));
    const Vector result = exp_within_reach(x);
    if (HWY_LIKELY(hn::AllTrue(tag, within))) return result;
    // Masked scores and far tails are common, and give exactly 0.
    const auto vanishes = hn::Lt(x, hn::Set(tag, sizeof(hn::TFromV<Vector>) == 4 ? -105 : -746));
    if (hn::AllTrue(tag, hn::Or(within, vanishes))) return hn::IfThenElseZero(within, result);
    return hn::IfThenElse(within, result, Vector{exp_vectors::apply(x.raw)});
  }
  static HWY_INLINE Floats apply(Floats x) { return of(hn::Vec<hn::ScalableTag<float>>{x}).raw; }
  static HWY_INLINE Doubles apply(Doubles x) { return of(hn::Vec<hn::ScalableTag<double>>{x}).raw; }
};

struct InlineTanh {
  template <class T>
  static constexpr double limit = 0;

  static HWY_INLINE Floats apply(Floats x) { return tanh_by_exp(hn::Vec<hn::ScalableTag<float>>{x}).raw; }
  static HWY_INLINE Doubles apply(Doubles x) { return tanh_by_exp(hn::Vec<hn::ScalableTag<double>>{x}).raw; }
};

template <Op Operation, class Function, class Fallback>
void add_vector_loops(Kernels& table) {
  constexpr int arity = op_info(Operation).arity;
  Kernel* row = table.map[static_cast<std::size_t>(Operation)];
  row[static_cast<std::size_t>(DType::float32)] = vector_loop<Function, Fallback, arity, float>;
  row[static_cast<std::size_t>(DType::float64)] = vector_loop<Function, Fallback, arity, double>;
}

#define AMBIDEX_ADD_VECTOR_LOOPS(name, ...) \
  add_vector_loops<Op::name, name##_vectors, name##_function>(table);
#endif

void fill(Kernels& table) {
  AMBIDEX_TRANSCENDENTAL_OPS(AMBIDEX_ADD_LOOPS)
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  AMBIDEX_SLEEF_FUNCTIONS(AMBIDEX_ADD_VECTOR_LOOPS)
  add_vector_loops<Op::exp, InlineExp, exp_function>(table);
  add_vector_loops<Op::tanh, InlineTanh, tanh_function>(table);
#endif
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_transcendental_kernels(Simd simd, Kernels& table) {
  AMBIDEX_FOR_TARGET(simd, fill)(table);
}
#endif
