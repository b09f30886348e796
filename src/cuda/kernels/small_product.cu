// cuBLAS's tiles are too large to give a small product to every multiprocessor, and choosing among them takes
// as long as the arithmetic. Here a warp sums a tile of 32 × 32 over its share of k, from operands that go
// straight from the cache to its registers. The shares meet in shared memory, in a fixed order.
#include <cooperative_groups.h>

#include "cuda/kernels/common.cuh"
#include "cuda/kernels/hopper.cuh"
#include "cuda/kernels/small_product.hpp"

namespace ambidex::cuda {
namespace {

constexpr int tile_side = 32;
constexpr int step_length = 16;  // Along k.
constexpr int wide_load_bytes = 16;
constexpr int block_warps = 4;
constexpr int block_threads = block_warps * warp_size;

/// The rows of a, or the columns of b.
template <class T>
struct Operand {
  const T* data;
  std::int64_t leading;
  std::int64_t batch_stride;
  int lines;
};

template <class T>
struct SmallProblem {
  Operand<T> a;
  Operand<T> b;
  T* c;
  std::int64_t c_leading;
  std::int64_t c_batch_stride;
  int k;
  double alpha;
  double beta;
  int tiles;   ///< In all the products.
  int shares;  ///< The warps to a tile: one, or those of a block, or those of a cluster.
};

#if __CUDA_ARCH__ >= 900
/// A lane's part of one step of one operand: four lines, by four places along k. The tensor cores do not mind
/// which those are, so they are neighbours, and come in wide loads whichever way the operand lies.
template <class T, bool AlongK, bool Aligned>
struct Patch {
  struct alignas(Aligned ? wide_load_bytes : sizeof(T)) Run {
    T values[Aligned ? wide_load_bytes / sizeof(T) : 1];
  };
  static constexpr int run_length = sizeof(Run) / sizeof(T);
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

/// For each pair of the lane's rows and each of its columns of b, a fragment of `multiply_fragments`.
using Sums = double[2][4][2][2];

template <class Left, class Right>
__device__ void add_step(Sums& sums, const Left& a, const Right& b) {
#pragma unroll
  for (int place = 0; place < 4; place += 2) {
#pragma unroll
    for (int row = 0; row < 4; row += 2) {
      const double left[2][2] = {{a.at(row, place), a.at(row, place + 1)},
                                 {a.at(row + 1, place), a.at(row + 1, place + 1)}};
#pragma unroll
      for (int column = 0; column < 4; ++column)
        multiply_fragments(sums[row / 2][column], left, {b.at(column, place), b.at(column, place + 1)});
    }
  }
}

/// Column-major, and padded against conflicts between banks.
using SharedTile = double[tile_side][tile_side + 1];

__device__ void put_aside(const Sums& sums, SharedTile& tile, int lane) {
#pragma unroll
  for (int row = 0; row < 4; ++row) {
#pragma unroll
    for (int column = 0; column < 8; ++column)
      tile[lane % 4 * 8 + column][lane / 4 * 4 + row] = sums[row / 2][column % 4][row % 2][column / 4];
  }
}

/// A tile's part of c.
template <class T>
struct Target {
  T* corner;
  int rows;
  int columns;
};

/// Each of a tile's warps adds up all the shares of some of its columns, and stores them.
template <int Shares, class T>
__device__ void finish(const SmallProblem<T>& p, const Target<T>& target, const SharedTile* partial) {
  constexpr int blocks = divide_up(Shares, block_warps);
  constexpr int columns = tile_side / Shares;
  const auto cluster = cooperative_groups::this_cluster();
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int first = (blockIdx.x * block_warps + warp) % Shares * columns;
  blocks > 1 ? cluster.sync() : __syncthreads();
  double totals[columns] = {};
#pragma unroll
  for (int share = 0; share < Shares; ++share) {
    const SharedTile* block = blocks > 1 ? cluster.map_shared_rank(partial, share / block_warps) : partial;
    const SharedTile& tile = block[Shares > 1 ? share % block_warps : warp];
#pragma unroll
    for (int j = 0; j < columns; ++j) totals[j] += tile[first + j][lane];
  }
  T* result = target.corner + first * p.c_leading + lane;
  const int count = lane < target.rows ? target.columns - first : 0;
#pragma unroll
  for (int j = 0; j < columns; ++j)
    totals[j] = p.alpha * totals[j] + p.beta * (p.beta != 0 && j < count ? result[j * p.c_leading] : 0);
#pragma unroll
  for (int j = 0; j < columns; ++j) {
    if (j < count) result[j * p.c_leading] = static_cast<T>(totals[j]);
  }
  if (blocks > 1) cluster.sync();  // No block's memory may go while another reads it.
}
#endif

template <class T, bool RowsAlongK, bool ColumnsAlongK, bool Aligned>
__global__ void __launch_bounds__(block_threads, 2) multiply_small(SmallProblem<T> p) {
#if __CUDA_ARCH__ >= 900
  __shared__ SharedTile partial[block_warps];
  const int lane = threadIdx.x % warp_size;
  const unsigned warp = blockIdx.x * block_warps + threadIdx.x / warp_size;
  const unsigned tile = warp / p.shares;
  const unsigned down = (p.a.lines + tile_side - 1) / tile_side;
  const unsigned across = (p.b.lines + tile_side - 1) / tile_side;
  const int row = tile % down * tile_side;
  const int column = tile / down % across * tile_side;
  const int product = tile / down / across;
  const bool is_spare = tile >= p.tiles;
  const int k = is_spare ? 0 : p.k;
  p.a.data += product * p.a.batch_stride;
  p.b.data += product * p.b.batch_stride;

  int step = warp % p.shares * step_length;
  Patch<T, RowsAlongK, Aligned> a[2];
  Patch<T, ColumnsAlongK, Aligned> b[2];
  const auto load = [&](int turn) {
    a[turn].load(p.a, row + lane / 4 * 4, step + lane % 4 * 4, k);
    b[turn].load(p.b, column + lane / 4 * 4, step + lane % 4 * 4, k);
  };
  Sums sums = {};
  load(0);
  while (step < k) {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      if (step >= k) break;
      step += p.shares * step_length;
      load(1 - turn);
      add_step(sums, a[turn], b[turn]);
    }
  }
  put_aside(sums, partial[threadIdx.x / warp_size], lane);

