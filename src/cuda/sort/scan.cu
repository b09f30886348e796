// Running sums, products and extremes. CUB's single-pass scan combines tiles in an order that depends on
// timing, so its floating results vary from run to run. This one also reads and writes once, but in a fixed
// order.
//
// Each piece of the work is scanned in the elements' own type, and again in one of unlimited range if that
// was not enough. What passes from piece to piece always has the wider type.
#include <bit>
#include <limits>
#include <type_traits>

#include "base/scalar/totals.hpp"
#include "cuda/runtime/calls.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

using scalar::convert;

template <class T, bool Multiplies>
struct TotalOf {
  using Type = typename std::conditional_t<Multiplies, scalar::Product<T>, scalar::Sum<T>>::Total;
};
template <scalar::Integer T, bool Multiplies>
struct TotalOf<T, Multiplies> {
  using Type = T;
};

template <Op Operation, class T>
__device__ T combined(T a, T b) {
  if constexpr (Operation == Op::maximum)
    return scalar::maximum(a, b);
  else if constexpr (Operation == Op::minimum)
    return scalar::minimum(a, b);
  else
    return Operation == Op::multiply ? scalar::multiply(a, b) : scalar::add(a, b);
}

template <class T>
constexpr T highest = scalar::Integer<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();
template <class T>
constexpr T lowest = scalar::Integer<T> ? std::numeric_limits<T>::min() : -highest<T>;

/// An overflow shows in every result that is made from it, so steps need no check for it if their results are
/// inspected. A product can lose digits to underflow and then grow again, so the least one is kept.
template <class Element, Op Operation, bool IsChecked>
struct LightSteps {
  using T = Element;
  static constexpr bool may_underflow = Operation == Op::multiply && IsChecked;
  T least = convert<T>(1);

  __device__ T apply(T a, T b) {
    const T result = combined<Operation>(a, b);
    if constexpr (may_underflow && scalar::is_complex_number<T>) {
      if (scalar::is_tiny(result)) least = result;
    } else if constexpr (may_underflow) {
      least = fmin(least, fabs(result));
    }
    return result;
  }
  __device__ bool has_lost_digits() const {
    if constexpr (may_underflow) return scalar::is_tiny(least);
    return false;
  }
};

/// Combines values of type T, and notes whether that may have left their range, unless T is `Total`.
template <class Element, class WiderType, Op Operation>
struct Combine {
  using T = Element;
  using Total = WiderType;
  using Wider = Combine<Total, Total, Operation>;
  using Steps = LightSteps<T, Operation, !std::is_same_v<T, Total>>;
  static constexpr bool is_checked = !std::is_same_v<T, Total>;
  static constexpr bool multiplies = Operation == Op::multiply;
  bool is_doubtful = false;

  /// What stands in for elements beyond the end. It arouses no doubt.
  __device__ static T padding() {
    if constexpr (Operation == Op::maximum)
      return lowest<T>;
    else if constexpr (Operation == Op::minimum)
      return highest<T>;
    else
      return convert<T>(multiplies ? 1 : 0);
  }

  __device__ T apply(T a, T b) {
    const T result = combined<Operation>(a, b);
    if constexpr (is_checked)
      is_doubtful |= !scalar::isfinite(result) | (multiplies && scalar::is_tiny(result));
    return result;
  }

  /// Judges a result that `Steps` gave.
  __device__ void inspect(T result) {
    if constexpr (is_checked) is_doubtful |= !scalar::isfinite(result);
  }

  /// `total` as a T, for `complete`.
  __device__ T narrow(Total total) {
    const T result = convert<T>(total);
    if constexpr (is_checked) {
      const bool fits = scalar::isfinite(result) && !(multiplies && scalar::is_tiny(result));
      is_doubtful |= !fits && !scalar::is_special(total);
    }
    return result;
  }

  /// The last operation of a result, which leaves the range only if the result does. A complex product has
  /// steps within it.
  __device__ T complete(T a, T b) {
    const T result = combined<Operation>(a, b);
    if constexpr (is_checked && multiplies && scalar::is_complex_number<T>)
      is_doubtful |= !scalar::isfinite(result);
    return result;
  }
};

/// A value, or nothing. No number leaves every other unchanged: 0 loses -0, and a complex 1 turns Inf to NaN.
template <class C>
struct Partial {
  typename C::T value = {};
  bool present = false;

