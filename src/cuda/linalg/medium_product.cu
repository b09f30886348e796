// With a small k, storing the result takes as long as summing it. So the blocks are small, and several share
// a multiprocessor: while one stores, the others multiply. Operands of any layout are copied to shared memory
// value by value, several steps ahead, and widened on their way to the tensor cores. When the tiles are too
// few, the blocks of a cluster divide k, and add their results in a fixed order.
#include <cooperative_groups.h>

#include <utility>

#include "cuda/linalg/hopper.cuh"
#include "cuda/linalg/medium_product.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

constexpr int block_warps = 4;
constexpr int block_threads = block_warps * warp_size;
constexpr int step_length = MediumPlan::step_length;
[[maybe_unused]] constexpr int wide_run = wide_access_bytes / sizeof(float);

/// The rows of a, or the columns of b.
struct Operand {
  const float* data;
  std::int64_t line_stride;
  std::int64_t place_stride;
  std::int64_t batch_stride;
  int lines;
};

struct MediumProblem {
  Operand a;
  Operand b;
  float* c;
  std::int64_t c_leading;
  std::int64_t c_batch_stride;
  bool wide_stores;
  int k;
  int shares;  ///< The blocks to a tile, which form a cluster.
  int share_length;
  double alpha;
  float beta;
};

#if __CUDA_ARCH__ >= 900
constexpr int stage_count = 4;
constexpr int lines_per_copy = block_threads / step_length;
constexpr int padding = 4;  // Against conflicts between banks.

template <int Lines>
using Stage = float[step_length][Lines + padding];

template <int Rows, int Columns>
union SharedMemory {
  struct {
    Stage<Rows> a[stage_count];
    Stage<Columns> b[stage_count];
  } stages;
  float result[Columns][Rows + padding];
};

/// A thread's part in copying one operand, step after step. The lines beyond the operand are left as they
/// are, since nothing that they touch is stored.
template <int Lines>
class Feeder {
 public:
  __device__ Feeder(const Operand& operand, int product, int first_line, int first_place)
      : operand_(operand) {
    const bool along_k = operand.place_stride == 1;
    line_ = along_k ? threadIdx.x / step_length : threadIdx.x % lines_per_copy;
    place_ = along_k ? threadIdx.x % step_length : threadIdx.x / lines_per_copy;
    lines_left_ = operand.lines - first_line - line_;
    source_ = operand.data + product * operand.batch_stride +
              (std::int64_t{first_line} + line_) * operand.line_stride +
              (first_place + place_) * operand.place_stride;
  }

  __device__ void copy_step(Stage<Lines>& stage, int places_left) {
#pragma unroll
    for (int line = 0; line < Lines; line += lines_per_copy) {
      if (line < lines_left_)
        copy_or_clear(&stage[place_][line_ + line], source_ + line * operand_.line_stride,
                      place_ < places_left);
    }
    source_ += step_length * operand_.place_stride;
  }

 private:
  const Operand& operand_;
  const float* source_;
  int line_;
  int place_;
  int lines_left_;
};

/// One warp's part of a tile, as fragments of `multiply_fragments`.
template <int Rows, int Columns>
class WarpSums {
 public:
  __device__ void add_step(const Stage<Rows>& a, const Stage<Columns>& b) {
    double right[across][2];
#pragma unroll
    for (int j = 0; j < across; ++j) {
      right[j][0] = b[pair_][column_ + 8 * j + line_];
      right[j][1] = b[pair_ + 1][column_ + 8 * j + line_];
    }
#pragma unroll
    for (int i = 0; i < down; ++i) {
      const int row = row_ + 16 * i + line_;
      const double left[2][2] = {{a[pair_][row], a[pair_ + 1][row]},
                                 {a[pair_][row + 8], a[pair_ + 1][row + 8]}};
#pragma unroll
      for (int j = 0; j < across; ++j) multiply_fragments(sums_[i][j], left, right[j]);
    }
  }

  __device__ void put_aside(float (&result)[Columns][Rows + padding], double alpha) const {
#pragma unroll
    for (int i = 0; i < 2 * down; ++i) {
#pragma unroll
      for (int j = 0; j < 2 * across; ++j) {
        result[column_ + j / 2 * 8 + pair_ + j % 2][row_ + 8 * i + line_] =
            static_cast<float>(alpha * sums_[i / 2][j / 2][i % 2][j % 2]);
      }
    }
  }

 private:
  static constexpr int warps_down = std::max(Rows / 32, 1);
  static constexpr int down = Rows / warps_down / 16;
  static constexpr int across = Columns * warps_down / block_warps / 8;
  const int row_ = threadIdx.x / warp_size % warps_down * down * 16;
  const int column_ = threadIdx.x / warp_size / warps_down * across * 8;
  const int line_ = threadIdx.x % warp_size / 4;
  const int pair_ = threadIdx.x % 4 * 2;
  double sums_[down][across][2][2] = {};
};

