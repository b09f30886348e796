// Turns the scalar functions of base/scalar/ into kernels. The loops are plain, and the compiler vectorises
// them for whichever target Highway has switched on. This file is read once for each target.
#if defined(AMBIDEX_CPU_SIMD_LOOPS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef AMBIDEX_CPU_SIMD_LOOPS_INL_HPP
#undef AMBIDEX_CPU_SIMD_LOOPS_INL_HPP
#else
#define AMBIDEX_CPU_SIMD_LOOPS_INL_HPP
#endif

#include <hwy/highway.h>

#include "base/scalar/complex_functions.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {

template <class T>
inline constexpr DType storage_dtype = [] {
  if constexpr (scalar::is_complex_number<T>) {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  } else {
    return dtype_of<T>;
  }
}();

template <class Visitor>
void for_each_storage_type(const Visitor& visitor) {
  for (std::size_t i = 1; i < dtype_count; ++i) visit_dtype(static_cast<DType>(i), visitor);
}

template <class Value>
using Stored = std::conditional_t<std::is_same_v<Value, bool>, std::uint8_t, Value>;

template <class Function, int Arity, class T, class First>
HWY_INLINE void compute_element(void* out, const First* x, const T* y, const T* z, std::size_t i) {
  if constexpr (Arity == 1) {
    static_cast<Stored<decltype(Function::apply(*x))>*>(out)[i] = Function::apply(x[i]);
  } else if constexpr (Arity == 2) {
    static_cast<Stored<decltype(Function::apply(*x, *y))>*>(out)[i] = Function::apply(x[i], y[i]);
  } else {
    static_cast<T*>(out)[i] = Function::apply(x[i], y[i], z[i]);
  }
}

/// `Function::apply` over `Arity` arrays. The first holds `First`, and the others `T`. `Unrolled` is for an
/// operation so cheap that counting the vectors would cost as much.
template <class Function, int Arity, class T, class First = T, bool Unrolled = false>
void loop(void* out, const void* a, const void* b, const void* c, std::size_t count) {
  const auto* x = static_cast<const First*>(a);
  const auto* y = static_cast<const T*>(b);
  const auto* z = static_cast<const T*>(c);
  std::size_t done = 0;
  if constexpr (Unrolled) {
    constexpr std::size_t stretch = 256 / sizeof(T);
    for (; done + stretch <= count; done += stretch) {
      AMBIDEX_INDEPENDENT_ITERATIONS
      for (std::size_t i = 0; i < stretch; ++i) compute_element<Function, Arity>(out, x, y, z, done + i);
    }
  }
  AMBIDEX_INDEPENDENT_ITERATIONS
  for (std::size_t i = done; i < count; ++i) compute_element<Function, Arity>(out, x, y, z, i);
}

/// Enters `Function` in the table for every type that has a kernel of its own for `Operation`.
template <Op Operation, class Function>
void add_loops(Kernels& table) {
  for_each_storage_type([&]<class T>(T) {
    constexpr DType dtype = storage_dtype<T>;
    if constexpr (in_domain(op_info(Operation).domain, dtype) && kernel_type(Operation, dtype) == dtype) {
      using First = std::conditional_t<Operation == Op::where, std::uint8_t, T>;
      table.map[static_cast<std::size_t>(Operation)][static_cast<std::size_t>(dtype)] = loop < Function,
      op_info(Operation).arity, T, First, scalar::Float<T> && op_info(Operation).cost <= 2 > ;
    }
  });
}

}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

// For the rows of the table of operations: a type that stands for the scalar function, and its entry.
#define AMBIDEX_DEFINE_FUNCTION(name, ...)        \
  struct name##_function {                        \
    template <class... T>                         \
    static HWY_INLINE auto apply(T... operands) { \
      return scalar::name(operands...);           \
    }                                             \
  };
#define AMBIDEX_ADD_LOOPS(name, ...) add_loops<Op::name, name##_function>(table);

#endif
