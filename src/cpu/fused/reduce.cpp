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
// computed again in a wider one. Real products start in the wider one if a sample says that they need it.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>

#include "cpu/fused/nest.hpp"
#include "cpu/fused/range_watch.hpp"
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

/// The real products of a run of tiles by columns.
class ColumnProducts {
 public:
  ColumnProducts(const ScaledProducts& steps, std::int64_t tile_size, DType dtype)
      : steps_(steps),
        pitch_(static_cast<std::size_t>(round_up(tile_size, ProductLanes::padding)) * itemsize(dtype)),
        lanes_(2 * pitch_) {}

  void start(std::int64_t count) const { steps_.start(lanes(), count); }
  void absorb(const void* factors, std::int64_t count) const { steps_.absorb(lanes(), factors, count); }
  void finish(void* totals, std::int64_t rows, std::int64_t width) const {
    steps_.finish(static_cast<scalar::Wide*>(totals), lanes(), rows, width);
  }

 private:
  ProductLanes lanes() const { return {lanes_.data(), lanes_.data() + pitch_}; }

  const ScaledProducts& steps_;
  std::size_t pitch_;
  Scratch lanes_;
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
    for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i) {
      const Accumulation& steps = nest.steps(i, range);
      const ScaledProducts* scaled = steps.wide == nullptr ? nest.column_products(i) : nullptr;
      const std::size_t source = nest.source_of(i);
      const std::int64_t rows = nest.by_rows || scaled != nullptr || source != i ? 1 : reduced_.full_size();
      Outcome& outcome = outcomes_.emplace_back(steps, source, rows, kept_.full_size(), reduced_.count());
      if (scaled != nullptr)
        outcome.products.emplace(*scaled, element_count(nest.extents), nest.launch.outputs[i].dtype);
    }
  }

  /// Reduces the tiles from `begin` to below `end` that belong to the kept tile `index`. Plain work stops
  /// early, with meaningless totals, once it has raised a hopeless flag.
  void reduce(std::int64_t index, std::int64_t begin, std::int64_t end) {
    kept_.seek(tile_, index);
    reduced_.seek(tile_, begin);
    Tile next = tile_;
    for (Outcome& outcome : outcomes_) outcome.total.restart(width() * outcome.rows);
    for (std::int64_t step = 0; step < end - begin; ++step, reduced_.advance(tile_)) {
      if (++tiles_done_ % tiles_between_polls == 0 && nest_.launch.interruptible) poll_interrupt_in_task();
      const bool is_last = begin + step + 1 == end || is_in_vain(step);
      reduced_.advance(next);
      if (is_last && nest_.by_rows) kept_.advance(next);
      const bool starts_run = !nest_.by_rows && step % serial_run == 0;
      if (nest_.squares && range_ == Range::plain && !starts_run) {
        absorb_squares_with_sum(next, step, is_last);
      } else {
        // Scattered terms lie among those just read.
        interpreter_.run(tile_, nest_.is_scattered ? nullptr : &next);
        for (std::size_t i = 0; i < outcomes_.size(); ++i) {
          if (outcomes_[i].source == i) absorb(i, step, is_last);
        }
      }
      if (is_last) break;
    }
    finish();
  }

  /// Result `i` of the last `reduce`: `width()` dense totals, which the caller may overwrite.
  char* totals(std::size_t i) const { return outcomes_[i].finished; }
  std::int64_t width() const { return kept_.size_of(tile_); }
  const Tile& tile() const { return tile_; }

 private:
  struct Outcome {
    Outcome(const Accumulation& own_steps, std::size_t own_source, std::int64_t own_rows, std::int64_t width,
            std::int64_t tiles)
        : steps(own_steps), source(own_source), rows(own_rows), total(steps, width * rows, tiles) {}

    const Accumulation& steps;
    std::size_t source;
    std::int64_t rows;  ///< Of each vector in `total`.
    PairwiseTotal total;
    std::optional<ColumnProducts> products;
    char* finished = nullptr;
  };

  /// It looks ever less often, which costs ordinary data next to nothing.
  bool is_in_vain(std::int64_t step) const {
    return range_ == Range::plain && nest_.hopeless_flags != 0 &&
           std::has_single_bit(static_cast<std::uint64_t>(step)) &&
           std::fetestexcept(nest_.hopeless_flags) != 0;
  }

  void finish() {
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      Outcome& outcome = outcomes_[i];
      outcome.finished = outcome.source == i ? outcome.total.finish(width()) : outcome.total.incoming();
    }
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      const Outcome& outcome = outcomes_[i];
      if (outcome.source != i)
        std::memcpy(outcome.finished, totals(outcome.source), width() * outcome.steps.total_bytes);
    }
  }

  /// The order of a product does not change its error, so its runs are as long as the exponents allow.
  void absorb_factors(Outcome& outcome, const void* factors, std::int64_t step, bool is_last) const {
    const std::int64_t rows = reduced_.full_size();
    const auto last_in_run = static_cast<std::int64_t>(ProductLanes::most_factors >>
                                                       std::bit_width(static_cast<std::uint64_t>(rows))) -
                             1;
    if ((step & last_in_run) == 0) outcome.products->start(rows * width());
    outcome.products->absorb(factors, tile_.size());
    if (!is_last && (step & last_in_run) != last_in_run) return;
    outcome.products->finish(outcome.total.incoming(), rows, width());
    outcome.total.push();
  }

  /// The dense elements of the tile `next`, if a kernel should fetch them. A longer program does that itself.
  const char* elements_ahead(const Tile& next) const {
    if (!nest_.schedule.fetches || nest_.schedule.fetching_steps > 1) return nullptr;
    for (const backend::Stream& input : nest_.launch.inputs) {
      if (input.data != nullptr && input.shift.empty() && std::ranges::count(input.strides, 0) == 0 &&
          is_row_major(next.extents, input.strides))
        return static_cast<const char*>(input.data) +
               next.offset_in(input.strides) * static_cast<std::int64_t>(itemsize(input.dtype));
    }
    return nullptr;
  }

  void absorb_squares_with_sum(const Tile& next, std::int64_t step, bool is_last) {
    const char* ahead = elements_ahead(next);
    interpreter_.run(tile_, ahead == nullptr ? &next : nullptr);
    Outcome& squares = outcomes_[*nest_.squares];
    PairwiseTotal& sum = outcomes_[1 - *nest_.squares].total;
    const void* values = interpreter_.result(0);
    if (ahead == nullptr) ahead = static_cast<const char*>(values);
    if (nest_.by_rows) {
      squares.steps.fold_with_sum(squares.total.incoming(), sum.incoming(), values, width(),
                                  reduced_.size_of(tile_), ahead);
    } else {
      squares.steps.absorb_with_sum(squares.total.incoming(), sum.incoming(), values, tile_.size(), ahead);
    }
    if (!ends_run(step, is_last)) return;
    squares.total.push();
    sum.push();
  }

  bool ends_run(std::int64_t step, bool is_last) const {
    return nest_.by_rows || is_last || (step + 1) % serial_run == 0;
  }

  void absorb(std::size_t i, std::int64_t step, bool is_last) {
    PairwiseTotal& total = outcomes_[i].total;
    const Accumulation& steps = outcomes_[i].steps;
    const void* values = interpreter_.result(i);
    if (outcomes_[i].products) return absorb_factors(outcomes_[i], values, step, is_last);
    if (nest_.by_rows) {
      steps.fold(total.incoming(), values, width(), reduced_.size_of(tile_));
    } else if (step % serial_run == 0) {
      total.start_incoming(values, tile_.size());
    } else {
      steps.absorb(total.incoming(), total.incoming(), values, nullptr, tile_.size());
    }
    if (ends_run(step, is_last)) total.push();
  }

  const Nest& nest_;
  Range range_;
  TileWalk kept_;
  TileWalk reduced_;
  Interpreter interpreter_;
  Tile tile_;
  std::deque<Outcome> outcomes_;
  std::int64_t tiles_done_ = 0;
};

