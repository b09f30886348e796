// Element-wise launches: threads take runs of consecutive tiles.
#include "cpu/fused/map.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// A result this large has left the cache before anything reads it, so writing it through the cache would
// only add a read of every line. On a Zen 3 with 32 MiB of last-level cache, a sum of two arrays followed by
// a read of it gains 10% from 8 MiB up and loses 55% up to 4 MiB. The margin is for larger caches.
constexpr std::int64_t streaming_bytes = 16 << 20;
// Tasks per thread: enough to even out the load, few enough that each runs through whole huge pages.
constexpr std::int64_t tasks_per_thread = 16;
// A task of a stencil also reads the planes on either side of its own, so it should have many.
constexpr std::int64_t stencil_tasks_per_thread = 4;
constexpr std::int64_t farthest_plane = 4;
constexpr std::int64_t longest_task = 256;  // In units of the shortest; bounds the wait for an interrupt.
// A row this long is a tile by itself, if that saves copying it. One of twice the length spans no gaps
// either.
constexpr std::int64_t long_row = 256;
constexpr std::int64_t chained_tile = 8192;  // Starting a tile takes as long as a few hundred elements.

/// The slices of a stencil have short gaps between their rows. If a tile computes on the gaps too, and drops
/// those results, it reads several rows where they lie. This gives their distance if that saves copies, or 0.
std::int64_t spanning_pitch(const backend::Launch& launch, std::int64_t capacity) {
  const auto is_computed = [](const backend::Stream& input) {
    return input.data == nullptr || !input.shift.empty();
  };
  if (launch.shape.size() < 2 || launch.rounds > 0 || !launch.tables.empty() ||
      std::ranges::any_of(launch.inputs, is_computed))
    return 0;
  const std::int64_t width = launch.shape.back();
  if (width >= 2 * long_row) return 0;
  const auto pitch_of = [](const backend::Stream& stream) {
    return stream.strides.back() == 1 ? *(stream.strides.end() - 2) : 0;
  };
  const std::int64_t dense = std::ranges::count(launch.inputs, width, pitch_of) +
                             (pitch_of(launch.outputs.front()) == width ? 1 : 0);
  for (const backend::Stream& input : launch.inputs) {
    const std::int64_t pitch = pitch_of(input);
    if (pitch > width && pitch - width <= width / 4 && 2 * pitch <= capacity &&
        std::ranges::count(launch.inputs, pitch, pitch_of) > dense)
      return pitch;
  }
  return 0;
}

/// Whether the rows are long and lie along memory, but those of some stream do not follow one another.
bool goes_row_by_row(const backend::Launch& launch) {
  const std::int64_t width = launch.shape.back();
  if (launch.shape.size() < 2 || width < long_row) return false;
  bool has_gaps = false;
  for (const auto* streams : {&launch.inputs, &launch.outputs}) {
    for (const backend::Stream& stream : *streams) {
      if (std::abs(stream.strides.back()) > 1) return false;
      const std::int64_t pitch = *(stream.strides.end() - 2);
      has_gaps = has_gaps || (stream.strides.back() == 1 && pitch != 0 && pitch != width);
    }
  }
  return has_gaps;
}

/// Whether the program is one chain, and all its streams have rows of some length that lie along memory.
bool can_chain_rows(const backend::Launch& launch, const Schedule& schedule) {
  constexpr std::int64_t shortest_row = 16;
  const auto has_plain_rows = [](const backend::Stream& stream) {
    return stream.data != nullptr && stream.strides.back() == 1 && stream.shift.empty();
  };
  return schedule.is_one_chain && launch.shape.size() > 1 && launch.shape.back() >= shortest_row &&
         launch.rounds == 0 && launch.outputs.size() == 1 && schedule.steps.back().is_chained &&
         launch.program.results.front().value + 1U == schedule.steps.size() &&
         has_plain_rows(launch.outputs.front()) && std::ranges::all_of(launch.inputs, has_plain_rows);
}

