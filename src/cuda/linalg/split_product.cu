// a b = hi·hi + hi·lo + lo·hi, with the operands laid out as split_planes.hpp describes. One block stays on
// each multiprocessor and takes tile after tile. One of its threads feeds a ring of stages through the copy
// engine, and two warp groups each own 64 rows of the tile.
//
// The tensor cores truncate as they accumulate, which would bias a long sum. So they sum one stretch from
// zero, small terms first, and ordinary additions carry that into the total. While one group adds, the other
// multiplies. A long k may be cut into segments, whose totals meet in the result.
#include "cuda/linalg/hopper.cuh"
#include "cuda/linalg/split_planes.hpp"
#include "cuda/linalg/split_product.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

constexpr int group_threads = 128;
constexpr int group_rows = 64;
constexpr int tile_rows = 2 * group_rows;
constexpr int shared_capacity = 220 << 10;
constexpr int swizzle_alignment = 1024;
// Blocks that run together cover this many rows of tiles, so that they share operands in the cache.
[[maybe_unused]] constexpr int band_tiles = 12;

template <int Columns>
struct Ring {
  struct Stage {
    char left[tile_rows * stretch_bytes];
    char right[Columns * stretch_bytes];
  };
  static constexpr int size = shared_capacity / sizeof(Stage);

  Stage stages[size];
  Barrier filled[size];
  Barrier emptied[size];
};

/// Row-major: the result has a row for each line of `left`.
struct Problem {
  Planes left;
  Planes right;
  const unsigned* unfit;
  float* result;
  std::int64_t leading;
  std::int64_t batch_stride;
  int rows;
  int columns;
  int stretches;
  int segment_stretches;
  float alpha;
  bool accumulate;
  bool upper_only;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

template <int Size>
struct Cursor {
  int stage = 0;
  unsigned parity = 0;

  __device__ void advance() {
    if (++stage < Size) return;
    stage = 0;
    parity ^= 1;
  }
};

/// Calls `visit(matrix, first_row, first_column)` for each of this block's tiles.
template <int Columns, class Visit>
__device__ void for_each_tile(const Problem& problem, Visit visit) {
  const auto down = static_cast<int>(problem.left.matrix_lines / tile_rows);
  const auto across = static_cast<int>(problem.right.matrix_lines / Columns);
  const auto all = static_cast<int>(problem.left.padded_count / tile_rows) * across;
  for (int turn = blockIdx.x; turn < all; turn += gridDim.x) {
    const int tile = turn % (down * across);
    const int band_start = tile / (band_tiles * across) * band_tiles;
    const int height = min(band_tiles, down - band_start);
    const int within = tile - band_start * across;
    const int row = (band_start + within % height) * tile_rows;
    const int column = within / height * Columns;
    if (!problem.upper_only || column + Columns > row) visit(turn / (down * across), row, column);
  }
}

template <int Columns>
__device__ void feed(const Problem& problem, Ring<Columns>& ring) {
  Cursor<Ring<Columns>::size> at;
  for_each_tile<Columns>(problem, [&](int matrix, int row, int column) {
    row += matrix * static_cast<int>(problem.left.matrix_lines);
    column += matrix * static_cast<int>(problem.right.matrix_lines);
    for (std::int64_t stretch = 0; stretch < problem.stretches; ++stretch, at.advance()) {
      auto& stage = ring.stages[at.stage];
      Barrier& filled = ring.filled[at.stage];
      ring.emptied[at.stage].wait(at.parity ^ 1);
      filled.arrive_expecting(sizeof stage);
      copy_bulk(stage.left, problem.left.data + (stretch * problem.left.padded_count + row) * stretch_bytes,
                sizeof stage.left, filled);
      copy_bulk(stage.right,
                problem.right.data + (stretch * problem.right.padded_count + column) * stretch_bytes,
                sizeof stage.right, filled);
    }
  });
}

/// How the tensor cores find lines of 128 swizzled bytes in shared memory. Adding 2 moves 16 halves along.
__device__ std::uint64_t describe(const char* lines) {
  constexpr std::uint64_t eight_lines = 8 * stretch_bytes / 16;
  return (shared_address(lines) & 0x3ffff) >> 4 | 1ULL << 16 | eight_lines << 32 | 1ULL << 62;
}

#define AMBIDEX_8_SUMS(i)                                                                    \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define AMBIDEX_32_SUMS(i) \
  AMBIDEX_8_SUMS(i), AMBIDEX_8_SUMS(i + 8), AMBIDEX_8_SUMS(i + 16), AMBIDEX_8_SUMS(i + 24)
#define AMBIDEX_FIRST_64_OPERANDS                                                                        \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
  "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, " \
  "%42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, " \
  "%62, %63"

/// Queues sums = a b over 16 values of k, plus the old sums if `Keep`.
template <bool Keep>
__device__ void multiply(float (&sums)[64], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" AMBIDEX_FIRST_64_OPERANDS
               "}, %64, %65, %66, 1, 1, 0, 0;"
               : AMBIDEX_32_SUMS(0), AMBIDEX_32_SUMS(32)
               : "l"(a), "l"(b), "n"(int{Keep}));
}

