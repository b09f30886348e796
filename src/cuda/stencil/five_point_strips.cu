// A warp walks down a strip of 128 columns. Each sweep keeps its last two input rows in registers, and works
// one row behind the sweep before it.
#include "cuda/stencil/five_point.cuh"

namespace ambidex::cuda {
namespace {

using backend::StencilForm;

constexpr int strip_columns = warp_size * lane_columns;
// Rows are fetched this far ahead. It is also the period with which a sweep's registers change roles.
constexpr int rows_ahead = 3;
constexpr int shallow_depth = 4;
constexpr int fewest_resident_warps = 8;
// The best of those tried on an H200: the rounds in which the warps run, the strips' worth of room that is
// left for the borders, and how many times shorter their bands are.
constexpr int waves = 2;
constexpr int border_allowance = 3;
constexpr int border_cuts = 4;

/// The most sweeps whose rows fit in registers with two warps to a scheduler.
template <class T, StencilForm Form>
constexpr int full_depth = (sizeof(T) == 4 ? 12 : 8) - (Form == StencilForm::five_point_with_source ? 4 : 0);

/// Some strips between two rows, cut into bands. A warp takes each band of each strip.
struct Region {
  int first_strip;
  int strips;
  int top;
  int bottom;
  int band_rows;

  __host__ __device__ int warps() const { return strips * ((bottom - top + band_rows - 1) / band_rows); }
};

/// The inside of the 2-D grid, then its four borders.
using Regions = std::array<Region, 5>;

/// Writes the rows from `top` to below `bottom`. `column` is the first of this lane's.
template <class T, StencilForm Form, int Depth, Reach Kind>
__device__ __forceinline__ void walk_strip(const FivePointPass<T>& pass, int top, int bottom, int column) {
  constexpr bool heated = Form == StencilForm::five_point_with_source;
  constexpr int spoilt_lanes = Depth / lane_columns;
  const int lane = static_cast<int>(threadIdx.x);
  const bool writes = lane >= spoilt_lanes && lane < warp_size - spoilt_lanes && column < pass.columns.points;
  const unsigned held_columns = pass.held_columns(column);
  const auto fetch = [&](const T* grid, int row) { return pass.template fetch<Kind>(grid, row, column); };

  LaneValues<T> above[Depth] = {};
  LaneValues<T> middle[Depth] = {};
  LaneValues<T> sources[Depth] = {};
  LaneValues<T> fetched[rows_ahead];
  LaneValues<T> fetched_sources[rows_ahead] = {};
#pragma unroll
  for (int turn = 0; turn < rows_ahead; ++turn) {
    fetched[turn] = fetch(pass.input, top - Depth + turn);
    if (heated) fetched_sources[turn] = fetch(pass.source, top - Depth + turn - 1);
  }

#pragma unroll 1
  for (int first = top - Depth; first < bottom + Depth; first += rows_ahead) {
#pragma unroll
    for (int turn = 0; turn < rows_ahead; ++turn) {
      const int front = first + turn;
      LaneValues<T> below = fetched[turn];
      fetched[turn] = fetch(pass.input, front + rows_ahead);
      if (heated) {
#pragma unroll
        for (int sweep = Depth - 1; sweep > 0; --sweep) sources[sweep] = sources[sweep - 1];
        sources[0] = fetched_sources[turn];
        fetched_sources[turn] = fetch(pass.source, front + rows_ahead - 1);
      }
#pragma unroll
      for (int sweep = 0; sweep < Depth; ++sweep) {
        const unsigned held = Kind != Reach::edge                  ? 0
                              : pass.rows.holds(front - 1 - sweep) ? ~0U
                                                                   : held_columns;
        const LaneValues<T> result =
            pass.template swept<Form>(sweep, above[sweep], middle[sweep], below, sources[sweep], held);
        above[sweep] = middle[sweep];
        middle[sweep] = below;
        below = result;
      }
      const int row = front - Depth;
      if (writes && row >= top && row < bottom) pass.template store<Kind>(below, row, column);
    }
  }
}

template <class T, StencilForm Form, int Depth>
__global__ void __launch_bounds__(warp_size, fewest_resident_warps)
    strip_kernel(const FivePointPass<T> pass, const __grid_constant__ Regions regions) {
  static_assert(Depth % lane_columns == 0);
  int warp = static_cast<int>(blockIdx.x);
  int index = 0;
  while (warp >= regions[index].warps()) warp -= regions[index++].warps();
  const Region& region = regions[index];
  const int left = (region.first_strip + warp % region.strips) * (strip_columns - 2 * Depth) - Depth;
  const int top = region.top + warp / region.strips * region.band_rows;
  const int bottom = min(top + region.band_rows, region.bottom);
  const int column = left + static_cast<int>(threadIdx.x) * lane_columns;
  if (index > 0) {
    walk_strip<T, Form, Depth, Reach::edge>(pass, top, bottom, column);
  } else if (pass.aligned) {
    walk_strip<T, Form, Depth, Reach::aligned>(pass, top, bottom, column);
  } else {
    walk_strip<T, Form, Depth, Reach::inner>(pass, top, bottom, column);
  }
}

/// A row takes twice as long where edges must be watched for. So the borders are thin, and are cut into short
/// bands, which fill the gaps that the inside leaves.
Regions cut_grid(int rows, int columns, int depth, int resident_warps) {
  const int stride = strip_columns - 2 * depth;
  const auto strips = static_cast<int>(divide_up(columns, stride));
  const int inner_strips = std::max((columns - depth - 1) / stride - 1, 0);
  const int top = std::min(depth + 1, rows);
  const int bottom = std::max(rows - depth - 1, top);
  const int bands = std::max(waves * resident_warps / (strips + border_allowance), 1);
  const int height = std::max(static_cast<int>(divide_up(bottom - top, bands)), 2 * depth);
  const int border_height = std::max(height / border_cuts, 2 * depth);
  return {{{1, inner_strips, top, bottom, height},
           {0, 1, top, bottom, border_height},
           {1 + inner_strips, strips - 1 - inner_strips, top, bottom, border_height},
           {0, strips, 0, top, depth + 1},
           {0, strips, bottom, rows, depth + 1}}};
}

template <class T, StencilForm Form, int Depth>
int launch_strips(const backend::Relaxation& call) {
  static const int resident_warps = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, strip_kernel<T, Form, Depth>, warp_size, 0),
          "loading a kernel");
    return blocks * context().multiprocessors();
  }();
  const FivePointPass<T> pass(call);
  const Regions regions = cut_grid(pass.rows.points, pass.columns.points, Depth, resident_warps);
  std::int64_t warps = 0;
  for (const Region& region : regions) warps += region.warps();
  launch(strip_kernel<T, Form, Depth>, {warps, warp_size}, pass, regions);
  return Depth;
}

}  // namespace

int sweep_in_strips(const backend::Relaxation& call) {
  const int deepest = deepest_pass(call);
  return visit_five_point(call, [&]<class T, StencilForm Form>() {
    if (deepest >= full_depth<T, Form>) return launch_strips<T, Form, full_depth<T, Form>>(call);
    return deepest >= shallow_depth ? launch_strips<T, Form, shallow_depth>(call) : 0;
  });
}

}  // namespace ambidex::cuda
