// Reductions. The loop nest is put in one of two orders, so that the arithmetic always runs along memory:
//
//   by rows      kept axes, then reduced ones: each row of a tile folds to one value;
//   by columns   reduced axes, then kept ones: whole tiles are combined element by element, and the few rows
//                of the outcome are folded at the end.
//
// Partial results meet pairwise, so rounding error grows with the logarithm of the length. The order depends
// on the shapes alone, not on the threads.
//
// Floating work runs in the elements' own type. Where that leaves the type's range, the results concerned are
// computed again in a wider one.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>

#include "cpu/fused/interpreter.hpp"
#include "cpu/fused/range_watch.hpp"
#include "cpu/fused/simd/accumulation.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// Tiles that are combined one after another before their total joins the pairwise tree.
constexpr std::int64_t serial_run = 16;
// A reduction with fewer tiles of results than this is also cut along the reduced axes.
constexpr std::int64_t wanted_tasks = 128;
constexpr std::int64_t tiles_between_polls = 4096;

/// Combines up to `capacity` vectors pairwise as they arrive, keeping one pending vector for each level.
class PairwiseTotal {
 public:
  PairwiseTotal(const Accumulation& steps, std::int64_t longest, std::int64_t capacity)
      : steps_(steps),
        itemsize_(steps.total_bytes),
        pitch_(static_cast<std::size_t>(round_up(longest, 64)) * itemsize_),
        levels_(pitch_ * (std::bit_width(static_cast<std::uint64_t>(capacity)) + 1)) {}

  void restart(std::int64_t length) {
    length_ = length;
    pushed_ = 0;
  }

  /// Where the next vector is to be written before `push`.
  char* incoming() const { return level(std::popcount(pushed_)); }

  void push() {
    int top = std::popcount(pushed_);
    for (int carries = std::countr_one(pushed_++); carries > 0; --carries, --top) {
      combine(level(top - 1), level(top), length_);
    }
  }

  /// Starts the incoming vector from `count` elements. A tile at an edge has fewer than the full length.
  void start_incoming(const void* values, std::int64_t count) const {
    if (steps_.start != nullptr) {
      steps_.start(incoming(), values, nullptr, nullptr, static_cast<std::size_t>(count));
    } else {
      std::memcpy(incoming(), values, count * itemsize_);
    }
    char* rest = incoming() + count * itemsize_;
    if (itemsize_ <= sizeof(ElementBits))
      return fill_elements(rest, steps_.identity.data(), length_ - count, itemsize_);
    for (std::int64_t i = 0; i < length_ - count; ++i)
      std::memcpy(rest + i * itemsize_, steps_.identity.data(), itemsize_);
  }

  /// The total of everything pushed, seen as rows of `width` values and folded into one row.
  char* finish(std::int64_t width) const {
    for (int top = std::popcount(pushed_) - 1; top > 0; --top) combine(level(top - 1), level(top), length_);
    for (std::int64_t rows = length_ / width; rows > 1; rows -= rows / 2) {
      combine(level(0), level(0) + (rows - rows / 2) * width * itemsize_, rows / 2 * width);
    }
    return level(0);
  }

 private:
  char* level(int index) const { return levels_.data() + index * pitch_; }

  void combine(void* total, const void* other, std::int64_t count) const {
    steps_.merge(total, total, other, nullptr, static_cast<std::size_t>(count));
  }

  const Accumulation& steps_;
  std::size_t itemsize_;
  std::size_t pitch_;
  Scratch levels_;
  std::int64_t length_ = 0;
  std::uint64_t pushed_ = 0;
};

Accumulation accumulation_of(Op op, DType dtype) {
  if (const Accumulation* steps =
          kernels().accumulation[static_cast<std::size_t>(op)][static_cast<std::size_t>(dtype)])
    return *steps;
  const Kernel combine = kernels().find(op, dtype, dtype);
  Accumulation steps = {.total_bytes = itemsize(dtype),
                        .fold = kernels().find_fold(op, dtype),
                        .absorb = combine,
                        .merge = combine};
  std::memcpy(steps.identity.data(), identity_of(op, dtype).bytes, itemsize(dtype));
  return steps;
}

/// Whether totals have the elements' own type, or one that they cannot outgrow.
enum class Range { plain, wide };

/// The launch with its axes in the order described above, and its tiling.
struct Nest {
  backend::Launch launch;
  Schedule schedule;
  bool by_rows;
  Shape extents;
  std::size_t boundary = 0;                 ///< The first axis of the second group.
  std::vector<Accumulation> accumulations;  ///< One for each result.
  int range_flags = 0;

