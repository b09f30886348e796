// One sweep over a stretch of one row of a grid.
#pragma once

#include "backend/stencil.hpp"
#include "base/settings.hpp"

namespace ambidex::cpu {

/// A row and the four beside it, each from the first column of the stretch.
template <class T>
struct RowBundle {
  const T *centre, *up, *down, *front, *back;
};

template <class T>
struct StencilRow {
  RowBundle<T> values;
  RowBundle<T> resistivity;  ///< Read only by the form that varies.
  const T* source;           ///< Any readable row, if the gain is zero.
  T* output;
  std::int64_t begin;
  std::int64_t end;
  T step;
};

template <class T>
using StencilRowKernel = void (*)(const StencilRow<T>& row, const backend::GridAxis& columns,
                                  const backend::StencilWeights<T>& weights);

template <class T>
StencilRowKernel<T> stencil_row_kernel(Simd simd, backend::StencilForm form);

}  // namespace ambidex::cpu
