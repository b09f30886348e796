// Each row becomes integers that Highway's vectorised quicksort can order: the values' keys, or each key with
// its position below it, which makes the order stable. Threads take whole rows. A long row is first dealt
// into buckets between splitters from a sample, and threads then take whole buckets. A partition selects
// where a sort would sort.
#include "cpu/runtime/calls.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "cpu/sort/items.hpp"
#include "cpu/sort/sort_keys.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t sorted_per_task = 1 << 14;
constexpr std::int64_t shortest_shared_row = 1 << 17;
// No interrupt is noticed within a bucket, so a longer row is dealt out even for one thread.
constexpr std::int64_t longest_bucket = 1 << 24;
// Dealing a row into buckets takes one thread about this many times as long as selecting within it.
constexpr std::int64_t selection_advantage = 2;
constexpr std::int64_t buckets_per_thread = 4;
constexpr std::int64_t most_buckets = 256;
constexpr std::int64_t most_compared = 16;
constexpr std::int64_t samples_per_bucket = 64;

// Neighbouring items keep separate counters, or each would wait for the one before it to store its count.
constexpr std::int64_t lanes = 4;

using Counters = std::array<std::array<std::int64_t, lanes>, most_buckets>;

// A codec makes the item for each place of a row, and writes a sorted item's outcome to the result.

template <class T>
struct ValueCodec {
  using Item = typename SortKeys<T>::Key;
  using Result = T;
  SortKeys<T> keys;
  Item item(T value, std::int64_t /*position*/) const { return keys.key(value); }
  Result result(Item item) const { return keys.value(item); }
};

/// For keys and positions that both fit in 32 bits.
template <class T>
struct PackedCodec {
  using Item = std::int64_t;
  using Result = std::int64_t;
  SortKeys<T> keys;
  Item item(T value, std::int64_t position) const { return (Item{keys.key(value)} << 32) | position; }
  Result result(Item item) const { return item & 0xffffffff; }
};

template <class T>
struct WideCodec {
  using Item = Wide;
  using Result = std::int64_t;
  SortKeys<T> keys;
  Item item(T value, std::int64_t position) const {
    return {static_cast<std::uint64_t>(position),
            static_cast<std::uint64_t>(keys.key(value)) ^ (std::uint64_t{1} << 63)};
  }
  Result result(Item item) const { return static_cast<Result>(item.lo); }
};

/// A long row is shared among the threads, unless they are busy with rows or buckets of their own.
template <class Body>
void for_each_place(std::int64_t count, const Body& body) {
  const auto run = [body](std::int64_t begin, std::int64_t end) {
    const Body own = body;  // So that no store can seem to change it.
    for (std::int64_t i = begin; i < end; ++i) own(i);
  };
  if (count < shortest_shared_row) return run(0, count);
  parallel_ranges(count, shortest_shared_row / 2, run);
}

/// Orders `count` items from rank `first` on, and writes their outcomes, which may overwrite them.
template <class Codec>
void finish(Codec codec, typename Codec::Item* items, std::int64_t count, typename Codec::Result* results,
            std::int64_t first, std::span<const std::int64_t> ranks) {
  if (ranks.empty()) {
    sort_items(items, count);
  } else {
    select_items(items, count, first, ranks);
  }
  for_each_place(count, [=](std::int64_t i) {
    const auto result = codec.result(items[i]);
    std::memcpy(results + i, &result, sizeof result);
  });
}

/// Finds buckets without branches: by comparing vectors of items with each of a few splitters, or by
/// bisection.
template <class Item>
class Splitters {
 public:
  template <class Source>
  Splitters(std::int64_t buckets, std::int64_t length, const Source& item_at) : buckets_(buckets) {
    std::mt19937_64 random(length);
    std::vector<Item> sample(buckets * samples_per_bucket);
    for (Item& item : sample) item = item_at(static_cast<std::int64_t>(random() % length));
    sort_items(sample.data(), std::ssize(sample));
    for (std::int64_t i = 0; i < buckets; ++i) lowest_[i] = sample[i * samples_per_bucket];
  }

