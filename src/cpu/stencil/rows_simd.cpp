// The inner loop of the stencils.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stencil/rows_simd.cpp"
#include "cpu/stencil/rows_simd.hpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

using backend::StencilForm;

template <class T>
HWY_INLINE backend::Star<T> star_at(const RowBundle<T>& rows, std::int64_t i, std::int64_t left,
                                    std::int64_t right) {
  return {rows.centre[i], rows.centre[left], rows.centre[right], rows.up[i],
          rows.down[i],   rows.front[i],     rows.back[i]};
}

template <StencilForm Form, class T>
HWY_INLINE T relaxed_at(const StencilRow<T>& row, const backend::StencilWeights<T>& weights, std::int64_t i,
                        std::int64_t left, std::int64_t right) {
  return backend::relaxed<Form, HWY_NATIVE_FMA != 0>(weights, row.step, star_at(row.values, i, left, right),
                                                     star_at(row.resistivity, i, left, right), row.source[i]);
}

template <StencilForm Form, class T>
void relax_row(const StencilRow<T>& given, const backend::GridAxis& columns,
               const backend::StencilWeights<T>& given_weights) {
  // No store can change these copies, so they stay in registers.
  const StencilRow<T> row = given;
  const backend::StencilWeights<T> weights = given_weights;
  for (const std::int64_t column : {std::int64_t{0}, columns.points - 1}) {
    if (column < row.begin || column >= row.end) continue;
    const std::int64_t i = column - row.begin;
    row.output[i] = columns.holds(column)
                        ? weights.keep * row.values.centre[i]
                        : relaxed_at<Form>(row, weights, i, columns.before(column) - row.begin,
                                           columns.after(column) - row.begin);
  }

  // A cache line's worth at each end overlaps the middle, whose stores then fill whole lines.
  constexpr std::int64_t line = 64 / sizeof(T);
  const std::int64_t first = row.begin == 0 ? 1 : 0;
  const std::int64_t last = row.end - row.begin - (row.end == columns.points ? 1 : 0);
  const auto past_line =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(row.output + first) % 64 / sizeof(T));
  const std::int64_t middle = first + line - past_line;
  const bool is_long = last - first >= 2 * line;
  const std::int64_t runs[3][2] = {{first, is_long ? first + line : last},
                                   {middle, middle + (last - middle) / line * line},
                                   {last - line, last}};
  for (int run = 0; run < (is_long ? 3 : 1); ++run) {
    const std::int64_t stop = runs[run][1];
    AMBIDEX_INDEPENDENT_ITERATIONS
    for (std::int64_t i = runs[run][0]; i < stop; ++i)
      row.output[i] = relaxed_at<Form>(row, weights, i, i - 1, i + 1);
  }
}

template <class T>
StencilRowKernel<T> row_kernel_for(StencilForm form) {
  switch (form) {
    case StencilForm::five_point: return relax_row<StencilForm::five_point, T>;
    case StencilForm::five_point_with_source: return relax_row<StencilForm::five_point_with_source, T>;
    case StencilForm::uniform: return relax_row<StencilForm::uniform, T>;
    default: return relax_row<StencilForm::varying, T>;
  }
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ambidex::cpu {

template <class T>
StencilRowKernel<T> stencil_row_kernel(Simd simd, backend::StencilForm form) {
  return AMBIDEX_FOR_TARGET(simd, row_kernel_for<T>)(form);
}

template StencilRowKernel<float> stencil_row_kernel(Simd, backend::StencilForm);
template StencilRowKernel<double> stencil_row_kernel(Simd, backend::StencilForm);

}  // namespace ambidex::cpu
#endif