/// Chooses how the tiles lie, notes that in the schedule, and gives their extents.
Shape plan_tiles(const backend::Launch& launch, Schedule& schedule, bool streams) {
  const std::int64_t width = launch.shape.back();
  const auto rows_of = [&](std::int64_t most_rows, std::int64_t length) {
    return joined(Shape::filled(launch.shape.size() - 2, 1),
                  {std::min(*(launch.shape.end() - 2), most_rows), length});
  };
  schedule.chains_rows = !streams && can_chain_rows(launch, schedule);
  if (schedule.chains_rows) {
    schedule.capacity = std::min(schedule.capacity, width);
    const std::int64_t rows = *(launch.shape.end() - 2);
    const std::int64_t pieces = divide_up(rows * schedule.capacity, chained_tile);
    return rows_of(divide_up(rows, pieces), schedule.capacity);
  }
  schedule.row_pitch = spanning_pitch(launch, schedule.capacity);
  if (schedule.row_pitch > 0) return rows_of(schedule.capacity / schedule.row_pitch, width);
  return choose_tile_extents(
      launch, goes_row_by_row(launch) ? std::min(schedule.capacity, width) : schedule.capacity);
}

/// Whether two inputs lie a few planes apart, as in a stencil in three dimensions.
bool reads_neighbouring_planes(const backend::Launch& launch) {
  if (launch.shape.size() < 3) return false;
  return std::ranges::any_of(launch.inputs, [&](const backend::Stream& input) {
    const auto is_next_plane = [&](const backend::Stream& other) {
      const std::intptr_t distance =
          reinterpret_cast<std::intptr_t>(other.data) - reinterpret_cast<std::intptr_t>(input.data);
      const std::int64_t plane = input.strides[0] * signed_itemsize(input.dtype);
      return other.strides == input.strides && 2 * distance > plane && distance <= farthest_plane * plane;
    };
    return (!input.shift.empty() && input.shift.axes[0]) || std::ranges::any_of(launch.inputs, is_next_plane);
  });
}

/// The order of a launch's tiles. Whole planes may not fit the cache, so a stencil takes a tile through all
/// the planes before it goes on to the next.
class TileOrder {
 public:
  TileOrder(const Shape& shape, const Shape& extents, bool by_planes)
      : inner_(shape, extents, 0, by_planes ? 1 : shape.size()),
        outer_(shape, extents, by_planes ? 1 : shape.size(), shape.size()) {}

  std::int64_t count() const { return inner_.count() * outer_.count(); }
  void seek(Tile& tile, std::int64_t index) const {
    inner_.seek(tile, index % inner_.count());
    outer_.seek(tile, index / inner_.count());
  }
  void advance(Tile& tile) const {
    if (!inner_.advance(tile)) outer_.advance(tile);
  }

 private:
  TileWalk inner_;
  TileWalk outer_;
};

char* address_in(const backend::Stream& output, const Tile& tile) {
  return static_cast<char*>(output.data) +
         tile.offset_in(output.strides) * static_cast<std::int64_t>(itemsize(output.dtype));
}

void run_tile(const backend::Launch& launch, Interpreter& interpreter, const Tile& tile, const Tile* next,
              const Kernels* streamer) {
  if (interpreter.schedule().chains_rows) return interpreter.run_by_rows(tile);
  const std::int64_t row_pitch = interpreter.schedule().row_pitch;
  const backend::Stream& first = launch.outputs.front();
  const bool direct = streamer == nullptr && row_pitch == 0 && launch.outputs.size() == 1 &&
                      is_row_major(tile.extents, first.strides);
  interpreter.run(tile, next, direct ? address_in(first, tile) : nullptr);
  for (std::size_t i = 0; i < launch.outputs.size(); ++i) {
    const backend::Stream& output = launch.outputs[i];
    char* destination = address_in(output, tile);
    if (interpreter.result(i) == destination) continue;
    const std::size_t size = itemsize(output.dtype);
    if (row_pitch > 0 || !is_row_major(tile.extents, output.strides)) {
      unpack(destination, interpreter.result(i), tile.extents, output.strides, size, row_pitch);
    } else if (streamer != nullptr) {
      streamer->stream_copy(destination, interpreter.result(i), tile.size() * size);
    } else {
      std::memcpy(destination, interpreter.result(i), tile.size() * size);
    }
  }
}

/// The tile's state stays in the cache from round to round.
void run_rounds(const backend::Launch& launch, Interpreter& interpreter, const Tile& tile) {
  for (std::int64_t round = 0; round < launch.rounds; ++round) {
    run_tile(launch, interpreter, tile, nullptr, nullptr);
    if (std::memchr(interpreter.result(0), 1, tile.size()) == nullptr) return;
  }
}

backend::Launch part_of(backend::Launch launch, Rows rows) {
  launch.shape[0] = rows.end - rows.begin;
  for (auto* streams : {&launch.inputs, &launch.outputs}) {
    for (backend::Stream& stream : *streams) {
      const std::int64_t skipped = rows.begin * stream.strides[0];
      if (!stream.shift.empty() && stream.shift.axes[0]) {
        stream.shift.axes[0].first += rows.begin;
      } else if (stream.data != nullptr) {
        stream.data = static_cast<char*>(stream.data) + skipped * signed_itemsize(stream.dtype);
      } else {
        stream.origin += skipped;
      }
    }
  }
  return launch;
}

}  // namespace

