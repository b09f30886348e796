// cuBLAS's tiles are too large to give a small product to every multiprocessor, and choosing among them takes
// as long as the arithmetic. Here a warp sums one tile over its share of k, from operands that go straight
// from the cache to its registers. The shares meet in shared memory. When even so the tiles are too few, k is
// first cut into parts, which meet in global memory. Both are added in a fixed order.
#include <cooperative_groups.h>

#include "cuda/linalg/hopper.cuh"
#include "cuda/linalg/small_product.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

[[maybe_unused]] constexpr int tile_side = SmallPlan::long_side;
constexpr int block_warps = SmallPlan::block_warps;
constexpr int block_threads = block_warps * warp_size;

/// The rows of a, or the columns of b.
template <class T>
struct Operand {
  const T* data;
  std::int64_t leading;
  std::int64_t batch_stride;
  int lines;
  bool along_k;
};

/// How a warp reads b. A narrow tile takes little of it, so one kernel serves both of its layouts.
enum class Reading { across_k, along_k, narrow };

template <class T>
struct SmallProblem {
  Operand<T> a;
  Operand<T> b;
  T* c;
  std::int64_t c_row_stride;
  std::int64_t c_column_stride;
  std::int64_t c_batch_stride;
  int k;
  double alpha;
  double beta;
  int tiles;          ///< In all the products.
  int shares;         ///< The warps to a part: one, or those of a block, or those of a cluster.
  int parts;          ///< To a tile.
  double* part_sums;  ///< A column-major tile for each part, if a tile has several.
};

/// For each warp of a tile, how many parts have been written. Every launch leaves them at zero.
[[maybe_unused]] __device__ unsigned arrivals[SmallPlan::most_parted_blocks * block_warps];

#if __CUDA_ARCH__ >= 900
/// A lane's part of one step of one operand: four lines, by four places along k. The tensor cores do not mind
/// which those are, so they are neighbours, and come in wide loads whichever way the operand lies.
template <class T, bool AlongK, bool Aligned>
struct Patch {
  struct alignas(Aligned ? wide_access_bytes : sizeof(T)) Run {
    T values[Aligned ? wide_access_bytes / sizeof(T) : 1];
  };
  static constexpr int run_length = sizeof(Run) / sizeof(T);
  static constexpr int lines = 4;
  Run runs[4][4 / run_length];

  /// Entries beyond the operand are zero.
  __device__ void load(const Operand<T>& operand, int line, int place, int k) {
    const int major = AlongK ? line : place;
    const int minor = AlongK ? place : line;
    const int majors = (AlongK ? operand.lines : k) - major;
    const int minors = (AlongK ? k : operand.lines) - minor;
    const T* corner = operand.data + major * operand.leading + minor;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int j = 0; j < 4 / run_length; ++j) {
        runs[i][j] = {};
        if (i < majors && j * run_length < minors)
          runs[i][j] = reinterpret_cast<const Run*>(corner + i * operand.leading)[j];
      }
    }
  }

  __device__ double at(int line, int place) const {
    const int minor = AlongK ? place : line;
    return runs[AlongK ? line : place][minor / run_length].values[minor % run_length];
  }
};

/// The same for one line.
template <class T>
struct NarrowPatch {
  static constexpr int lines = 1;
  T values[4];

  __device__ void load(const Operand<T>& operand, int line, int place, int k) {
    const std::int64_t stride = operand.along_k ? 1 : operand.leading;
    const T* first = operand.data + (operand.along_k ? line * operand.leading : line) + place * stride;
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = line < operand.lines && place + i < k ? first[i * stride] : 0;
  }

  __device__ double at(int, int place) const { return values[place]; }
};

/// For each pair of the lane's rows and each of its lines of b, a fragment of `multiply_fragments`.
template <int Lines>
using Sums = double[2][Lines][2][2];

template <class Left, class Right>
__device__ void add_step(Sums<Right::lines>& sums, const Left& a, const Right& b) {
#pragma unroll
  for (int place = 0; place < 4; place += 2) {
#pragma unroll
    for (int row = 0; row < 4; row += 2) {
      const double left[2][2] = {{a.at(row, place), a.at(row, place + 1)},
                                 {a.at(row + 1, place), a.at(row + 1, place + 1)}};
#pragma unroll
      for (int column = 0; column < Right::lines; ++column)
        multiply_fragments(sums[row / 2][column], left, {b.at(column, place), b.at(column, place + 1)});
    }
  }
}

/// Column-major, and padded against conflicts between banks.
template <int Width>
using SharedTile = double[Width][tile_side + 1];

template <int Lines>
__device__ void put_aside(const Sums<Lines>& sums, SharedTile<8 * Lines>& tile, int lane) {
#pragma unroll
  for (int row = 0; row < 4; ++row) {
#pragma unroll
    for (int column = 0; column < 2 * Lines; ++column) {
      tile[lane % 4 * 2 * Lines + column][lane / 4 * 4 + row] =
          sums[row / 2][column % Lines][row % 2][column / Lines];
    }
  }
}

