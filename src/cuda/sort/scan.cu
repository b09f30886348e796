// Running sums and products. CUB's single-pass scan combines tiles in an order that depends on timing, so its
// floating results vary from run to run. This one also reads and writes once, but in a fixed order.
#include <bit>
#include <type_traits>

#include "cuda/runtime/common.cuh"
#include "cuda/sort/scan.hpp"

namespace ambidex::cuda {
namespace {

template <class Element, bool Multiplies>
struct Combine {
  using T = Element;
  __device__ static T apply(T a, T b) {
    if constexpr (Multiplies) {
      return scalar::multiply(a, b);
    } else {
      return scalar::add(a, b);
    }
  }
};

/// A value, or nothing. No number leaves every other unchanged: 0 loses -0, and a complex 1 turns Inf to NaN.
template <class C>
struct Partial {
  typename C::T value = {};
  bool present = false;

  __device__ typename C::T before(typename C::T later) const {
    return present ? C::apply(value, later) : later;
  }
  __device__ void append(typename C::T later) { *this = {before(later), true}; }
};

template <class C>
__device__ typename C::T scan_warp(typename C::T value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const auto earlier = from_lane_below(value, distance);
    if (threadIdx.x % warp_size >= distance) value = C::apply(earlier, value);
  }
  return value;
}

// ---- Along memory. A block scans one tile of a row. Tiles form a tree with 32 branches: each publishes its
// total, the last of every 32 also that of all 32, and so on. What precedes a tile is then at most 31 totals
// from each level, and no tile waits for more than a few others in turn.

constexpr int tile_warps = 8;
constexpr int tile_rounds = 8;
constexpr int tree_levels = 6;
constexpr int branch_bits = 5;

template <class T>
constexpr int pack_size = sizeof(T) < 4 ? 4 : 16 / sizeof(T);
template <class T>
constexpr int tile_size = tile_warps* tile_rounds* warp_size* pack_size<T>;

template <class T>
struct alignas(sizeof(T) * pack_size<T>) Pack {
  T lane[pack_size<T>];
};

/// A total in 32-bit pieces, each beside a flag, so that one load says whether it has arrived.
template <class T>
struct Mailbox {
  static constexpr int size = (sizeof(T) + 3) / 4;
  volatile unsigned long long pieces[size];

  __device__ void post(T value) {
    unsigned words[size] = {};
    memcpy(words, &value, sizeof value);
    for (int i = 0; i < size; ++i) pieces[i] = 1ULL << 32 | words[i];
  }
  __device__ T await() const {
    unsigned words[size];
    for (int i = 0; i < size; ++i) {
      unsigned long long piece = pieces[i];
      while (piece == 0) piece = pieces[i];
      words[i] = static_cast<unsigned>(piece);
    }
    T value;
    memcpy(&value, words, sizeof value);
    return value;
  }
};

template <class T>
struct Tree {
  Mailbox<T>* boxes;
  std::int64_t tiles;  ///< In a row.