bool should_stream(const backend::Launch& launch) {
  const backend::Stream& output = launch.outputs.front();
  const bool in_place = std::any_of(launch.inputs.begin(), launch.inputs.end(),
                                    [&](const backend::Stream& input) { return input.data == output.data; });
  return !in_place &&
         element_count(launch.shape) * static_cast<std::int64_t>(itemsize(output.dtype)) >= streaming_bytes;
}

void run_map(const backend::Launch& launch) {
  const Kernels* streamer = should_stream(launch) ? &kernels() : nullptr;
  Schedule schedule(launch, streamer != nullptr ? Schedule::Traffic::streamed : Schedule::Traffic::unknown);
  const Shape extents = plan_tiles(launch, schedule, streamer != nullptr);
  const bool by_planes = schedule.fetches && extents[0] == 1 && reads_neighbouring_planes(launch);
  const TileOrder walk(launch.shape, extents, by_planes);
  const std::int64_t tiles = walk.count();
  const std::int64_t tasks = (by_planes ? stencil_tasks_per_thread : tasks_per_thread) * thread_count();
  const std::int64_t shortest =
      schedule.tiles_per_task(element_count(extents) * std::max<std::int64_t>(launch.rounds, 1));
  const std::int64_t longest = shortest * (launch.rounds > 0 ? 1 : longest_task);
  // Less than a whole task does not repay waking a thread.
  const std::int64_t grain =
      tiles < 2 * shortest ? tiles : std::clamp(divide_up(tiles, tasks), shortest, longest);

  parallel_ranges(tiles, grain, [&](std::int64_t begin, std::int64_t end) {
    if (launch.interruptible && begin > 0) poll_interrupt_in_task();
    Interpreter interpreter(launch, schedule);
    Tile tile{extents, extents};
    walk.seek(tile, begin);
    Tile next = tile;
    for (std::int64_t index = begin; index < end; ++index, walk.advance(tile)) {
      walk.advance(next);
      if (launch.rounds > 0) {
        run_rounds(launch, interpreter, tile);
      } else {
        run_tile(launch, interpreter, tile, index + 1 < end ? &next : nullptr, streamer);
      }
    }
    if (streamer != nullptr) streamer->finish_streaming();
  });
}

void run_map(const backend::Launch& launch, Rows rows, Rows& finished) {
  if (finished.empty()) finished = {rows.begin, rows.begin};
  if (rows.begin < finished.begin) run_map(part_of(launch, {rows.begin, finished.begin}));
  finished.begin = rows.begin;
  if (finished.end < rows.end) run_map(part_of(launch, {finished.end, rows.end}));
  finished.end = rows.end;
}

MapByRows::MapByRows(const backend::Launch& launch, std::int64_t most_rows, bool streams)
    : launch_(launch),
      schedule_(launch, Schedule::Traffic::cached),
      streamer_(streams ? &kernels() : nullptr) {
  // Many launches have their workspaces at once.
  constexpr std::int64_t largest_tile = 1024;
  const std::int64_t row_size = element_count(launch.shape) / launch.shape[0];
  schedule_.capacity = std::min({schedule_.capacity, largest_tile, most_rows * row_size});
  extents_ = plan_tiles(launch, schedule_, streams);
}

void MapByRows::run(Interpreter& interpreter, Rows rows, Rows finished) const {
  run_all(interpreter, {rows.begin, std::min(rows.end, finished.begin)});
  run_all(interpreter, {std::max(rows.begin, finished.end), rows.end});
}

void MapByRows::run_all(Interpreter& interpreter, Rows rows) const {
  if (rows.empty()) return;
  const TileWalk across(launch_.shape, extents_, 1, extents_.size());
  const std::int64_t tiles = across.count();
  Tile tile{extents_, extents_};
  across.seek(tile, 0);
  for (std::int64_t row = rows.begin; row < rows.end; row += extents_[0]) {
    tile.origin[0] = row;
    tile.extents[0] = std::min(extents_[0], rows.end - row);
    for (std::int64_t i = 0; i < tiles; ++i, across.advance(tile))
      run_tile(launch_, interpreter, tile, nullptr, streamer_);
  }
  if (streamer_ != nullptr) streamer_->finish_streaming();
}

}  // namespace ambidex::cpu
