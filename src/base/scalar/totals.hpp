// The rules of the floating reductions. Back ends work in the elements' own type T while that is safe, and
// otherwise in the rule's `Total`, whose range no order of the terms can exceed. A rule has:
//
//   identity           the total of no terms
//   term(x)            what an element contributes, as a T or as a Total
//   combine(a, b)      of two T or two Total
//   finish(total, n)   the result for n terms, from a T or a Total
//   underflows(a, x)   whether the partial result `a`, which has just taken in `x`, may have lost digits
//
// An overflow needs no such watch, since it stays to the end as Inf or NaN.
#pragma once

#ifndef __CUDACC_RTC__
#include "base/scalar/spread.hpp"
#include "base/scalar/wide.hpp"
#endif

namespace ambidex::scalar {

template <class T>
struct Parts {
  using Type = T;
  template <class Other>
  using Of = Other;
};
template <class T>
struct Parts<Complex<T>> {
  using Type = T;
  template <class Other>
  using Of = Complex<Other>;
};

/// `function` of a real number, or of each part of a complex one.
template <class T, class Function>
AMBIDEX_SCALAR auto each_part(T x, Function function) {
  if constexpr (is_complex_number<T>) {
    return Complex<decltype(function(x.re))>{function(x.re), function(x.im)};
  } else {
    return function(x);
  }
}

/// Whether it is so near the subnormal numbers that the rounding of many of them could show in it.
template <class T>
AMBIDEX_SCALAR bool is_tiny(T x) {
  if constexpr (is_complex_number<T>) {
    return is_tiny(x.re) && is_tiny(x.im);
  } else {
    return abs(x) < power_of_two<T>(37 - Format<T>::bias);
  }
}

/// What holds any sum of T, or of their squares.
template <Float T>
struct SumRange {
  using Type = Wide;
};
template <>
struct SumRange<float> {
  using Type = double;
};

template <class T>
struct Sum {
  using Element = T;
  using Part = typename Parts<T>::Type;
  using Total = typename Parts<T>::template Of<typename SumRange<Part>::Type>;
  static constexpr int identity = 0;
  static constexpr bool can_underflow = false;

  template <class U>
  static AMBIDEX_SCALAR U term(U x) {
    return x;
  }
  template <class U>
  static AMBIDEX_SCALAR U combine(U a, U b) {
    return add(a, b);
  }
  template <class U>
  static AMBIDEX_SCALAR T finish(U total, double /*count*/) {
    return convert<T>(total);
  }
  static AMBIDEX_SCALAR bool underflows(T /*partial*/, T /*element*/) { return false; }
};

template <class T>
struct Mean : Sum<T> {
  template <class U>
  static AMBIDEX_SCALAR T finish(U total, double count) {
    return convert<T>(each_part(total, [count](auto part) {
      if constexpr (same<decltype(part), float>) {
        return part / static_cast<float>(count);
      } else {
        return divide(part, count);
      }
    }));
  }
};

/// The result is packed, as spread.hpp describes. Real and imaginary parts are summed apart.
template <class T>
struct SumOfSquares : Sum<T> {
  using Part = typename Sum<T>::Part;
  static constexpr bool can_underflow = true;

  template <class U>
  static AMBIDEX_SCALAR U term(U x) {
    return each_part(x, [](auto part) { return multiply(part, part); });
  }
  template <class U>
  static AMBIDEX_SCALAR T finish(U total, double /*count*/) {
    if constexpr (same<U, T>) {
      return total;
    } else {
      return each_part(total, [](auto part) {
        const auto plain = convert<Part>(part);
        if (is_special(part) || (isfinite(plain) && !is_tiny(plain))) return plain;
        const auto scale = convert<decltype(part)>(plain > 1 ? 1 / root_unit : root_unit);
        return -convert<Part>(multiply(sqrt(part), scale));
      });
    }
  }
  static AMBIDEX_SCALAR bool underflows(T partial, T element) {
    return is_tiny(partial) && not_equal(element, T{});
  }
};

template <class T>
struct Product {
  using Element = T;
  using Total = typename Parts<T>::template Of<Wide>;
  static constexpr int identity = 1;
  static constexpr bool can_underflow = true;

  template <class U>
  static AMBIDEX_SCALAR U term(U x) {
    return x;
  }
  template <class U>
  static AMBIDEX_SCALAR U combine(U a, U b) {
    return multiply(a, b);
  }
  template <class U>
  static AMBIDEX_SCALAR T finish(U total, double /*count*/) {
    return convert<T>(total);
  }
  static AMBIDEX_SCALAR bool underflows(T partial, T /*element*/) { return is_tiny(partial); }
};

}  // namespace ambidex::scalar
