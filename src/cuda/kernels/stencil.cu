// A uniform plate takes several sweeps in one pass over memory. A warp walks down a strip of 128 columns,
// four to a lane. Each sweep keeps its last two input rows in registers and works one row behind the sweep
// before it, and lanes trade their outer columns by shuffle. Every sweep spoils one more point on each side
// of the strip, so strips overlap by the depth of the pass. Beyond the grid a warp reads its mirror image,
// which then evolves as an insulated edge requires. Everything else takes a thread for each point.
#include <climits>

#include "backend/stencil.hpp"
#include "cuda/kernels/common.cuh"
#include "cuda/kernels/stencil.hpp"

namespace ambidex::cuda {
namespace {

using backend::Star;
using backend::StencilForm;

constexpr int lane_columns = 4;
constexpr int strip_columns = warp_size * lane_columns;
// Rows are fetched this far ahead. It is also the period with which a sweep's registers change roles.
constexpr int rows_ahead = 3;
constexpr int shallow_depth = 4;
// In a smaller grid the mirror image of one edge could take in the other.
constexpr int narrowest_plate = 16;
constexpr int schedulers_per_multiprocessor = 4;

/// The most sweeps whose rows fit in registers with two warps to a scheduler.
template <class T, StencilForm Form>
constexpr int full_depth = (sizeof(T) == 4 ? 12 : 8) - (Form == StencilForm::heated_plate ? 4 : 0);

template <class T>
struct alignas(16) LaneValues {
  T at[lane_columns];
};

/// An axis of a plate. Points up to `held_to`, and from `held_from` on, keep their values.
struct PlateAxis {
  explicit PlateAxis(const backend::GridAxis& axis)
      : points(static_cast<int>(axis.points)),
        held_to(axis.insulated_start ? INT_MIN : 0),
        held_from(axis.insulated_end ? INT_MAX : points - 1) {}

  __device__ bool holds(int i) const { return i <= held_to || i >= held_from; }
  __device__ int mirrored(int i) const {
    return i < 0 ? -i : (i < points ? i : max(2 * (points - 1) - i, 0));
  }