/// A tile's part of c.
template <class T>
struct Target {
  T* corner;
  int rows;
  int columns;
};

/// Publishes this part's `totals`, for the columns from `first`. The warp that comes last gets their sums
/// over all parts, and the answer true.
template <int Shares, int Width, int Columns, class T>
__device__ bool join_parts(const SmallProblem<T>& p, int first, double (&totals)[Columns]) {
  constexpr int tile_size = tile_side * Width;
  const int lane = threadIdx.x % warp_size;
  const int tile = blockIdx.x * block_warps / Shares / p.parts;
  const int part = blockIdx.x * block_warps / Shares % p.parts;
  double* sums = p.part_sums + tile * p.parts * tile_size + first * tile_side + lane;
#pragma unroll
  for (int j = 0; j < Columns; ++j) sums[part * tile_size + j * tile_side] = totals[j];
  __threadfence();
  __syncwarp();
  const unsigned earlier = lane == 0 ? atomicInc(&arrivals[tile * Shares + first / Columns], p.parts - 1) : 0;
  if (from_lane(earlier, 0) != p.parts - 1) return false;
  __threadfence();
#pragma unroll
  for (double& total : totals) total = 0;
  constexpr int together = 32 / Columns;  // Loads in flight hide their latency.
  for (int start = 0; start < p.parts; start += together) {
    double values[together][Columns];
#pragma unroll
    for (int i = 0; i < together; ++i) {
#pragma unroll
      for (int j = 0; j < Columns; ++j)
        values[i][j] = start + i < p.parts ? __ldcg(sums + (start + i) * tile_size + j * tile_side) : 0;
    }
#pragma unroll
    for (int i = 0; i < together; ++i) {
#pragma unroll
      for (int j = 0; j < Columns; ++j) totals[j] += values[i][j];
    }
  }
  return true;
}

/// Each of a part's warps adds up all the shares of some of its columns, and stores them.
template <int Shares, int Width, class T>
__device__ void finish(const SmallProblem<T>& p, const Target<T>& target, const SharedTile<Width>* partial) {
  constexpr int blocks = divide_up(Shares, block_warps);
  constexpr int columns = divide_up(Width, Shares);
  const auto cluster = cooperative_groups::this_cluster();
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int first = (blockIdx.x * block_warps + warp) % Shares * columns;
  blocks > 1 ? cluster.sync() : __syncthreads();
  if (first < min(Width, target.columns)) {
    double totals[columns] = {};
#pragma unroll
    for (int share = 0; share < Shares; ++share) {
      const auto* block = blocks > 1 ? cluster.map_shared_rank(partial, share / block_warps) : partial;
      const SharedTile<Width>& tile = block[Shares > 1 ? share % block_warps : warp];
#pragma unroll
      for (int j = 0; j < columns; ++j) totals[j] += tile[first + j][lane];
    }
    T* result = target.corner + first * p.c_column_stride + lane * p.c_row_stride;
    const bool is_last = Shares == 1 || p.parts == 1 || join_parts<Shares, Width>(p, first, totals);
    const int count = is_last && lane < target.rows ? target.columns - first : 0;
#pragma unroll
    for (int j = 0; j < columns; ++j)
      totals[j] =
          p.alpha * totals[j] + p.beta * (p.beta != 0 && j < count ? result[j * p.c_column_stride] : 0);
#pragma unroll
    for (int j = 0; j < columns; ++j) {
      if (j < count) result[j * p.c_column_stride] = static_cast<T>(totals[j]);
    }
  }
  if (blocks > 1) cluster.sync();  // No block's memory may go while another reads it.
}
#endif

