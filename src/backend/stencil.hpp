// The arithmetic of a Relaxation at one point, which every kernel of both back ends shares. It is written in
// differences, so that a uniform field stays exactly as it is however the weights are rounded.
#pragma once

#include <cmath>

#include "backend/grids.hpp"

#ifdef __CUDACC__
#define AMBIDEX_STENCIL_INLINE __device__ __forceinline__
#else
#define AMBIDEX_STENCIL_INLINE [[gnu::always_inline]] inline
#endif

namespace ambidex::backend {

/// The first two are steps on a uniform 2-D grid, of which a pass can make several.
enum class StencilForm : std::uint8_t { five_point, five_point_with_source, uniform, varying };

inline StencilForm stencil_form(const Relaxation& call) {
  if (call.resistivity != nullptr) return StencilForm::varying;
  if (call.axes[0].points > 1 || call.axes[0].holds(0) || call.result == Relaxation::Result::change) {
    return StencilForm::uniform;
  }
  return call.source != nullptr ? StencilForm::five_point_with_source : StencilForm::five_point;
}

/// A point and its neighbours along the row, in the rows beside it and in the planes beside it.
template <class T>
struct Star {
  T centre, left, right, up, down, front, back;
};

template <class T>
struct StencilWeights {
  explicit StencilWeights(const Relaxation& call)
      : planes(static_cast<T>(call.plane_coupling)),
        rows(static_cast<T>(call.row_coupling)),
        columns(call.axes[2].points > 1 ? 1 : 0),
        centre(-2 - 2 * rows),
        gain(call.source != nullptr ? static_cast<T>(call.gain) : 0),
        keep(call.result == Relaxation::Result::change ? 0 : 1),
        by_diagonal(call.result == Relaxation::Result::stepped_by_diagonal ? 1 : 0) {}

  T planes, rows, columns;
  T centre;  ///< Within one plane of a uniform grid.
  T gain;
  T keep;         ///< The share of a point's own value in its result.
  T by_diagonal;  ///< 1 or 0. A branch would keep loops from vectorising.
};

template <bool Fused, class T>
AMBIDEX_STENCIL_INLINE T multiply_add(T a, T b, T c) {
  if constexpr (Fused)
    return std::fma(a, b, c);
  else
    return a * b + c;
}

/// The result at a point that is not held. No product here is left for a compiler to contract as it likes.
template <StencilForm Form, bool Fused, class T>
AMBIDEX_STENCIL_INLINE T relaxed(const StencilWeights<T>& weights, T step, const Star<T>& u,
                                 const Star<T>& resistivity, T source) {
  T balance;
  if constexpr (Form == StencilForm::varying) {
    const Star<T>& r = resistivity;
    const T left = 2 * weights.columns / (r.centre + r.left);
    const T right = 2 * weights.columns / (r.centre + r.right);
    const T up = 2 * weights.rows / (r.centre + r.up);
    const T down = 2 * weights.rows / (r.centre + r.down);
    const T front = 2 * weights.planes / (r.centre + r.front);
    const T back = 2 * weights.planes / (r.centre + r.back);
    balance = multiply_add<Fused>(left, u.left - u.centre, right * (u.right - u.centre));
    balance = multiply_add<Fused>(up, u.up - u.centre, balance);
    balance = multiply_add<Fused>(down, u.down - u.centre, balance);
    balance = multiply_add<Fused>(front, u.front - u.centre, balance);
    balance = multiply_add<Fused>(back, u.back - u.centre, balance);
    step /= multiply_add<Fused>(weights.by_diagonal, (left + right) + (up + down) + (front + back),
                                1 - weights.by_diagonal);
  } else {
    balance = multiply_add<Fused>(weights.rows, u.up + u.down, u.left + u.right);
    balance = multiply_add<Fused>(weights.centre, u.centre, balance);
  }
  if constexpr (Form == StencilForm::uniform) {
    balance = multiply_add<Fused>(weights.planes, (u.front - u.centre) + (u.back - u.centre), balance);
  }
  if constexpr (Form != StencilForm::five_point) balance = multiply_add<Fused>(weights.gain, source, balance);
  return multiply_add<Fused>(
      step, balance, Form <= StencilForm::five_point_with_source ? u.centre : weights.keep * u.centre);
}

}  // namespace ambidex::backend