template <bool Keep>
__device__ void multiply(float (&sums)[96], std::uint64_t a, std::uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {" AMBIDEX_FIRST_64_OPERANDS
      ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, "
      "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95}, %96, %97, %98, 1, 1, 0, 0;"
      : AMBIDEX_32_SUMS(0), AMBIDEX_32_SUMS(32), AMBIDEX_32_SUMS(64)
      : "l"(a), "l"(b), "n"(int{Keep}));
}

/// The groups queue their stretches in turn. Left alone they can fall into step, and the tensor cores then
/// idle while both add, which takes up to half as long again.
__device__ void wait_for_turn(int group) {
  asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(2 * group_threads) : "memory");
}

__device__ void give_turn(int group) {
  asm volatile("bar.arrive %0, %1;" ::"r"(1 + group), "n"(2 * group_threads) : "memory");
}

template <int Count>
__device__ void sum_stretch(float (&sums)[Count], std::uint64_t a, std::uint64_t b, int group) {
  constexpr int second = 2;
  constexpr int lo = 4;
  wait_for_turn(group);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  multiply<false>(sums, a + lo, b);
  multiply<true>(sums, a + lo + second, b + second);
  multiply<true>(sums, a, b + lo);
  multiply<true>(sums, a + second, b + lo + second);
  multiply<true>(sums, a, b);
  multiply<true>(sums, a + second, b + second);
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  give_turn(1 - group);
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");  // Keeps their uses after the wait.
}

/// A thread holds pairs of neighbours, 8 columns apart, in two rows that are 8 apart.
template <int Count>
__device__ void store_tile(const Problem& problem, const float (&totals)[Count], int matrix, int row,
                           int column, bool accumulate) {
  // Atomic additions flush subnormal numbers. A total is a multiple of 2^-48, and alpha at least 2^-20.
  constexpr float smallest_atomic_scale = 0x1p-58F;
  // Otherwise the compiler works out every address before the sum begins, and spills them.
  asm volatile("" : "+r"(matrix), "+r"(row), "+r"(column));
  float* const result = problem.result + matrix * problem.batch_stride;
  const float* const left_scales = problem.left.scales + matrix * problem.left.matrix_lines;
  const float* const right_scales = problem.right.scales + matrix * problem.right.matrix_lines;
  const int thread = threadIdx.x % group_threads;
  // The warp fetches the columns' scales at once, because a load between stores would be waited for.
  float2 fetched[Count / warp_size];
#pragma unroll
  for (int k = 0; k < Count / warp_size; ++k)
    fetched[k] = reinterpret_cast<const float2*>(right_scales + column)[k * warp_size + thread % warp_size];
  row += thread / warp_size * 16 + thread % warp_size / 4;
  column += thread % 4 * 2;
  const bool paired =
      problem.leading % 2 == 0 && reinterpret_cast<std::uintptr_t>(result) % sizeof(float2) == 0;
  const float row_scales[2] = {left_scales[row], left_scales[row + 8]};
#pragma unroll
  for (int pair = 0; pair < Count / 2; ++pair) {
    const int i = row + pair % 2 * 8;
    const int j = column + pair / 2 * 8;
    const float2 held = fetched[pair / 2 * 4 / warp_size];
    const int holder = pair / 2 * 4 % warp_size + thread % 4;
    const float2 scales = {from_lane(held.x, holder), from_lane(held.y, holder)};
    const float2 scale = {row_scales[pair % 2] * scales.x, row_scales[pair % 2] * scales.y};
    const float2 value = {totals[2 * pair] * problem.alpha * scale.x,
                          totals[2 * pair + 1] * problem.alpha * scale.y};
    float* target = result + i * problem.leading + j;
    if (i >= problem.rows || j >= problem.columns) continue;
    const bool both = j + 1 < problem.columns;
    // Nothing else writes these elements. The atomic form only spares waiting for a load.
    if (accumulate && fminf(scale.x, scale.y) < smallest_atomic_scale) {
      target[0] += value.x;
      if (both) target[1] += value.y;
    } else if (paired && both && accumulate) {
      atomicAdd(reinterpret_cast<float2*>(target), value);
    } else if (paired && both) {
      *reinterpret_cast<float2*>(target) = value;
    } else if (accumulate) {
      atomicAdd(target, value.x);
      if (both) atomicAdd(target + 1, value.y);
    } else {
      target[0] = value.x;
      if (both) target[1] = value.y;
    }
  }
}