  void find_buckets(const Item* __restrict items, std::int64_t count, std::uint8_t* __restrict labels) const {
    std::fill_n(labels, count, 0);
    if (sizeof(Item) <= 4 && buckets_ <= most_compared) {
      for (std::int64_t bucket = 1; bucket < buckets_; ++bucket) {
        const Item lowest = lowest_[bucket];
        for (std::int64_t i = 0; i < count; ++i) labels[i] += comes_before(items[i], lowest) ? 0 : 1;
      }
      return;
    }
    for (std::int64_t step = buckets_ / 2; step > 0; step /= 2) {
      const Item* middles = lowest_.data() + step;
      for (std::int64_t i = 0; i < count; ++i)
        labels[i] += step & (int{comes_before(items[i], middles[labels[i]])} - 1);
    }
  }

 private:
  std::int64_t buckets_;
  std::array<Item, most_buckets> lowest_;
};

/// Gives `visit` the items from `begin` to below `end` a block at a time, since making them vectorises.
template <class Codec, class T, class Visitor>
void for_each_block(Codec codec, const T* row, std::int64_t begin, std::int64_t end, const Visitor& visit) {
  std::array<typename Codec::Item, 64 * lanes> block;
  for (std::int64_t first = begin; first < end; first += std::ssize(block)) {
    const std::int64_t count = std::min(std::ssize(block), end - first);
    for (std::int64_t i = 0; i < count; ++i) block[i] = codec.item(row[first + i], first + i);
    visit(block.data(), first, count);
  }
}

/// Notes the bucket of each item from `begin` to below `end`, and counts them.
template <class Codec, class T, class Item = typename Codec::Item>
Counters classify(Codec codec, const Splitters<Item>& splitters, const T* row, std::int64_t begin,
                  std::int64_t end, std::uint8_t* labels) {
  Counters counts = {};
  for_each_block(codec, row, begin, end, [&](const Item* block, std::int64_t first, std::int64_t count) {
    std::uint8_t* label = labels + first;
    splitters.find_buckets(block, count, label);
    for (std::int64_t i = 0; i < count; ++i) ++counts[label[i]][i % lanes];
  });
  return counts;
}

template <class Codec, class T, class Item = typename Codec::Item>
void deal(Codec codec, const T* row, std::int64_t begin, std::int64_t end, const std::uint8_t* labels,
          Counters next, Item* items) {
  for_each_block(codec, row, begin, end,
                 [&, items](const Item* block, std::int64_t first, std::int64_t count) {
                   const std::uint8_t* label = labels + first;
                   for (std::int64_t i = 0; i < count; ++i) items[next[label[i]][i % lanes]++] = block[i];
                 });
}

template <class Codec, class T>
void sort_in_buckets(Codec codec, const T* row, std::int64_t length, typename Codec::Item* items,
                     typename Codec::Result* results, std::span<const std::int64_t> ranks) {
  const auto wanted = std::max(buckets_per_thread * thread_count(), divide_up(length, longest_bucket));
  const std::int64_t buckets = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(wanted), most_buckets);
  const Splitters<typename Codec::Item> splitters(buckets, length,
                                                  [&](std::int64_t i) { return codec.item(row[i], i); });
  const std::int64_t grain = divide_up(length, buckets);
  const Scratch labels(length, 1);
  // For each piece of the row: how many items go to each bucket, and then where the first one goes.
  std::vector<Counters> places(buckets);
  parallel_ranges(length, grain, [&](std::int64_t begin, std::int64_t end) {
    poll_interrupt_in_task();
    places[begin / grain] = classify(codec, splitters, row, begin, end, labels.data<std::uint8_t>());
  });
  std::vector<std::int64_t> starts = {0};
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    std::int64_t next = starts.back();
    for (Counters& piece : places) {
      for (std::int64_t& place : piece[bucket]) next += std::exchange(place, next);
    }
    starts.push_back(next);
  }
  parallel_ranges(length, grain, [&](std::int64_t begin, std::int64_t end) {
    poll_interrupt_in_task();
    deal(codec, row, begin, end, labels.data<std::uint8_t>(), places[begin / grain], items);
  });
  parallel_for(buckets, [&](std::int64_t bucket) {
    poll_interrupt_in_task();
    finish(codec, items + starts[bucket], starts[bucket + 1] - starts[bucket], results + starts[bucket],
           starts[bucket], ranks);
  });
}