  __device__ typename C::T before(C& combine, typename C::T later) const {
    return present ? combine.apply(value, later) : later;
  }
  __device__ void append(C& combine, typename C::T later) { *this = {before(combine, later), true}; }
};

/// Only the first `Lanes` lanes get their running values.
template <int Lanes = warp_size, class C>
__device__ typename C::T scan_warp(C& combine, typename C::T value) {
#pragma unroll
  for (int distance = 1; distance < Lanes; distance *= 2) {
    const auto earlier = from_lane_below(value, distance);
    if (threadIdx.x % warp_size >= distance) value = combine.apply(earlier, value);
  }
  return value;
}

/// A warp continues `running` through `length` elements, and writes the running values. Each lane takes
/// `Width` neighbours at a time.
template <int Width, class C, class Element>
__device__ void scan_by_warp(C& combine, Partial<C> running, const Element* input, Element* output,
                             int length) {
  using T = typename C::T;
  const int lane = threadIdx.x % warp_size;
  for (int first = 0; first < length; first += warp_size * Width) {
    const int place = first + lane * Width;
    T values[Width];
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      values[i] = place + i < length ? convert<T>(input[place + i]) : C::padding();
      if (i > 0) values[i] = combine.apply(values[i - 1], values[i]);
    }
    const T last = running.before(combine, scan_warp(combine, values[Width - 1]));
    if constexpr (Width > 1) {
      const T before_lane = from_lane_below(last, 1);
      if (lane > 0) running = {before_lane, true};
    }
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      if (place + i < length)
        output[place + i] = convert<Element>(i + 1 < Width ? running.before(combine, values[i]) : last);
    }
    running = {from_lane(last, warp_size - 1), true};
  }
}

/// The total of `length` elements, in every lane.
template <class C, class Element, class T = typename C::T>
__device__ T total_by_warp(C& combine, const Element* input, int length) {
  const int lane = threadIdx.x % warp_size;
  T own = lane < length ? convert<T>(input[lane]) : C::padding();
  for (int place = lane + warp_size; place < length; place += warp_size)
    own = combine.apply(own, convert<T>(input[place]));
  return from_lane(scan_warp(combine, own), warp_size - 1);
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

// The blocks for which registers must suffice. The seldom used wide arithmetic would otherwise take more.
template <class T>
constexpr int resident_tiles = scalar::is_complex_number<T> ? 3 : 4;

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
    for (bool is_complete = false; !is_complete;) {
      is_complete = true;
#pragma unroll
      for (int i = 0; i < size; ++i) {
        const unsigned long long piece = pieces[i];
        is_complete &= piece != 0;
        words[i] = static_cast<unsigned>(piece);
      }
    }
    T value;
    memcpy(&value, words, sizeof value);
    return value;
  }
};

template <class T>
struct Tree {
  explicit Tree(std::int64_t tiles_in_row) : tiles(static_cast<unsigned>(tiles_in_row)) {
    for (int level = 0; level < tree_levels; ++level)
      level_starts[level + 1] = level_starts[level] + (tiles >> (branch_bits * level));
  }

  __host__ __device__ std::int64_t boxes_in_row() const { return level_starts[tree_levels]; }
  __device__ Mailbox<T>& box(unsigned row, int level, unsigned index) const {
    return boxes[row * boxes_in_row() + level_starts[level] + index];
  }

  unsigned tiles;  ///< In a row.
  unsigned level_starts[tree_levels + 1] = {};
  Mailbox<T>* boxes = nullptr;
};

/// What precedes `tile` in its row, for the whole block. Warp w reads level w of the tree.
template <class C, class T = typename C::T>
__device__ Partial<C> look_back(const Tree<T>& tree, unsigned row, unsigned tile, T own_total) {
  __shared__ T level_totals[tree_levels];
  C combine;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const auto digit = [&](int level) { return static_cast<int>(tile >> (branch_bits * level)) % warp_size; };
  if (threadIdx.x == 0) tree.box(row, 0, tile).post(own_total);
  if (warp < tree_levels && digit(warp) > 0) {
    const unsigned first = (tile >> (branch_bits * warp)) - digit(warp);
    const T total =
        scan_warp(combine, lane < digit(warp) ? tree.box(row, warp, first + lane).await() : C::padding());
    if (lane == digit(warp) - 1) {
      level_totals[warp] = total;
      if (warp == 0 && digit(0) == warp_size - 1)
        tree.box(row, 1, tile >> branch_bits).post(combine.apply(total, own_total));
    }
  }
  __syncthreads();
  for (int level = 0; threadIdx.x == 0 && level + 1 < tree_levels && digit(level) == warp_size - 1; ++level) {
    own_total = combine.apply(level_totals[level], own_total);
    if (level > 0) tree.box(row, level + 1, tile >> (branch_bits * (level + 1))).post(own_total);
  }
  Partial<C> earlier;
  for (int level = tree_levels - 1; level >= 0; --level) {
    if (digit(level) > 0) earlier.append(combine, level_totals[level]);
  }
  return earlier;
}