template <class T, bool RowsAlongK, Reading Columns, bool Aligned>
__global__ void __launch_bounds__(block_threads,
                                  SmallPlan::resident_blocks(Columns == Reading::narrow, sizeof(T)))
    multiply_small(SmallProblem<T> p) {
#if __CUDA_ARCH__ >= 900
  using Right = std::conditional_t<Columns == Reading::narrow, NarrowPatch<T>,
                                   Patch<T, Columns == Reading::along_k, Aligned>>;
  constexpr int width = 8 * Right::lines;
  __shared__ SharedTile<width> partial[block_warps];
  const int lane = threadIdx.x % warp_size;
  const unsigned warp = blockIdx.x * block_warps + threadIdx.x / warp_size;
  const unsigned tile_warps = p.shares * p.parts;
  const unsigned tile = warp / tile_warps;
  const unsigned down = (p.a.lines + tile_side - 1) / tile_side;
  const unsigned across = (p.b.lines + width - 1) / width;
  // Narrow tiles that share rows of a run together, so that it comes from memory once.
  const int row = (Columns == Reading::narrow ? tile / across : tile) % down * tile_side;
  const int column = (Columns == Reading::narrow ? tile : tile / down) % across * width;
  const int product = tile / down / across;
  const bool is_spare = tile >= p.tiles;
  const int k = is_spare ? 0 : p.k;
  p.a.data += product * p.a.batch_stride;
  p.b.data += product * p.b.batch_stride;

  int step = warp % tile_warps * SmallPlan::step_length;
  Patch<T, RowsAlongK, Aligned> a[2];
  Right b[2];
  const auto load = [&](int turn) {
    a[turn].load(p.a, row + lane / 4 * 4, step + lane % 4 * 4, k);
    b[turn].load(p.b, column + lane / 4 * Right::lines, step + lane % 4 * 4, k);
  };
  Sums<Right::lines> sums = {};
  load(0);
  while (step < k) {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      if (step >= k) break;
      step += tile_warps * SmallPlan::step_length;
      load(1 - turn);
      add_step(sums, a[turn], b[turn]);
    }
  }
  put_aside(sums, partial[threadIdx.x / warp_size], lane);

  const Target<T> target = {
      p.c + product * p.c_batch_stride + column * p.c_column_stride + row * p.c_row_stride,
      is_spare ? 0 : p.a.lines - row, p.b.lines - column};
  switch (p.shares) {
    case 1: return finish<1>(p, target, partial);
    case 4: return finish<4>(p, target, partial);
    case 8: return finish<8>(p, target, partial);
    case 16: return finish<16>(p, target, partial);
    default: return finish<32>(p, target, partial);
  }
#endif
}

template <class T, bool RowsAlongK, bool Aligned>
constexpr void (*kernels[])(SmallProblem<T>) = {multiply_small<T, RowsAlongK, Reading::across_k, Aligned>,
                                                multiply_small<T, RowsAlongK, Reading::along_k, Aligned>,
                                                multiply_small<T, RowsAlongK, Reading::narrow, Aligned>};

template <class T>
auto kernel_for(bool rows_along_k, Reading columns, bool aligned) {
  const auto& choices = rows_along_k ? (aligned ? kernels<T, true, true> : kernels<T, true, false>)
                                     : (aligned ? kernels<T, false, true> : kernels<T, false, false>);
  return choices[static_cast<int>(columns)];
}

template <class T>
Operand<T> operand(const BlasMatrix& matrix, std::int64_t lines, bool along_k) {
  return {static_cast<const T*>(matrix.data), matrix.leading, matrix.batch_stride, static_cast<int>(lines),
          along_k};
}

template <class T>
bool multiply(const Gemm& call, const SmallPlan& plan) {
  SmallProblem<T> problem = {.a = operand<T>(call.a, call.m, call.a.transposed),
                             .b = operand<T>(call.b, call.n, !call.b.transposed),
                             .c = static_cast<T*>(call.c.data),
                             .c_row_stride = 1,
                             .c_column_stride = call.c.leading,
                             .c_batch_stride = call.c.batch_stride,
                             .k = static_cast<int>(call.k),
                             .alpha = call.alpha,
                             .beta = call.beta,
                             .shares = plan.shares,
                             .parts = plan.parts};
  if (plan.tile == SmallTile::flat) {  // It is a tall tile of cᵀ = bᵀ aᵀ.
    std::swap(problem.a, problem.b);
    std::swap(problem.c_row_stride, problem.c_column_stride);
  }
  const std::int64_t tiles = divide_up(call.m, plan.rows()) * divide_up(call.n, plan.columns()) * call.count;
  const auto part_sums = make_if_room<Scratch>(
      plan.parts > 1 ? tiles * plan.parts * plan.rows() * plan.columns() : 0, sizeof(double));
  if (!part_sums) return false;
  problem.tiles = static_cast<int>(tiles);
  problem.part_sums = part_sums->template data<double>();
  const Reading columns = plan.is_narrow()    ? Reading::narrow
                          : problem.b.along_k ? Reading::along_k
                                              : Reading::across_k;
  launch_clusters(kernel_for<T>(problem.a.along_k, columns, WideLoads::of(call).serve(plan.tile)),
                  {divide_up(tiles * plan.shares * plan.parts, block_warps), block_threads},
                  plan.shares / block_warps, problem);
  ++context().state.small_products;
  return true;
}

}  // namespace

WideLoads WideLoads::of(const Gemm& call) {
  return {takes_wide_access(call.a, call.a.transposed ? call.k : call.m, call.dtype),
          takes_wide_access(call.b, call.b.transposed ? call.n : call.k, call.dtype)};
}

bool small_product(const Gemm& call, const SmallPlan& plan) {
  static const bool has_code = has_hopper_code(kernel_for<float>(false, Reading::along_k, true));
  return has_code &&
         (call.dtype == DType::float32 ? multiply<float>(call, plan) : multiply<double>(call, plan));
}

}  // namespace ambidex::cuda