  const Target<T> target = {p.c + product * p.c_batch_stride + column * p.c_leading + row,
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

template <class T, bool Aligned>
constexpr void (*kernels[2][2])(SmallProblem<T>) = {
    {multiply_small<T, false, false, Aligned>, multiply_small<T, false, true, Aligned>},
    {multiply_small<T, true, false, Aligned>, multiply_small<T, true, true, Aligned>}};

/// Some Hopper cards have few float64 units.
bool suits_card() {
  static const bool suits = [] {
    int ratio = 0;
    check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, 0), "a product");
    return ratio <= 2 && has_hopper_code(kernels<float, true>[0][1]);
  }();
  return suits;
}

template <class T>
bool is_aligned(const BlasMatrix& matrix, std::int64_t length) {
  constexpr std::int64_t run = wide_load_bytes / sizeof(T);
  return reinterpret_cast<std::uintptr_t>(matrix.data) % wide_load_bytes == 0 && matrix.leading % run == 0 &&
         matrix.batch_stride % run == 0 && length % run == 0;
}

struct SmallPlan {
  int shares = 0;
  std::int64_t blocks = 0;
  double seconds = 0;
};

// Times, launches apart, fitted to 60 shapes in each precision on an H100.
constexpr double step_seconds = 0.42e-6;
template <class T>
constexpr double unaligned_slowdown = sizeof(T) == 4 ? 1.1 : 1.6;
constexpr double lone_block_turns = 1.6;  // It cannot hide its loads behind another block's arithmetic.
constexpr double finish_seconds(int shares) {
  return shares == 1 ? 1.4e-6 : shares == block_warps ? 0.7e-6 : 2e-6;
}

/// The time to beat: cuBLAS's by the same fit, up to where its fixed cost no longer matters.
template <class T>
double vendor_seconds(const Gemm& call, std::int64_t tiles) {
  constexpr double flops = sizeof(T) == 4 ? 53e12 : 87e12;
  constexpr double stored_bytes_per_second = 3e12;
  const double operations =
      2.0 * tile_side * tile_side * static_cast<double>(tiles) * static_cast<double>(call.k);
  const auto bytes = static_cast<double>(call.m * call.n * call.count * sizeof(T));
  return std::min(11.2e-6 + operations / flops + bytes / stored_bytes_per_second, 50e-6);
}

/// No shares if cuBLAS is faster.
template <class T>
SmallPlan plan_shares(const Gemm& call, std::int64_t tiles, bool aligned) {
  const int multiprocessors = context().multiprocessors();
  SmallPlan best = {.seconds = vendor_seconds<T>(call, tiles)};
  for (const int shares : {1, 4, 8, 16, 32}) {
    const std::int64_t blocks = divide_up(tiles * shares, block_warps);
    // Clusters of more than two blocks cannot fill the card, and would wait for each other.
    if (shares > 2 * block_warps && blocks > multiprocessors * 8 / 5) break;
    const auto turns = static_cast<double>(divide_up(blocks, multiprocessors));
    const auto steps = static_cast<double>(divide_up(call.k, shares * step_length));
    const double seconds =
        std::max(turns, lone_block_turns) *
        (finish_seconds(shares) + steps * step_seconds * (aligned ? 1 : unaligned_slowdown<T>));
    if (seconds < best.seconds) best = {shares, blocks, seconds};
  }
  return best;
}

template <class T>
bool multiply_if_faster(const Gemm& call) {
  const std::int64_t tiles = divide_up(call.m, tile_side) * divide_up(call.n, tile_side) * call.count;
  const bool aligned = is_aligned<T>(call.a, call.a.transposed ? call.k : call.m) &&
                       is_aligned<T>(call.b, call.b.transposed ? call.n : call.k);
  const SmallPlan plan = plan_shares<T>(call, tiles, aligned);
  if (plan.shares == 0 || !suits_card()) return false;

  const auto operand = [](const BlasMatrix& matrix, std::int64_t lines) {
    return Operand<T>{static_cast<const T*>(matrix.data), matrix.leading, matrix.batch_stride,
                      static_cast<int>(lines)};
  };
  const SmallProblem<T> problem = {operand(call.a, call.m),
                                   operand(call.b, call.n),
                                   static_cast<T*>(call.c.data),
                                   call.c.leading,
                                   call.c.batch_stride,
                                   static_cast<int>(call.k),
                                   call.alpha,
                                   call.beta,
                                   static_cast<int>(tiles),
                                   plan.shares};
  cudaLaunchAttribute cluster = {.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(plan.shares / block_warps), 1, 1};
  const cudaLaunchConfig_t config = {.gridDim = static_cast<unsigned>(plan.blocks),
                                     .blockDim = block_threads,
                                     .stream = context().stream,
                                     .attrs = &cluster,
                                     .numAttrs = plan.shares > block_warps ? 1U : 0U};
  const auto& choices = aligned ? kernels<T, true> : kernels<T, false>;
  check(cudaLaunchKernelEx(&config, choices[call.a.transposed][!call.b.transposed], problem), "a product");
  ++context().state.small_products;
  return true;
}

}  // namespace

bool small_product(const Gemm& call) {
  if (is_complex(call.dtype) || call.m <= 1 || call.n <= 1 || !context().is_hopper() ||
      !context().enabled(Feature::small_product) || context().knob(Knob::small_product) == 0) {
    return false;
  }
  return call.dtype == DType::float32 ? multiply_if_faster<float>(call) : multiply_if_faster<double>(call);
}

}  // namespace ambidex::cuda