template <class C, class T = typename C::T>
__global__ void __launch_bounds__(tile_warps* warp_size, resident_tiles<T>)
    scan_tiles(const T* input, T* output, std::int64_t length,
               const __grid_constant__ Tree<typename C::Total> tree) {
  using Total = typename C::Total;
  using Wider = typename C::Wider;
  using Steps = typename C::Steps;
  constexpr int width = pack_size<T>;
  constexpr int warp_share = tile_size<T> / tile_warps;
  __shared__ Total warp_totals[tile_warps];
  const unsigned row = blockIdx.x / tree.tiles;
  const unsigned tile = blockIdx.x % tree.tiles;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const std::int64_t start = std::int64_t{tile} * tile_size<T>;
  input += row * length + start;
  output += row * length + start;
  const auto size = static_cast<int>(min(length - start, std::int64_t{tile_size<T>}));
  const int own_first = min(warp * warp_share, size);
  const int own_size = min(warp_share, size - own_first);
  const bool packed = own_size == warp_share &&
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
        packs[round].lane[i] = place(round) + i < size ? input[place(round) + i] : C::padding();
    }
  }

  C combine;
  Steps steps;
  Partial<Steps> running;
#pragma unroll
  for (int round = 0; round < tile_rounds; ++round) {
    Pack<T>& pack = packs[round];
#pragma unroll
    for (int i = 1; i < width; ++i) pack.lane[i] = steps.apply(pack.lane[i - 1], pack.lane[i]);
    const T through_lane = scan_warp(steps, pack.lane[width - 1]);
    const T before_lane = from_lane_below(through_lane, 1);
    Partial<Steps> before = running;
    if (lane > 0) before.append(steps, before_lane);
#pragma unroll
    for (T& value : pack.lane) {
      value = before.before(steps, value);
      combine.inspect(value);
    }
    running.append(steps, from_lane(through_lane, warp_size - 1));
  }
  combine.inspect(running.value);
  combine.is_doubtful |= steps.has_lost_digits();

  Wider wider;
  const auto has_doubt = [&] { return C::is_checked && __any_sync(whole_warp, combine.is_doubtful); };
  Total warp_total = convert<Total>(running.value);
  if (has_doubt()) warp_total = total_by_warp(wider, input + own_first, own_size);
  if (lane == 0) warp_totals[warp] = warp_total;
  __syncthreads();

  const Total through_warp =
      scan_warp<tile_warps>(wider, lane < tile_warps ? warp_totals[lane] : Wider::padding());
  const Total whole_tile = from_lane(through_warp, tile_warps - 1);
  const Total earlier_warps = from_lane(through_warp, max(warp - 1, 0));
  Partial<Wider> earlier = tree.tiles > 1 ? look_back<Wider>(tree, row, tile, whole_tile) : Partial<Wider>();
  if (warp > 0) earlier.append(wider, earlier_warps);

  if (earlier.present) {
    const T carry = combine.narrow(earlier.value);
#pragma unroll
    for (int round = 0; round < tile_rounds; ++round) {
#pragma unroll
      for (T& value : packs[round].lane) value = combine.complete(carry, value);
    }
  }
  if (has_doubt())
    return scan_by_warp<width>(wider, earlier, input + own_first, output + own_first, own_size);