/// Stores the `size` that lies within c, in runs of `Length` down the columns. Each block of a cluster adds
/// up all the shares of some runs.
template <int Length, bool Shared, int Rows, int Columns>
__device__ void store_tile(const MediumProblem& p, const float (&result)[Columns][Rows + padding],
                           float* corner, int2 size) {
  struct alignas(Length * sizeof(float)) Run {
    float values[Length];
  };
  constexpr int runs_down = Rows / Length;
  const int shares = Shared ? p.shares : 1;
#pragma unroll 4
  for (unsigned index = blockIdx.x % shares * block_threads + threadIdx.x;
       index < runs_down * min(size.y, Columns); index += shares * block_threads) {
    const int row = index % runs_down * Length;
    const int column = index / runs_down;
    if (row >= size.x) continue;
    const auto* own = reinterpret_cast<const Run*>(&result[column][row]);
    Run run = Shared ? Run{} : *own;
#pragma unroll
    for (int share = 0; share < (Shared ? MediumPlan::most_shares : 0); ++share) {
      const Run term =
          share < shares ? *cooperative_groups::this_cluster().map_shared_rank(own, share) : Run{};
#pragma unroll
      for (int i = 0; i < Length; ++i) run.values[i] += term.values[i];
    }
    Run& target = reinterpret_cast<Run&>(corner[column * p.c_leading + row]);
    if (p.beta != 0) {
      const Run old = target;
#pragma unroll
      for (int i = 0; i < Length; ++i) run.values[i] = fmaf(p.beta, old.values[i], run.values[i]);
    }
    target = run;
  }
}
#endif

template <int Rows, int Columns>
__global__ void __launch_bounds__(block_threads, resident_blocks({Rows, Columns}))
    multiply_medium(const __grid_constant__ MediumProblem p) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(float4) SharedMemory<Rows, Columns> shared;
  const unsigned down = (p.a.lines + Rows - 1U) / Rows;
  const unsigned across = (p.b.lines + Columns - 1U) / Columns;
  const unsigned tile = blockIdx.x / p.shares;
  const int row = tile % down * Rows;
  const int column = tile / down % across * Columns;
  const int product = tile / down / across;
  const int first_place = blockIdx.x % p.shares * p.share_length;
  const int places = min(p.share_length, p.k - first_place);

  Feeder<Rows> left(p.a, product, row, first_place);
  Feeder<Columns> right(p.b, product, column, first_place);
  const auto fetch = [&](int step) {
    if (const int places_left = places - step * step_length; places_left > 0) {
      left.copy_step(shared.stages.a[step % stage_count], places_left);
      right.copy_step(shared.stages.b[step % stage_count], places_left);
    }
    close_copy_group();
  };
#pragma unroll
  for (int step = 0; step < stage_count - 1; ++step) fetch(step);
  WarpSums<Rows, Columns> sums;
  for (int step = 0; step * step_length < places; ++step) {
    wait_for_copy_groups<stage_count - 2>();
    __syncthreads();
    fetch(step + stage_count - 1);
    sums.add_step(shared.stages.a[step % stage_count], shared.stages.b[step % stage_count]);
  }
  __syncthreads();
  sums.put_aside(shared.result, p.alpha);

  float* corner = p.c + product * p.c_batch_stride + column * p.c_leading + row;
  const int2 size = {p.a.lines - row, p.b.lines - column};
  if (p.shares == 1) {
    __syncthreads();
    p.wide_stores ? store_tile<wide_run, false, Rows>(p, shared.result, corner, size)
                  : store_tile<1, false, Rows>(p, shared.result, corner, size);
  } else {
    cooperative_groups::this_cluster().sync();
    p.wide_stores ? store_tile<wide_run, true, Rows>(p, shared.result, corner, size)
                  : store_tile<1, true, Rows>(p, shared.result, corner, size);
    cooperative_groups::this_cluster().sync();  // No block's memory may go while another reads it.
  }
#endif
}

template <std::size_t... Tiles>
constexpr auto list_kernels(std::index_sequence<Tiles...>) {
  return std::array{multiply_medium<medium_tiles[Tiles].rows, medium_tiles[Tiles].columns>...};
}

constexpr auto kernels = list_kernels(std::make_index_sequence<medium_tiles.size()>());

Operand operand(const BlasMatrix& matrix, std::int64_t lines, bool along_k) {
  return {static_cast<const float*>(matrix.data), along_k ? matrix.leading : 1, along_k ? 1 : matrix.leading,
          matrix.batch_stride, static_cast<int>(lines)};
}

}  // namespace

bool medium_product(const Gemm& call, const MediumPlan& plan) {
  static const bool has_code = has_hopper_code(kernels[0]);
  if (!has_code) return false;
  const MediumTile tile = medium_tiles[plan.tile];
  const std::int64_t tiles = divide_up(call.m, tile.rows) * divide_up(call.n, tile.columns) * call.count;
  const MediumProblem problem = {operand(call.a, call.m, call.a.transposed),
                                 operand(call.b, call.n, !call.b.transposed),
                                 static_cast<float*>(call.c.data),
                                 call.c.leading,
                                 call.c.batch_stride,
                                 takes_wide_access(call.c, call.m, call.dtype),
                                 static_cast<int>(call.k),
                                 plan.shares,
                                 static_cast<int>(divide_up(call.k, plan.shares * step_length) * step_length),
                                 call.alpha,
                                 static_cast<float>(call.beta)};
  launch_clusters(kernels[plan.tile], {tiles * plan.shares, block_threads}, plan.shares, problem);
  ++context().state.medium_products;
  return true;
}

}  // namespace ambidex::cuda