/// Zeros and NaNs share keys, so their runs get the row's own signs and payloads back, in the row's order.
template <class T>
void restore_ties(SortKeys<T> keys, const T* row, std::int64_t length, T* sorted) {
  const auto is_tie = [](T value) { return value == 0 || scalar::isnan(value); };
  if (length <= longest_network && std::none_of(row, row + length, is_tie)) return;
  for (const T tie : {T(0), scalar::not_a_number<T>()}) {
    const auto key = keys.key(tie);
    T* next = std::partition_point(sorted, sorted + length, [&](T value) { return keys.key(value) < key; });
    T* const end =
        std::partition_point(next, sorted + length, [&](T value) { return keys.key(value) == key; });
    for (const T* value = row; next != end; ++value) {
      *next = *value;
      next += (tie == 0 ? *value == 0 : scalar::isnan(*value)) ? 1 : 0;
    }
  }
}

/// The same for a partitioned row, in which they may lie anywhere.
template <class T>
void restore_scattered_ties(const T* row, std::int64_t length, T* results) {
  // Plain zeros need nothing. The test is on integers, so that it vectorises.
  using Bits = std::make_unsigned_t<typename SortKeys<T>::Key>;
  constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  const auto infinity = scalar::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  std::atomic<Bits> found = 0;
  parallel_ranges(length, shortest_shared_row, [&](std::int64_t begin, std::int64_t end) {
    Bits marks = 0;
    for (const T value : std::span(row + begin, row + end)) {
      const auto bits = scalar::bit_cast<Bits>(value);
      marks |= (bits & ((bits & ~sign) - 1)) | (infinity - (bits & ~sign));
    }
    found |= marks;
  });
  if ((found & sign) == 0) return;
  const T* zero = row;
  const T* nan = row;
  for (T& result : std::span(results, length)) {
    if (result == 0) {
      zero = std::find(zero, row + length, T(0));
      result = *zero++;
    } else if (scalar::isnan(result)) {
      nan = std::find_if(nan, row + length, [](T value) { return scalar::isnan(value); });
      result = *nan++;
    }
  }
}

template <template <class> class CodecFor, class T>
void sort_rows(const backend::Sort& call, void* output) {
  using Codec = CodecFor<T>;
  using Item = typename Codec::Item;
  using Result = typename Codec::Result;
  constexpr bool in_place = sizeof(Item) == sizeof(Result);
  const Codec codec = {SortKeys<T>(call.descending)};
  const std::int64_t length = call.length;
  const bool shared = length > longest_bucket ||
                      (length >= shortest_shared_row &&
                       call.rows * (call.ranks.empty() ? 1 : selection_advantage) < thread_count());
  parallel_ranges(call.rows, shared ? call.rows : divide_up(sorted_per_task, length),
                  [&, codec, length](std::int64_t begin, std::int64_t end) {
                    if (begin > 0) poll_interrupt_in_task();
                    std::optional<Scratch> scratch;
                    if (!in_place) scratch.emplace(length, sizeof(Item));
                    for (std::int64_t index = begin; index < end; ++index) {
                      const T* row = static_cast<const T*>(call.input) + index * length;
                      Result* results = static_cast<Result*>(output) + index * length;
                      Item* items = in_place ? reinterpret_cast<Item*>(results) : scratch->data<Item>();
                      if (shared) {
                        sort_in_buckets(codec, row, length, items, results, call.ranks);
                      } else {
                        for_each_place(length, [=](std::int64_t i) { items[i] = codec.item(row[i], i); });
                        finish(codec, items, length, results, 0, call.ranks);
                      }
                      if constexpr (scalar::Float<Result>) {
                        if (call.ranks.empty()) restore_ties(codec.keys, row, length, results);
                        if (!call.ranks.empty()) restore_scattered_ties(row, length, results);
                      }
                    }
                  });
}

}  // namespace

void sort(const backend::Sort& call) {
  visit_dtype(call.dtype, [&]<class T>(T) {
    if constexpr (scalar::Real<T>) {
      if (call.values != nullptr) return sort_rows<ValueCodec, T>(call, call.values);
      if constexpr (sizeof(T) <= 4) {
        if (call.length <= std::int64_t{1} << 32) return sort_rows<PackedCodec, T>(call, call.positions);
      }
      sort_rows<WideCodec, T>(call, call.positions);
    }
  });
}

}  // namespace ambidex::cpu