#pragma unroll
  for (int round = 0; round < tile_rounds; ++round) {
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
  C combine;
  scan_by_warp<1>(combine, {}, input + row * length, output + row * length, length);
  if (!C::is_checked || !__any_sync(whole_warp, combine.is_doubtful)) return;
  typename C::Wider wider;
  scan_by_warp<pack_size<T>>(wider, {}, input + row * length, output + row * length, length);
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

/// Returns the total of `length` elements that lie `pitch` apart. Unless `output` is null, it writes their
/// running values after `earlier`. The stretch is combined apart from what precedes it, which could be large
/// enough to absorb each step.
template <int Batch, class C, class Element, class T = typename C::T>
__device__ T scan_stretch(C& combine, Partial<C> earlier, const Element* __restrict__ input,
                          Element* __restrict__ output, std::int64_t length, std::int64_t pitch) {
  Partial<C> running;
  std::int64_t at = 0;
  for (std::int64_t left = length; left > 0; left -= Batch) {
    Element values[Batch];
#pragma unroll
    for (int i = 0; i < Batch; ++i) values[i] = i < left ? input[at + i * pitch] : Element{};
#pragma unroll
    for (int i = 0; i < Batch; ++i, at += pitch) {
      if (i < left) running.append(combine, convert<T>(values[i]));
      if (i < left && output != nullptr)
        output[at] = convert<Element>(earlier.present ? combine.complete(earlier.value, running.value)
                                                      : running.value);
    }
  }
  return running.value;
}

/// Writes each stretch's total if `output` is null, and else the running values, which start from `totals`.
template <class C, class T = typename C::T, class Total = typename C::Total>
__global__ void __launch_bounds__(256) scan_columns(const T* input, T* output, Total* totals, Columns shape) {
  constexpr int batch = sizeof(T) > 16 ? 2 : 8;
  const std::int64_t task = std::int64_t{blockIdx.x} * 256 + threadIdx.x;
  const std::int64_t outer = task / shape.inner / shape.stretches;
  const std::int64_t part = task / shape.inner % shape.stretches;
  if (outer >= shape.outer) return;
  const std::int64_t at = (outer * shape.length + part * shape.stretch) * shape.inner + task % shape.inner;
  const std::int64_t length = min(shape.stretch, shape.length - part * shape.stretch);
  T* results = output != nullptr ? output + at : nullptr;
  Partial<typename C::Wider> earlier;
  if (output != nullptr && part > 0) earlier = {totals[task - shape.inner], true};
  C combine;
  const Partial<C> carry = {combine.narrow(earlier.value), earlier.present};
  Total total = {};
  if (!combine.is_doubtful)
    total = convert<Total>(scan_stretch<batch>(combine, carry, input + at, results, length, shape.inner));
  if (combine.is_doubtful) {
    typename C::Wider wider;
    total = scan_stretch<2>(wider, earlier, input + at, results, length, shape.inner);
  }
  if (output == nullptr) totals[task] = total;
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
  using Total = typename C::Total;
  const Scratch totals(shape.stretches > 1 ? 2 * tasks : 0, sizeof(Total));
  if (shape.stretches > 1) {
    launch(scan_columns<C>, {divide_up(tasks, 256), 256}, input, nullptr, totals.data<Total>() + tasks,
           shape);
    scan_across<typename C::Wider>(totals.data<Total>() + tasks, totals.data<Total>(), outer, shape.stretches,
                                   inner);
  }
  launch(scan_columns<C>, {divide_up(tasks, 256), 256}, input, output, totals.data<Total>(), shape);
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
  using Total = typename C::Total;
  Tree<Total> tree(divide_up(call.length, tile_size<T>));
  const Scratch boxes(call.outer * tree.boxes_in_row(), sizeof(Mailbox<Total>));
  boxes.clear();
  tree.boxes = boxes.data<Mailbox<Total>>();
  launch(scan_tiles<C>, {call.outer * tree.tiles, tile_warps * warp_size}, input, output, call.length, tree);
}

template <class T>
void scan_extremes(const backend::Scan& call) {
  (call.combine == Op::maximum ? scan_with<Combine<T, T, Op::maximum>>
                               : scan_with<Combine<T, T, Op::minimum>>)(call);
}

}  // namespace

void scan(const backend::Scan& call) {
  if (call.combine == Op::maximum || call.combine == Op::minimum) {
    if (call.dtype == DType::int64) return scan_extremes<std::int64_t>(call);
    return call.dtype == DType::float32 ? scan_extremes<float>(call) : scan_extremes<double>(call);
  }
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T> || std::is_unsigned_v<T>) {
      using Adds = Combine<T, typename TotalOf<T, false>::Type, Op::add>;
      using Multiplies = Combine<T, typename TotalOf<T, true>::Type, Op::multiply>;
      (call.combine == Op::add ? scan_with<Adds> : scan_with<Multiplies>)(call);
    }
  });
}

}  // namespace ambidex::cuda