  explicit Nest(const backend::Launch& original)
      : launch(original), schedule(original), by_rows(has_axis(original.reduced, original.shape.size() - 1)) {
    const Shape in_memory_order = choose_tile_extents(original, schedule.capacity);
    Shape order;
    for (const bool reduced : {!by_rows, by_rows}) {
      boundary = order.size();
      for (std::size_t axis = 0; axis < original.shape.size(); ++axis) {
        if (has_axis(original.reduced, axis) != reduced) continue;
        order.push_back(static_cast<std::int64_t>(axis));
        extents.push_back(in_memory_order[axis]);
      }
    }
    backend::reorder_axes(launch, order);
    accumulations.reserve(launch.outputs.size());
    for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
      accumulations.push_back(accumulation_of(launch.program.results[i].combine, launch.outputs[i].dtype));
      range_flags |= accumulations.back().range_flags;
    }
  }

  const Accumulation& steps(std::size_t i, Range range) const {
    return range == Range::wide && accumulations[i].wide != nullptr ? *accumulations[i].wide
                                                                    : accumulations[i];
  }

  TileWalk walk(bool reduced) const {
    if (reduced == by_rows) return {launch.shape, extents, boundary, extents.size()};
    return {launch.shape, extents, 0, boundary};
  }
};

/// One thread's share of a reduction.
class Reducer {
 public:
  Reducer(const Nest& nest, Range range)
      : nest_(nest),
        range_(range),
        kept_(nest.walk(false)),
        reduced_(nest.walk(true)),
        interpreter_(nest.launch, nest.schedule),
        tile_{nest.extents, nest.extents} {
    const std::int64_t longest = kept_.full_size() * (nest.by_rows ? 1 : reduced_.full_size());
    for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i)
      totals_.emplace_back(nest.steps(i, range), longest, reduced_.count());
  }

  /// Reduces the tiles from `begin` to below `end` that belong to the kept tile `index`.
  void reduce(std::int64_t index, std::int64_t begin, std::int64_t end) {
    kept_.seek(tile_, index);
    reduced_.seek(tile_, begin);
    Tile next = tile_;
    for (PairwiseTotal& total : totals_) total.restart(width() * (nest_.by_rows ? 1 : reduced_.full_size()));
    for (std::int64_t step = 0; step < end - begin; ++step, reduced_.advance(tile_)) {
      if (++tiles_done_ % tiles_between_polls == 0 && nest_.launch.interruptible) poll_interrupt_in_task();
      const bool is_last = begin + step + 1 == end;
      reduced_.advance(next);
      if (is_last && nest_.by_rows) kept_.advance(next);
      interpreter_.run(tile_, &next);
      for (std::size_t i = 0; i < totals_.size(); ++i) absorb(i, step, is_last);
    }
  }

  /// Result `i` of the last `reduce`, which may be asked for once: `width()` dense totals.
  char* finish(std::size_t i) const { return totals_[i].finish(width()); }
  std::int64_t width() const { return kept_.size_of(tile_); }
  const Tile& tile() const { return tile_; }

 private:
  void absorb(std::size_t i, std::int64_t step, bool is_last) {
    PairwiseTotal& total = totals_[i];
    const Accumulation& steps = nest_.steps(i, range_);
    const void* values = interpreter_.result(i);
    if (nest_.by_rows) {
      steps.fold(total.incoming(), values, width(), reduced_.size_of(tile_));
    } else if (step % serial_run == 0) {
      total.start_incoming(values, tile_.size());
    } else {
      steps.absorb(total.incoming(), total.incoming(), values, nullptr, tile_.size());
    }
    if (nest_.by_rows || is_last || (step + 1) % serial_run == 0) total.push();
  }

  const Nest& nest_;
  Range range_;
  TileWalk kept_;
  TileWalk reduced_;
  Interpreter interpreter_;
  Tile tile_;
  std::deque<PairwiseTotal> totals_;
  std::int64_t tiles_done_ = 0;
};

/// Turns the `totals` of result `i` in a kept tile into results, in place, and stores them.
void store(const Nest& nest, Range range, std::size_t i, const Tile& tile, char* totals) {
  const backend::Launch& launch = nest.launch;
  const Shape extents = reduced_shape(tile.extents, launch.reduced, true);
  if (const auto finish = nest.steps(i, range).finish)
    finish(totals, element_count(extents), static_cast<double>(reduced_count(launch.shape, launch.reduced)));
  const backend::Stream& output = launch.outputs[i];
  const std::size_t size = itemsize(output.dtype);
  char* destination =
      static_cast<char*>(output.data) + tile.offset_in(output.strides) * static_cast<std::int64_t>(size);
  unpack(destination, totals, extents, output.strides, size);
}

/// Whether `count` plain results may be wrong, given the flags that the work on them raised.
bool is_doubtful(const Accumulation& steps, int raised_flags, const void* results, std::int64_t count) {
  const int flags = raised_flags & steps.range_flags;
  return flags != 0 && (steps.is_harmed == nullptr || steps.is_harmed(results, count, flags));
}