template <int Columns>
__device__ void consume(const Problem& problem, Ring<Columns>& ring, int group) {
  Cursor<Ring<Columns>::size> at;
  float sums[Columns / 2] = {};
  if (group == 1) give_turn(0);
  for_each_tile<Columns>(problem, [&](int matrix, int row, int column) {
    for (int first = 0; first < problem.stretches; first += problem.segment_stretches) {
      float totals[Columns / 2] = {};
      for (int left = min(problem.stretches - first, problem.segment_stretches); left > 0;
           --left, at.advance()) {
        const auto& stage = ring.stages[at.stage];
        ring.filled[at.stage].wait(at.parity);
        sum_stretch(sums, describe(stage.left + group * group_rows * stretch_bytes), describe(stage.right),
                    group);
        if (threadIdx.x % warp_size == 0) ring.emptied[at.stage].arrive();
#pragma unroll
        for (int i = 0; i < Columns / 2; ++i) totals[i] += sums[i];
      }
      store_tile(problem, totals, matrix, row + group * group_rows, column, problem.accumulate || first > 0);
    }
  });
  if (group == 0) wait_for_turn(0);
}

#endif

template <int Columns>
__global__ void __launch_bounds__(3 * group_threads, 1)
    multiply_tiles(const __grid_constant__ Problem problem) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ char shared_bytes[];
  if (*problem.unfit != 0) return;
  auto& ring =
      *reinterpret_cast<Ring<Columns>*>(shared_bytes + -shared_address(shared_bytes) % swizzle_alignment);
  if (threadIdx.x < ring.size) {
    ring.filled[threadIdx.x].start(1);
    ring.emptied[threadIdx.x].start(2 * group_threads / warp_size);
  }
  __syncthreads();
  const int group = from_lane(threadIdx.x / group_threads, 0);
  if (group == 2) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x % group_threads == 0) feed(problem, ring);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    consume(problem, ring, group);
  }
#endif
}

/// False when the card runs the portable PTX, in which the kernel is empty.
bool has_machine_code() {
  static const bool found = [] {
    cudaFuncAttributes attributes = {};
    check(cudaFuncGetAttributes(&attributes, multiply_tiles<128>), "loading a kernel");
    return attributes.numRegs >= 128;
  }();
  return found;
}

template <int Columns>
void launch_tiles(const Problem& problem, std::int64_t blocks) {
  constexpr int shared_bytes = sizeof(Ring<Columns>) + swizzle_alignment;
  allow_shared_bytes<multiply_tiles<Columns>>(shared_bytes);
  launch(multiply_tiles<Columns>, {blocks, 3 * group_threads, shared_bytes}, problem);
}

// In seconds: one step along k of a tile of 128 and of 192 columns, storing a column of a tile, converting
// one value, and the launches. With these, an H100 took the split only where it won, on the shapes of
// bench_gpu.
constexpr double step_seconds[] = {17.5e-9, 24.5e-9};
constexpr double store_seconds = 15e-9;
constexpr double conversion_seconds = 4.5e-12;
constexpr double launch_seconds = 22e-6;
constexpr double sgemm_flops = 50e12;
// For shorter sums SGEMM's error falls below that of the split itself.
constexpr std::int64_t shortest_examined = 512;
constexpr std::int64_t largest_extent = 1 << 22;

struct Plan {
  int columns;
  std::int64_t blocks;
  double seconds;
};