  int points;
  int held_to;
  int held_from;
};

template <class T>
struct PlatePass {
  const T* input;
  const T* source;
  T* output;
  PlateAxis rows;
  PlateAxis columns;
  backend::StencilWeights<T> weights;
  bool aligned;  ///< Whether every lane's columns start on a multiple of 16 bytes.
  int strips;
  int band_rows;
  T steps[backend::most_sweeps_per_pass];
};

/// A lane's columns of a row. Rows that are fetched ahead but never used may lie anywhere below the grid.
template <bool AtEdge, class T>
__device__ __forceinline__ LaneValues<T> fetch_row(const PlatePass<T>& pass, const T* grid, int row,
                                                   int column) {
  const int y = AtEdge ? pass.rows.mirrored(row) : min(row, pass.rows.points - 1);
  const T* line = grid + std::int64_t{y} * pass.columns.points;
  if (pass.aligned && (!AtEdge || (column >= 0 && column < pass.columns.points))) {
    return *reinterpret_cast<const LaneValues<T>*>(line + column);
  }
  LaneValues<T> values;
#pragma unroll
  for (int i = 0; i < lane_columns; ++i)
    values.at[i] = line[AtEdge ? pass.columns.mirrored(column + i) : column + i];
  return values;
}

template <bool AtEdge, class T>
__device__ __forceinline__ void store_row(const PlatePass<T>& pass, const LaneValues<T>& values, int row,
                                          int column) {
  T* place = pass.output + std::int64_t{row} * pass.columns.points + column;
  if (pass.aligned) {
    *reinterpret_cast<LaneValues<T>*>(place) = values;
    return;
  }
#pragma unroll
  for (int i = 0; i < lane_columns; ++i) {
    if (!AtEdge || column + i < pass.columns.points) place[i] = values.at[i];
  }
}

/// Writes the rows from `top` to below `bottom`. `column` is the first of this lane's.
template <class T, StencilForm Form, int Depth, bool AtEdge>
__device__ __forceinline__ void walk_strip(const PlatePass<T>& pass, int top, int bottom, int column) {
  constexpr bool heated = Form == StencilForm::heated_plate;
  constexpr int spoilt_lanes = Depth / lane_columns;
  const int lane = static_cast<int>(threadIdx.x);
  const bool writes = lane >= spoilt_lanes && lane < warp_size - spoilt_lanes && column < pass.columns.points;
  bool column_held[lane_columns];
#pragma unroll
  for (int i = 0; i < lane_columns; ++i) column_held[i] = AtEdge && pass.columns.holds(column + i);

  LaneValues<T> above[Depth] = {};
  LaneValues<T> middle[Depth] = {};
  LaneValues<T> sources[Depth] = {};
  LaneValues<T> fetched[rows_ahead];
  LaneValues<T> fetched_sources[rows_ahead] = {};
#pragma unroll
  for (int turn = 0; turn < rows_ahead; ++turn) {
    fetched[turn] = fetch_row<AtEdge>(pass, pass.input, top - Depth + turn, column);
    if (heated) fetched_sources[turn] = fetch_row<AtEdge>(pass, pass.source, top - Depth + turn - 1, column);
  }

#pragma unroll 1
  for (int first = top - Depth; first < bottom + Depth; first += rows_ahead) {
#pragma unroll
    for (int turn = 0; turn < rows_ahead; ++turn) {
      const int front = first + turn;
      LaneValues<T> below = fetched[turn];
      fetched[turn] = fetch_row<AtEdge>(pass, pass.input, front + rows_ahead, column);
      if (heated) {
#pragma unroll
        for (int sweep = Depth - 1; sweep > 0; --sweep) sources[sweep] = sources[sweep - 1];
        sources[0] = fetched_sources[turn];
        fetched_sources[turn] = fetch_row<AtEdge>(pass, pass.source, front + rows_ahead - 1, column);
      }
#pragma unroll
      for (int sweep = 0; sweep < Depth; ++sweep) {
        const LaneValues<T> centre = middle[sweep];
        const T from_left = __shfl_up_sync(whole_warp, centre.at[lane_columns - 1], 1);
        const T from_right = __shfl_down_sync(whole_warp, centre.at[0], 1);
        const bool row_held = AtEdge && pass.rows.holds(front - 1 - sweep);
        LaneValues<T> result;
#pragma unroll
        for (int i = 0; i < lane_columns; ++i) {
          const Star<T> star = {centre.at[i], i > 0 ? centre.at[i - 1] : from_left,
                                i + 1 < lane_columns ? centre.at[i + 1] : from_right, above[sweep].at[i],
                                below.at[i]};
          const T value =
              backend::relaxed<Form, true>(pass.weights, pass.steps[sweep], star, star, sources[sweep].at[i]);
          result.at[i] = row_held || column_held[i] ? centre.at[i] : value;
        }
        above[sweep] = centre;
        middle[sweep] = below;
        below = result;
      }
      const int row = front - Depth;
      if (writes && row >= top && row < bottom) store_row<AtEdge>(pass, below, row, column);
    }
  }
}

template <class T, StencilForm Form, int Depth>
__global__ void __launch_bounds__(warp_size, 2 * schedulers_per_multiprocessor)
    plate_kernel(const PlatePass<T> pass) {
  static_assert(Depth % lane_columns == 0 && Depth + 2 < narrowest_plate);
  const int block = static_cast<int>(blockIdx.x);
  const int left = block % pass.strips * (strip_columns - 2 * Depth) - Depth;
  const int top = block / pass.strips * pass.band_rows;
  const int bottom = min(top + pass.band_rows, pass.rows.points);
  const int column = left + static_cast<int>(threadIdx.x) * lane_columns;
  if (left > 0 && left + strip_columns < pass.columns.points && top > Depth &&
      bottom + Depth < pass.rows.points) {
    walk_strip<T, Form, Depth, false>(pass, top, bottom, column);
  } else {
    walk_strip<T, Form, Depth, true>(pass, top, bottom, column);
  }
}

/// The height of the bands into which strips are cut. All warps run at once, so that none is left to finish
/// alone. Where that would make bands shorter than their overlap there are fewer, down to one for each
/// scheduler.
int band_height(std::int64_t rows, std::int64_t strips, int depth, int resident_warps) {
  const auto height_for = [&](int warps) {
    return divide_up(rows, std::max<std::int64_t>(context().multiprocessors() * warps / strips, 1));
  };
  return static_cast<int>(std::min(height_for(schedulers_per_multiprocessor),
                                   std::max<std::int64_t>(height_for(resident_warps), 2 * depth)));
}

template <class T, StencilForm Form, int Depth>
int sweep_plate(const backend::Relaxation& call) {
  static const int resident_warps = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, plate_kernel<T, Form, Depth>, warp_size, 0),
          "loading a kernel");
    return blocks;
  }();
  const auto is_aligned = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data) % 16 == 0; };
  const backend::GridAxis& rows = call.axes[1];
  const backend::GridAxis& columns = call.axes[2];
  const std::int64_t strips = divide_up(columns.points, strip_columns - 2 * Depth);
  PlatePass<T> pass = {static_cast<const T*>(call.input),
                       static_cast<const T*>(call.source),
                       static_cast<T*>(call.output),
                       PlateAxis(rows),
                       PlateAxis(columns),
                       backend::StencilWeights<T>(call),
                       columns.points % lane_columns == 0 && is_aligned(call.input) &&
                           is_aligned(call.source) && is_aligned(call.output),
                       static_cast<int>(strips),
                       band_height(rows.points, strips, Depth, resident_warps),
                       {}};
  for (int sweep = 0; sweep < Depth; ++sweep) pass.steps[sweep] = static_cast<T>(call.steps[sweep]);
  launch(plate_kernel<T, Form, Depth>, {strips * divide_up(rows.points, pass.band_rows), warp_size}, pass);
  return Depth;
}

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
  if constexpr (Form <= StencilForm::heated_plate) {
    if (std::min(rows.points, columns.points) >= narrowest_plate &&
        std::max(rows.points, columns.points) < INT_MAX / 2) {
      if (call.sweeps >= full_depth<T, Form>) return sweep_plate<T, Form, full_depth<T, Form>>(call);
      if (call.sweeps >= shallow_depth) return sweep_plate<T, Form, shallow_depth>(call);
    }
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
    case StencilForm::plate: return relax_in_form<T, StencilForm::plate>(call);
    case StencilForm::heated_plate: return relax_in_form<T, StencilForm::heated_plate>(call);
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
