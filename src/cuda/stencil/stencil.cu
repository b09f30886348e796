// Single sweeps of any grid, and resampling, with a thread for each point.
#include "backend/stencil.hpp"
#include "cuda/runtime/common.cuh"
#include "cuda/stencil/five_point.hpp"
#include "cuda/stencil/stencil.hpp"

namespace ambidex::cuda {
namespace {

using backend::Star;
using backend::StencilForm;

template <class T, StencilForm Form>
struct PointSweep {
  backend::GridAxis planes, rows, columns;
  backend::StencilWeights<T> weights;
  T step;
  const T* input;
  const T* source;
  const T* resistivity;
  T* output;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t line = i / columns.points;
    const std::int64_t x = i - line * columns.points;
    const std::int64_t z = planes.points == 1 ? 0 : line / rows.points;
    const std::int64_t y = line - z * rows.points;
    if (planes.holds(z) || rows.holds(y) || columns.holds(x)) {
      output[i] = weights.keep * input[i];
      return;
    }
    const std::int64_t plane = rows.points * columns.points;
    const auto star_of = [&](const T* grid) {
      const T* point = grid + i;
      return Star<T>{*point,
                     point[columns.before(x) - x],
                     point[columns.after(x) - x],
                     point[(rows.before(y) - y) * columns.points],
                     point[(rows.after(y) - y) * columns.points],
                     point[(planes.before(z) - z) * plane],
                     point[(planes.after(z) - z) * plane]};
    };
    output[i] = backend::relaxed<Form, true>(weights, step, star_of(input),
                                             Form == StencilForm::varying ? star_of(resistivity) : Star<T>{},
                                             source != nullptr ? source[i] : T(0));
  }
};

template <class T, StencilForm Form>
int relax_in_form(const backend::Relaxation& call) {
  const auto& [planes, rows, columns] = call.axes;
  if constexpr (Form <= StencilForm::five_point_with_source) {
    if (const int done = sweep_in_tiles(call)) return done;
    if (const int done = sweep_in_strips(call)) return done;
  }
  for_each_index(planes.points * rows.points * columns.points,
                 PointSweep<T, Form>{planes, rows, columns, backend::StencilWeights<T>(call),
                                     static_cast<T>(call.steps[0]), static_cast<const T*>(call.input),
                                     static_cast<const T*>(call.source),
                                     static_cast<const T*>(call.resistivity), static_cast<T*>(call.output)});
  return 1;
}

template <class T>
int relax_in_type(const backend::Relaxation& call) {
  switch (backend::stencil_form(call)) {
    case StencilForm::five_point: return relax_in_form<T, StencilForm::five_point>(call);
    case StencilForm::five_point_with_source:
      return relax_in_form<T, StencilForm::five_point_with_source>(call);
    case StencilForm::uniform: return relax_in_form<T, StencilForm::uniform>(call);
    default: return relax_in_form<T, StencilForm::varying>(call);
  }
}

template <int Taps>
struct PointResampling {
  backend::Resampling call;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t line = i / call.output_points[2];
    const std::int64_t z = call.output_points[0] == 1 ? 0 : line / call.output_points[1];
    const std::int64_t pitch = call.table_columns();
    const double* plane_taps = call.table + z;
    const double* row_taps = call.table + call.output_points[0] + (line - z * call.output_points[1]);
    const double* column_taps =
        call.table + call.output_points[0] + call.output_points[1] + (i - line * call.output_points[2]);
    const auto index = [&](const double* taps, int tap, int axis) {
      return std::min(static_cast<std::int64_t>(*taps) + tap, call.input_points[axis] - 1);
    };
    double total = call.accumulate ? call.output[i] : 0;
#pragma unroll 1
    for (int p = 0; p < Taps && p < call.input_points[0]; ++p) {
      const double* plane =
          call.input + index(plane_taps, p, 0) * call.input_points[1] * call.input_points[2];
      double in_plane = 0;
#pragma unroll
      for (int r = 0; r < Taps; ++r) {
        const double* row = plane + index(row_taps, r, 1) * call.input_points[2];
        double in_row = 0;
#pragma unroll
        for (int c = 0; c < Taps; ++c) in_row += column_taps[(c + 1) * pitch] * row[index(column_taps, c, 2)];
        in_plane += row_taps[(r + 1) * pitch] * in_row;
      }
      total += plane_taps[(p + 1) * pitch] * in_plane;
    }
    call.output[i] = total;
  }
};

}  // namespace

void relax_grid(const backend::Relaxation& call, int* done) {
  *done = call.dtype == DType::float32 ? relax_in_type<float>(call) : relax_in_type<double>(call);
}

void resample_grid(const backend::Resampling& call) {
  const std::int64_t count = call.output_points[0] * call.output_points[1] * call.output_points[2];
  if (call.taps == 2) return for_each_index(count, PointResampling<2>{call});
  for_each_index(count, PointResampling<4>{call});
}

}  // namespace ambidex::cuda
