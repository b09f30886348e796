// The step of a sparse sum of products, for both devices.
#pragma once

#include "base/scalar/complex.hpp"

namespace ambidex::backend {

/// sum + a b. It avoids `scalar::multiply`, whose complex form calls a library on processors without FMA.
template <class T>
AMBIDEX_SCALAR T add_product(T sum, T a, T b) {
  if constexpr (scalar::is_complex_number<T>) {
    return {sum.re + (a.re * b.re - a.im * b.im), sum.im + (a.re * b.im + a.im * b.re)};
  } else {
    return sum + a * b;
  }
}

}  // namespace ambidex::backend