  __host__ __device__ std::int64_t level_start(int level) const {
    std::int64_t start = 0;
    for (int below = 0; below < level; ++below) start += tiles >> (branch_bits * below);
    return start;
  }
  __device__ Mailbox<T>& box(std::int64_t row, int level, std::int64_t index) const {
    return boxes[row * level_start(tree_levels) + level_start(level) + index];
  }
};

/// What precedes `tile` in its row, for the whole block. Warp w reads level w of the tree.
template <class C, class T = typename C::T>
__device__ Partial<C> look_back(const Tree<T>& tree, std::int64_t row, std::int64_t tile, T own_total) {
  __shared__ T level_totals[tree_levels];
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const auto digit = [&](int level) { return static_cast<int>(tile >> (branch_bits * level)) % warp_size; };
  if (threadIdx.x == 0) tree.box(row, 0, tile).post(own_total);
  if (warp < tree_levels && digit(warp) > 0) {
    const std::int64_t first = (tile >> (branch_bits * warp)) - digit(warp);
    const T total = scan_warp<C>(lane < digit(warp) ? tree.box(row, warp, first + lane).await() : T{});
    if (lane == digit(warp) - 1) {
      level_totals[warp] = total;
      if (warp == 0 && digit(0) == warp_size - 1)
        tree.box(row, 1, tile >> branch_bits).post(C::apply(total, own_total));
    }
  }
  __syncthreads();
  for (int level = 0; threadIdx.x == 0 && level + 1 < tree_levels && digit(level) == warp_size - 1; ++level) {
    own_total = C::apply(level_totals[level], own_total);
    if (level > 0) tree.box(row, level + 1, tile >> (branch_bits * (level + 1))).post(own_total);
  }
  Partial<C> earlier;
  for (int level = tree_levels - 1; level >= 0; --level) {
    if (digit(level) > 0) earlier.append(level_totals[level]);
  }
  return earlier;
}

template <class C, class T = typename C::T>
__global__ void __launch_bounds__(tile_warps* warp_size)
    scan_tiles(const T* input, T* output, std::int64_t length, Tree<T> tree) {
  constexpr int width = pack_size<T>;
  __shared__ T warp_totals[tile_warps];
  const std::int64_t row = blockIdx.x / tree.tiles;
  const std::int64_t tile = blockIdx.x % tree.tiles;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const std::int64_t start = row * length + tile * tile_size<T>;
  input += start;
  output += start;
  const auto size = static_cast<int>(min(length - tile * tile_size<T>, std::int64_t{tile_size<T>}));
  const bool packed = size == tile_size<T> &&
                      (reinterpret_cast<std::uintptr_t>(input) | reinterpret_cast<std::uintptr_t>(output)) %
                              sizeof(Pack<T>) ==
                          0;
  const auto place = [&](int round) { return ((warp * tile_rounds + round) * warp_size + lane) * width; };

  Pack<T> packs[tile_rounds];
#pragma unroll
  for (int round = 0; round < tile_rounds; ++round) {
    if (packed) {
      packs[round] = *reinterpret_cast<const Pack<T>*>(input + place(round));
    } else {
#pragma unroll
      for (int i = 0; i < width; ++i)
        packs[round].lane[i] = place(round) + i < size ? input[place(round) + i] : T{};
    }
  }

  Partial<C> running;
#pragma unroll
  for (Pack<T>& pack : packs) {
#pragma unroll
    for (int i = 1; i < width; ++i) pack.lane[i] = C::apply(pack.lane[i - 1], pack.lane[i]);
    const T through_lane = scan_warp<C>(pack.lane[width - 1]);
    const T before_lane = from_lane_below(through_lane, 1);
    Partial<C> before = running;
    if (lane > 0) before.append(before_lane);
#pragma unroll
    for (T& value : pack.lane) value = before.before(value);
    running.append(from_lane(through_lane, warp_size - 1));
  }
  if (lane == 0) warp_totals[warp] = running.value;
  __syncthreads();

  Partial<C> whole_tile;
  Partial<C> earlier_warps;
  for (int other = 0; other < tile_warps; ++other) {
    if (other == warp) earlier_warps = whole_tile;
    whole_tile.append(warp_totals[other]);
  }
  Partial<C> earlier = tree.tiles > 1 ? look_back<C>(tree, row, tile, whole_tile.value) : Partial<C>();
  if (earlier_warps.present) earlier.append(earlier_warps.value);

#pragma unroll
  for (int round = 0; round < tile_rounds; ++round) {
#pragma unroll
    for (T& value : packs[round].lane) value = earlier.before(value);
    if (packed) {
      *reinterpret_cast<Pack<T>*>(output + place(round)) = packs[round];
    } else {
#pragma unroll
      for (int i = 0; i < width; ++i) {
        if (place(round) + i < size) output[place(round) + i] = packs[round].lane[i];
      }
    }
  }
}

/// Rows shorter than a tile: a warp each.
template <class C, class T = typename C::T>
__global__ void __launch_bounds__(256)
    scan_short_rows(const T* input, T* output, std::int64_t rows, int length) {
  const std::int64_t row = (std::int64_t{blockIdx.x} * 256 + threadIdx.x) / warp_size;
  if (row >= rows) return;
  Partial<C> running;
  for (int first = 0; first < length; first += warp_size) {
    const int place = first + threadIdx.x % warp_size;
    const T value = running.before(scan_warp<C>(place < length ? input[row * length + place] : T{}));
    if (place < length) output[row * length + place] = value;
    running = {from_lane(value, warp_size - 1), true};
  }
}

// ---- Across memory. A thread walks down one stretch of a column. When there are too few columns to fill the
// card, the stretches' totals are found and scanned first.

struct Columns {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t stretch;
  std::int64_t stretches;
};

/// Writes each stretch's total if `totals_only`, and else the running values, which start from `totals`.
template <class C, class T = typename C::T>
__global__ void __launch_bounds__(256) scan_columns(const T* __restrict__ input, T* __restrict__ output,
                                                    const T* totals, Columns shape, bool totals_only) {
  constexpr int batch = 8;
  const std::int64_t task = std::int64_t{blockIdx.x} * 256 + threadIdx.x;
  const std::int64_t outer = task / shape.inner / shape.stretches;
  const std::int64_t part = task / shape.inner % shape.stretches;
  if (outer >= shape.outer) return;
  // The stretch is combined apart from what precedes it, which could be large enough to absorb each step.
  Partial<C> running;
  Partial<C> earlier;
  if (!totals_only && part > 0) earlier.append(totals[task - shape.inner]);
  std::int64_t at = (outer * shape.length + part * shape.stretch) * shape.inner + task % shape.inner;
  for (std::int64_t left = min(shape.stretch, shape.length - part * shape.stretch); left > 0; left -= batch) {
    T values[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) values[i] = i < left ? input[at + i * shape.inner] : T{};
#pragma unroll
    for (int i = 0; i < batch; ++i, at += shape.inner) {
      if (i < left) running.append(values[i]);
      if (i < left && !totals_only) output[at] = earlier.before(running.value);
    }
  }
  if (totals_only) output[task] = running.value;
}

template <class C, class T = typename C::T>
void scan_across(const T* input, T* output, std::int64_t outer, std::int64_t length, std::int64_t inner) {
  constexpr std::int64_t shortest_stretch = 64;
  const std::int64_t wanted_threads = 512 * context().multiprocessors();
  const std::int64_t cuts = wanted_threads / (outer * inner);
  // With a power of two, the totals of equal values are exact.
  const auto even = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(length / std::max<std::int64_t>(cuts, 1))));
  const std::int64_t stretch = std::max(cuts > 1 ? even : length, shortest_stretch);
  const Columns shape = {outer, length, inner, stretch, divide_up(length, stretch)};
  const std::int64_t tasks = outer * shape.stretches * inner;
  const Scratch totals(shape.stretches > 1 ? 2 * tasks : 0, sizeof(T));
  if (shape.stretches > 1) {
    launch(scan_columns<C>, {divide_up(tasks, 256), 256}, input, totals.data<T>() + tasks, nullptr, shape,
           true);
    scan_across<C>(totals.data<T>() + tasks, totals.data<T>(), outer, shape.stretches, inner);
  }
  launch(scan_columns<C>, {divide_up(tasks, 256), 256}, input, output, totals.data<T>(), shape, false);
}

template <class C, class T = typename C::T>
void scan_with(const backend::Scan& call) {
  const auto* input = static_cast<const T*>(call.input);
  auto* output = static_cast<T*>(call.output);
  if (call.inner > 1 || call.length < warp_size / 2)
    return scan_across<C>(input, output, call.outer, call.length, call.inner);
  if (call.length <= tile_size<T> / 4) {
    return launch(scan_short_rows<C>, {divide_up(call.outer * warp_size, 256), 256}, input, output,
                  call.outer, static_cast<int>(call.length));
  }
  Tree<T> tree = {nullptr, divide_up(call.length, tile_size<T>)};
  const Scratch boxes(call.outer * tree.level_start(tree_levels), sizeof(Mailbox<T>));
  boxes.clear();
  tree.boxes = boxes.data<Mailbox<T>>();
  launch(scan_tiles<C>, {call.outer * tree.tiles, tile_warps * warp_size}, input, output, call.length, tree);
}

}  // namespace

void scan(const backend::Scan& call) {
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T> || std::is_unsigned_v<T>) {
      (call.combine == Op::add ? scan_with<Combine<T, false>> : scan_with<Combine<T, true>>)(call);
    }
  });
}

}  // namespace ambidex::cuda