/// Each task owns whole results.
void reduce_whole(const Nest& nest, std::int64_t tiles_per_task) {
  const std::int64_t depth = nest.walk(true).count();
  const std::int64_t kept = nest.walk(false).count();
  const std::int64_t grain =
      std::max(divide_up(tiles_per_task, depth), kept / (wanted_tasks * thread_count()));
  parallel_ranges(kept, grain, [&](std::int64_t begin, std::int64_t end) {
    if (nest.launch.interruptible && begin > 0) poll_interrupt_in_task();
    const RangeWatch watch(nest.range_flags);
    Reducer reducer(nest, Range::plain);
    std::optional<Reducer> careful;
    for (std::int64_t index = begin; index < end; ++index) {
      reducer.reduce(index, 0, depth);
      int flags = 0;
      bool is_redone = false;
      for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i) {
        char* totals = reducer.finish(i);
        flags |= watch.raised();
        store(nest, Range::plain, i, reducer.tile(), totals);
        if (!is_doubtful(nest.accumulations[i], flags, totals, reducer.width())) continue;
        if (!careful) careful.emplace(nest, Range::wide);
        if (!std::exchange(is_redone, true)) careful->reduce(index, 0, depth);
        store(nest, Range::wide, i, careful->tile(), careful->finish(i));
      }
      if (is_redone) watch.raised();
    }
  });
}

/// Each result is cut into `parts`, whose totals are combined afterwards. It stores the results that are
/// `wanted`, and says which of them must be computed again.
std::vector<bool> reduce_in_parts(const Nest& nest, Range range, std::int64_t parts,
                                  const std::vector<bool>& wanted) {
  const backend::Launch& launch = nest.launch;
  const std::size_t results = launch.outputs.size();
  const TileWalk kept = nest.walk(false);
  const std::int64_t depth = nest.walk(true).count();
  std::size_t pitch = 0;
  int hopeless_flags = 0;  // These condemn a result unseen, so the tasks that remain need not run.
  for (std::size_t i = 0; i < results; ++i) {
    const Accumulation& steps = nest.steps(i, range);
    pitch = std::max(pitch, kept.full_size() * steps.total_bytes);
    if (results == 1 && steps.is_harmed == nullptr) hopeless_flags = steps.range_flags;
  }
  const Scratch partials(kept.count() * parts, results * pitch);
  const auto partial = [&](std::int64_t task, std::size_t i) {
    return partials.data() + (task * results + i) * pitch;
  };
  const int watched_flags = range == Range::plain ? nest.range_flags : 0;
  std::atomic<int> flags = 0;
  parallel_for(kept.count() * parts, [&](std::int64_t task) {
    if (launch.interruptible && task > 0) poll_interrupt_in_task();
    if ((flags & hopeless_flags) != 0) return;
    const std::int64_t part = task % parts;
    const RangeWatch watch(watched_flags);
    Reducer reducer(nest, range);
    reducer.reduce(task / parts, depth * part / parts, depth * (part + 1) / parts);
    for (std::size_t i = 0; i < results; ++i)
      std::memcpy(partial(task, i), reducer.finish(i), reducer.width() * nest.steps(i, range).total_bytes);
    if (const int raised = watch.raised()) flags |= raised;
  });
  if ((flags & hopeless_flags) != 0) return wanted;

  const RangeWatch watch(watched_flags);
  std::vector<bool> doubtful(results);
  Tile tile{nest.extents, nest.extents};
  for (std::size_t i = 0; i < results; ++i) {
    if (!wanted[i]) continue;
    const Accumulation& steps = nest.steps(i, range);
    PairwiseTotal total(steps, kept.full_size(), parts);
    for (std::int64_t index = 0; index < kept.count(); ++index) {
      kept.seek(tile, index);
      const std::int64_t width = kept.size_of(tile);
      total.restart(width);
      for (std::int64_t part = 0; part < parts; ++part) {
        std::memcpy(total.incoming(), partial(index * parts + part, i), width * steps.total_bytes);
        total.push();
      }
      char* totals = total.finish(width);
      store(nest, range, i, tile, totals);
      if (is_doubtful(steps, flags | watch.raised(), totals, width)) doubtful[i] = true;
    }
  }
  return doubtful;
}

}  // namespace

void run_reduction(const backend::Launch& launch) {
  const Nest nest(launch);
  const std::int64_t tiles_per_task = nest.schedule.tiles_per_task(element_count(nest.extents));
  const std::int64_t parts =
      std::min(wanted_tasks / nest.walk(false).count(), nest.walk(true).count() / tiles_per_task);
  if (parts <= 1) return reduce_whole(nest, tiles_per_task);
  const std::vector<bool> doubtful =
      reduce_in_parts(nest, Range::plain, parts, std::vector(launch.outputs.size(), true));
  if (std::ranges::count(doubtful, true) > 0) reduce_in_parts(nest, Range::wide, parts, doubtful);
}

}  // namespace ambidex::cpu
