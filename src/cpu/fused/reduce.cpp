// Reductions. The loop nest is put in one of two orders, so that the arithmetic always runs along memory:
//
//   by rows      kept axes, then reduced ones: each row of a tile folds to one value;
//   by columns   reduced axes, then kept ones: whole tiles are combined element by element, and the few rows
//                of the outcome are folded at the end.
//
// Partial results meet pairwise, so rounding error grows with the logarithm of the length. The order depends
// on the shapes alone, not on the threads.
#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>

#include "cpu/fused/interpreter.hpp"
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
  PairwiseTotal(Op combine, DType dtype, std::int64_t longest, std::int64_t capacity)
      : kernel_(kernels().find(combine, dtype, dtype)),
        itemsize_(itemsize(dtype)),
        pitch_(static_cast<std::size_t>(round_up(longest, 64)) * itemsize_),
        levels_(pitch_ * (std::bit_width(static_cast<std::uint64_t>(capacity)) + 1)),
        identity_(identity_of(combine, dtype)) {}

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

  /// Starts the incoming vector from `count` values. A tile at an edge has fewer than the full length.
  void start_incoming(const void* values, std::int64_t count) const {
    std::memcpy(incoming(), values, count * itemsize_);
    fill_elements(incoming() + count * itemsize_, identity_.bytes, length_ - count, itemsize_);
  }

  void combine(void* total, const void* values, std::int64_t count) const {
    kernel_(total, total, values, nullptr, static_cast<std::size_t>(count));
  }

  /// The total of everything pushed, seen as rows of `width` values and folded into one row.
  const char* finish(std::int64_t width) const {
    for (int top = std::popcount(pushed_) - 1; top > 0; --top) combine(level(top - 1), level(top), length_);
    for (std::int64_t rows = length_ / width; rows > 1; rows -= rows / 2) {
      combine(level(0), level(0) + (rows - rows / 2) * width * itemsize_, rows / 2 * width);
    }
    return level(0);
  }

 private:
  char* level(int index) const { return levels_.data() + index * pitch_; }

  Kernel kernel_;
  std::size_t itemsize_;
  std::size_t pitch_;
  Scratch levels_;
  ElementBits identity_;
  std::int64_t length_ = 0;
  std::uint64_t pushed_ = 0;
};

/// The launch with its axes in the order described above, and its tiling.
struct Nest {
  backend::Launch launch;
  Schedule schedule;
  bool by_rows;
  Shape extents;
  std::size_t boundary = 0;  ///< The first axis of the second group.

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
  }

  TileWalk walk(bool reduced) const {
    if (reduced == by_rows) return {launch.shape, extents, boundary, extents.size()};
    return {launch.shape, extents, 0, boundary};
  }
};

/// One thread's share of a reduction.
class Reducer {
 public:
  explicit Reducer(const Nest& nest)
      : nest_(nest),
        kept_(nest.walk(false)),
        reduced_(nest.walk(true)),
        interpreter_(nest.launch, nest.schedule),
        tile_{nest.extents, nest.extents} {
    const std::int64_t longest = kept_.full_size() * (nest.by_rows ? 1 : reduced_.full_size());
    for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i) {
      const Op combine = nest.launch.program.results[i].combine;
      const DType dtype = nest.launch.outputs[i].dtype;
      totals_.emplace_back(combine, dtype, longest, reduced_.count());
      folds_.push_back(kernels().find_fold(combine, dtype));
    }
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

  /// Result `i` of the last `reduce`, which may be asked for once: `width()` dense values.
  const char* finish(std::size_t i) const { return totals_[i].finish(width()); }
  std::int64_t width() const { return kept_.size_of(tile_); }
  const Tile& tile() const { return tile_; }