/// With few tiles SGEMM divides k, which lowers its error most where all terms have one sign. On an H100 it
/// made up to 32 parts for the smallest results, and up to 8 for larger ones. These counts match its error.
std::int64_t segments_for(const Gemm& call) {
  constexpr std::int64_t smallest_entries = 2'500'000;
  constexpr std::int64_t most_divided_entries = 1 << 23;
  const std::int64_t entries = call.m * call.n;
  if (entries > most_divided_entries || call.count > 1) return 1;
  const double root_per_segment = entries <= smallest_entries ? 14 : 20;
  return std::max<std::int64_t>(static_cast<std::int64_t>(std::sqrt(call.k) / root_per_segment), 1);
}

Plan plan_tiles(const Gemm& call, int columns, int multiprocessors) {
  const std::int64_t tiles = divide_up(call.n, tile_rows) * divide_up(call.m, columns) * call.count;
  const double tile_seconds = static_cast<double>(call.k) * step_seconds[columns == 128 ? 0 : 1] +
                              static_cast<double>(segments_for(call) * columns) * store_seconds;
  return {columns, std::min<std::int64_t>(tiles, multiprocessors),
          launch_seconds + static_cast<double>((call.m + call.n) * call.k * call.count) * conversion_seconds +
              static_cast<double>(divide_up(tiles, multiprocessors)) * tile_seconds};
}

/// Whether scaling the totals, which lie far inside the range, keeps them there.
bool is_moderate_factor(double alpha) { return std::abs(alpha) >= 0x1p-20 && std::abs(alpha) <= 0x1p20; }

bool is_eligible(const Gemm& call, const SplitOptions& options) {
  return call.dtype == DType::float32 && is_moderate_factor(call.alpha) &&
         (call.beta == 0 || call.beta == 1) && (call.k >= shortest_examined || !options.examine) &&
         std::max({call.m * call.count, call.n * call.count, call.k}) <= largest_extent &&
         context().is_hopper() && context().enabled(Feature::split_product) &&
         context().knob(Knob::split_product) != 0;
}

Lines lines_of(const BlasMatrix& matrix, std::int64_t count, bool lines_are_columns) {
  const bool along_memory = lines_are_columns != matrix.transposed;
  return {static_cast<const float*>(matrix.data), count, along_memory ? matrix.leading : 1,
          along_memory ? 1 : matrix.leading, matrix.batch_stride};
}

/// Nothing if SGEMM would be faster.
std::optional<Plan> plan_split(const Gemm& call, const SplitOptions& options) {
  if (!is_eligible(call, options)) return std::nullopt;
  const int multiprocessors = context().multiprocessors() - options.spare_multiprocessors;
  const Plan narrow = plan_tiles(call, 128, multiprocessors);
  const Plan wide = plan_tiles(call, 192, multiprocessors);
  const Plan& plan = wide.seconds < narrow.seconds ? wide : narrow;
  const double operations =
      2.0 * static_cast<double>(call.m * call.n) * static_cast<double>(call.k * call.count);
  return plan.seconds <= operations / sgemm_flops && has_machine_code() ? std::optional(plan) : std::nullopt;
}

}  // namespace

bool suits_split_product(const Gemm& call) { return plan_split(call, {}).has_value(); }

bool split_product(const Gemm& call, const SplitOptions& options) {
  const std::optional<Plan> plan = plan_split(call, options);
  if (!plan) return false;

  // The column-major c = a b is the row-major cᵀ = bᵀ aᵀ.
  const auto operands =
      make_if_room<SplitOperands>(lines_of(call.b, call.n, true), tile_rows, lines_of(call.a, call.m, false),
                                  plan->columns, call.k, call.count, options.examine);
  if (!operands) return false;
  const std::int64_t stretches = divide_up(call.k, stretch_length);
  const Problem problem = {operands->left,
                           operands->right,
                           operands->unfit_flag(),
                           static_cast<float*>(call.c.data),
                           call.c.leading,
                           call.c.batch_stride,
                           static_cast<int>(call.n),
                           static_cast<int>(call.m),
                           static_cast<int>(stretches),
                           static_cast<int>(divide_up(stretches, segments_for(call))),
                           static_cast<float>(call.alpha),
                           call.beta == 1,
                           options.lower_only};
  // The kernel is queued before the verdict is known, so the GPU never waits for the host.
  (plan->columns == 128 ? launch_tiles<128> : launch_tiles<192>)(problem, plan->blocks);
  if (options.examine && !operands->is_fit()) return false;
  context().state.split_products += call.count;
  return true;
}

}  // namespace ambidex::cuda