/// Turns the `totals` of result `i` in a kept tile into results and stores them. It returns them dense.
const void* store(const Nest& nest, Range range, std::size_t i, const Tile& tile, char* totals) {
  const backend::Launch& launch = nest.launch;
  const Shape extents = reduced_shape(tile.extents, launch.reduced, true);
  const backend::Stream& output = launch.outputs[i];
  const std::size_t size = itemsize(output.dtype);
  char* destination =
      static_cast<char*>(output.data) + tile.offset_in(output.strides) * static_cast<std::int64_t>(size);
  const auto finish = nest.steps(i, range).finish;
  char* results = finish != nullptr && is_row_major(extents, output.strides) ? destination : totals;
  if (finish != nullptr)
    finish(results, totals, element_count(extents),
           static_cast<double>(reduced_count(launch.shape, launch.reduced)));
  if (results != destination) unpack(destination, results, extents, output.strides, size);
  return results;
}

/// Whether `count` plain results may be wrong, given the flags that the work on them raised.
bool is_doubtful(const Accumulation& steps, int raised_flags, const void* results, std::int64_t count) {
  const int flags = raised_flags & steps.range_flags;
  return flags != 0 && (steps.is_harmed == nullptr || steps.is_harmed(results, count, flags));
}

/// Each task owns whole results. Where plain work has been hopeless, the rest of that group of tiles does not
/// try it. Groups do not depend on the threads, so neither do the results.
void reduce_whole(const Nest& nest, std::int64_t tiles_per_task) {
  const std::int64_t depth = nest.walk(true).count();
  const std::int64_t kept = nest.walk(false).count();
  const std::int64_t group = divide_up(tiles_per_task, depth);
  const std::int64_t groups = divide_up(kept, group);
  const std::int64_t grain = std::max<std::int64_t>(1, groups / (wanted_tasks * thread_count()));
  parallel_ranges(groups, grain, [&](std::int64_t begin, std::int64_t end) {
    if (nest.launch.interruptible && begin > 0) poll_interrupt_in_task();
    const RangeWatch watch(nest.range_flags);
    Reducer reducer(nest, Range::plain);
    std::optional<Reducer> careful;
    std::int64_t next_plain = 0;
    for (std::int64_t index = begin * group; index < std::min(end * group, kept); ++index) {
      const bool tries_plain = index >= next_plain;
      if (tries_plain) reducer.reduce(index, 0, depth);
      const int flags = tries_plain ? watch.raised() : 0;
      if ((flags & nest.hopeless_flags) != 0) next_plain = round_up(index + 1, group);
      bool is_redone = false;
      for (std::size_t i = 0; i < nest.launch.outputs.size(); ++i) {
        if (index >= next_plain) {
          const void* results = store(nest, Range::plain, i, reducer.tile(), reducer.totals(i));
          if (!is_doubtful(nest.accumulations[i], flags, results, reducer.width())) continue;
        }
        if (!careful) careful.emplace(nest, Range::wide);
        if (!std::exchange(is_redone, true)) careful->reduce(index, 0, depth);
        store(nest, Range::wide, i, careful->tile(), careful->totals(i));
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
  for (std::size_t i = 0; i < results; ++i)
    pitch = std::max(pitch, kept.full_size() * nest.steps(i, range).total_bytes);
  const int hopeless_flags = nest.hopeless_flags;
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
      std::memcpy(partial(task, i), reducer.totals(i), reducer.width() * nest.steps(i, range).total_bytes);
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
      const void* stored = store(nest, range, i, tile, total.finish(width));
      if (is_doubtful(steps, flags | watch.raised(), stored, width)) doubtful[i] = true;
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