 private:
  void absorb(std::size_t i, std::int64_t step, bool is_last) {
    PairwiseTotal& total = totals_[i];
    const void* values = interpreter_.result(i);
    if (nest_.by_rows) {
      folds_[i](total.incoming(), values, width(), reduced_.size_of(tile_));
    } else if (step % serial_run == 0) {
      total.start_incoming(values, tile_.size());
    } else {
      total.combine(total.incoming(), values, tile_.size());
    }
    if (nest_.by_rows || is_last || (step + 1) % serial_run == 0) total.push();
  }

  const Nest& nest_;
  TileWalk kept_;
  TileWalk reduced_;
  Interpreter interpreter_;
  Tile tile_;
  std::deque<PairwiseTotal> totals_;
  std::vector<FoldKernel> folds_;
  std::int64_t tiles_done_ = 0;
};

void store(const backend::Launch& launch, std::size_t i, const Tile& tile, const void* values) {
  const backend::Stream& output = launch.outputs[i];
  const std::size_t size = itemsize(output.dtype);
  char* destination =
      static_cast<char*>(output.data) + tile.offset_in(output.strides) * static_cast<std::int64_t>(size);
  unpack(destination, values, reduced_shape(tile.extents, launch.reduced, true), output.strides, size);
}

/// Each task owns whole results.
void reduce_whole(const Nest& nest, std::int64_t tiles_per_task) {
  const std::int64_t depth = nest.walk(true).count();
  const std::int64_t kept = nest.walk(false).count();
  const std::int64_t grain =
      std::max(divide_up(tiles_per_task, depth), kept / (wanted_tasks * thread_count()));
  parallel_ranges(kept, grain, [&](std::int64_t begin, std::int64_t end) {
    if (nest.launch.interruptible && begin > 0) poll_interrupt_in_task();
    Reducer reducer(nest);
    for (std::int64_t index = begin; index < end; ++index) {
      reducer.reduce(index, 0, depth);
      for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i)
        store(nest.launch, i, reducer.tile(), reducer.finish(i));
    }
  });
}

/// Each result is cut into `parts`, whose totals are combined afterwards.
void reduce_in_parts(const Nest& nest, std::int64_t parts) {
  const backend::Launch& launch = nest.launch;
  const TileWalk kept = nest.walk(false);
  const std::int64_t depth = nest.walk(true).count();
  const std::size_t pitch = kept.full_size() * sizeof(ElementBits);
  const Scratch partials(kept.count() * parts, launch.outputs.size() * pitch);
  const auto partial = [&](std::int64_t task, std::size_t i) {
    return partials.data() + (task * launch.outputs.size() + i) * pitch;
  };
  parallel_for(kept.count() * parts, [&](std::int64_t task) {
    if (launch.interruptible && task > 0) poll_interrupt_in_task();
    const std::int64_t part = task % parts;
    Reducer reducer(nest);
    reducer.reduce(task / parts, depth * part / parts, depth * (part + 1) / parts);
    for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
      std::memcpy(partial(task, i), reducer.finish(i), reducer.width() * itemsize(launch.outputs[i].dtype));
    }
  });
  Tile tile{nest.extents, nest.extents};
  for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
    PairwiseTotal total(launch.program.results[i].combine, launch.outputs[i].dtype, kept.full_size(), parts);
    for (std::int64_t index = 0; index < kept.count(); ++index) {
      kept.seek(tile, index);
      total.restart(kept.size_of(tile));
      for (std::int64_t part = 0; part < parts; ++part) {
        total.start_incoming(partial(index * parts + part, i), kept.size_of(tile));
        total.push();
      }
      store(launch, i, tile, total.finish(kept.size_of(tile)));
    }
  }
}

}  // namespace

void run_reduction(const backend::Launch& launch) {
  const Nest nest(launch);
  const std::int64_t tiles_per_task = nest.schedule.tiles_per_task(element_count(nest.extents));
  const std::int64_t parts =
      std::min(wanted_tasks / nest.walk(false).count(), nest.walk(true).count() / tiles_per_task);
  if (parts > 1) {
    reduce_in_parts(nest, parts);
  } else {
    reduce_whole(nest, tiles_per_task);
  }
}

}  // namespace ambidex::cpu
