// A block keeps a tile of the 2-D grid in registers through all the sweeps of a pass. Each thread has a patch
// of it, and trades its first and last rows through shared memory.
#include "cuda/stencil/five_point.cuh"

namespace ambidex::cuda {
namespace {

using backend::StencilForm;

constexpr int patch_rows = 4;
constexpr int patches_across = 16;
constexpr int patches_down = 24;
constexpr int tile_rows = patches_down * patch_rows;
constexpr int tile_columns = patches_across * lane_columns;
// Beyond this, strips are quicker on an H200, because they overlap less.
constexpr std::int64_t most_bytes_per_multiprocessor = 96 << 10;

template <class T, StencilForm Form>
__global__ void __launch_bounds__(patches_across* patches_down)
    tile_kernel(const __grid_constant__ FivePointPass<T> pass, int sweeps, int overlap, int tiles_across) {
  // Two sets take turns, so that a sweep needs one barrier.
  __shared__ LaneValues<T> first_rows[2][patches_down][patches_across];
  __shared__ LaneValues<T> last_rows[2][patches_down][patches_across];
  const int across = threadIdx.x % patches_across;
  const int down = threadIdx.x / patches_across;
  const int tile_top = blockIdx.x / tiles_across * (tile_rows - 2 * overlap);
  const int tile_left = blockIdx.x % tiles_across * (tile_columns - 2 * overlap);
  const int top = tile_top - overlap + down * patch_rows;
  const int column = tile_left - overlap + across * lane_columns;
  const bool aligned = pass.aligned && column >= 0 && column < pass.columns.points;
  const auto fetch_patch = [&](const T* grid, LaneValues<T>(&rows)[patch_rows]) {
    if (aligned) {
#pragma unroll
      for (int r = 0; r < patch_rows; ++r)
        rows[r] = pass.template fetch<Reach::aligned>(grid, top + r, column);
    } else {
#pragma unroll
      for (int r = 0; r < patch_rows; ++r) rows[r] = pass.template fetch<Reach::edge>(grid, top + r, column);
    }
  };

  LaneValues<T> patch[patch_rows];
  LaneValues<T> sources[patch_rows] = {};
  unsigned held[patch_rows];
  fetch_patch(pass.input, patch);
  if (Form == StencilForm::five_point_with_source) fetch_patch(pass.source, sources);
#pragma unroll
  for (int r = 0; r < patch_rows; ++r) held[r] = pass.rows.holds(top + r) ? ~0U : pass.held_columns(column);

#pragma unroll 2
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    first_rows[sweep & 1][down][across] = patch[0];
    last_rows[sweep & 1][down][across] = patch[patch_rows - 1];
    __syncthreads();
    LaneValues<T> above = last_rows[sweep & 1][max(down - 1, 0)][across];
    const LaneValues<T> beneath = first_rows[sweep & 1][min(down + 1, patches_down - 1)][across];
#pragma unroll
    for (int r = 0; r < patch_rows; ++r) {
      const LaneValues<T> centre = patch[r];
      patch[r] = pass.template swept<Form>(sweep, above, centre, r + 1 < patch_rows ? patch[r + 1] : beneath,
                                           sources[r], held[r]);
      above = centre;
    }
  }

  if (column < tile_left || column >= min(tile_left + tile_columns - 2 * overlap, pass.columns.points))
    return;
  const int tile_bottom = min(tile_top + tile_rows - 2 * overlap, pass.rows.points);
#pragma unroll
  for (int r = 0; r < patch_rows; ++r) {
    if (top + r < tile_top || top + r >= tile_bottom) continue;
    if (aligned) {
      pass.template store<Reach::aligned>(patch[r], top + r, column);
    } else {
      pass.template store<Reach::edge>(patch[r], top + r, column);
    }
  }
}

}  // namespace

int sweep_in_tiles(const backend::Relaxation& call) {
  const int sweeps = deepest_pass(call);
  const auto overlap = static_cast<int>(round_up(sweeps, lane_columns));
  const int kept_rows = tile_rows - 2 * overlap;
  const int kept_columns = tile_columns - 2 * overlap;
  const std::int64_t across = divide_up(call.axes[2].points, kept_columns);
  const std::int64_t tiles = across * divide_up(call.axes[1].points, kept_rows);
  const std::int64_t bytes = tiles * kept_rows * kept_columns * static_cast<int>(itemsize(call.dtype));
  if (sweeps < 2 || bytes > most_bytes_per_multiprocessor * context().multiprocessors()) return 0;
  return visit_five_point(call, [&]<class T, StencilForm Form>() {
    launch(tile_kernel<T, Form>, {tiles, patches_across * patches_down}, FivePointPass<T>(call), sweeps,
           overlap, static_cast<int>(across));
    return sweeps;
  });
}

}  // namespace ambidex::cuda
