// Each row becomes integers that Highway's vectorised quicksort can order: the values' keys, or each key with
// its position below it, which makes the order stable. Threads take whole rows. A long row is first dealt
// into buckets between splitters from a sample, and threads then take whole buckets.
#include "cpu/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <random>
#include <vector>

#include "cpu/memory.hpp"
#include "cpu/sort_keys.hpp"
#include "cpu/threads.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t task_elements = 1 << 14;
constexpr std::int64_t shortest_shared_row = 1 << 17;
// No interrupt is noticed within a bucket, so a longer row is dealt out even for one thread.
constexpr std::int64_t longest_bucket = 1 << 24;
constexpr std::int64_t buckets_per_thread = 4;
constexpr std::int64_t most_buckets = 256;
constexpr std::int64_t samples_per_bucket = 64;

using Wide = hwy::uint128_t;

template <class Item>
bool comes_before(Item a, Item b) {
  if constexpr (std::is_same_v<Item, Wide>) {
    return (a.hi < b.hi) | ((a.hi == b.hi) & (a.lo < b.lo));
  } else {
    return a < b;
  }
}

template <class Item>
void sort_items(Item* items, std::int64_t count) {
  thread_local const hwy::Sorter sorter;
  sorter(items, static_cast<std::size_t>(count), hwy::SortAscending());
}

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

/// Sorts `count` items and writes their outcomes, which may overwrite them.
template <class Codec>
void finish(Codec codec, typename Codec::Item* items, std::int64_t count, typename Codec::Result* results) {
  sort_items(items, count);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto result = codec.result(items[i]);
    std::memcpy(results + i, &result, sizeof result);
  }
}

/// Finds an item's bucket by a search without branches.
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

  std::uint8_t bucket_of(Item item) const {
    std::int64_t bucket = 0;
    for (std::int64_t step = buckets_ / 2; step > 0; step /= 2) {
      bucket += step & -static_cast<std::int64_t>(!comes_before(item, lowest_[bucket + step]));
    }
    return static_cast<std::uint8_t>(bucket);
  }

 private:
  std::int64_t buckets_;
  std::array<Item, most_buckets> lowest_;
};

template <class Codec, class T>
void sort_in_buckets(Codec codec, const T* row, std::int64_t length, typename Codec::Item* items,
                     typename Codec::Result* results) {
  const auto wanted = std::max(buckets_per_thread * thread_count(), divide_up(length, longest_bucket));
  const std::int64_t buckets = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(wanted), most_buckets);
  const Splitters<typename Codec::Item> splitters(buckets, length,
                                                  [&](std::int64_t i) { return codec.item(row[i], i); });
  const std::int64_t grain = divide_up(length, buckets);
  const Scratch labels(length, 1);
  // For each piece of the row and each bucket: how many items go there, and then where the first one goes.
  std::vector<std::array<std::int64_t, most_buckets>> places(buckets);
  parallel_ranges(length, grain, [&, codec](std::int64_t begin, std::int64_t end) {
    poll_interrupt_on_caller();
    std::uint8_t* __restrict label = labels.data<std::uint8_t>();
    std::array<std::int64_t, most_buckets> counts = {};
    for (std::int64_t i = begin; i < end; ++i)
      ++counts[label[i] = splitters.bucket_of(codec.item(row[i], i))];
    places[begin / grain] = counts;
  });
  std::vector<std::int64_t> starts = {0};
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    std::int64_t next = starts.back();
    for (auto& piece : places) next += std::exchange(piece[bucket], next);
    starts.push_back(next);
  }
  parallel_ranges(length, grain, [&, codec](std::int64_t begin, std::int64_t end) {
    poll_interrupt_on_caller();
    const std::uint8_t* label = labels.data<std::uint8_t>();
    std::array<std::int64_t, most_buckets> next = places[begin / grain];
    for (std::int64_t i = begin; i < end; ++i) items[next[label[i]]++] = codec.item(row[i], i);
  });
  parallel_for(buckets, [&](std::int64_t bucket) {
    poll_interrupt_on_caller();
    finish(codec, items + starts[bucket], starts[bucket + 1] - starts[bucket], results + starts[bucket]);
  });
}

/// Zeros and NaNs share keys, so their runs get the row's own signs and payloads back, in the row's order.
template <class T>
void restore_ties(SortKeys<T> keys, const T* row, std::int64_t length, T* sorted) {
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

template <template <class> class CodecFor, class T>
void sort_rows(const backend::Sort& call, void* output) {
  using Codec = CodecFor<T>;
  using Item = typename Codec::Item;
  using Result = typename Codec::Result;
  constexpr bool in_place = sizeof(Item) == sizeof(Result);
  const Codec codec = {SortKeys<T>(call.descending)};
  const std::int64_t length = call.length;
  const bool shared =
      length > longest_bucket || (length >= shortest_shared_row && call.rows < thread_count());
  parallel_ranges(call.rows, shared ? call.rows : divide_up(task_elements, length),
                  [&, codec, length](std::int64_t begin, std::int64_t end) {
                    if (begin > 0) poll_interrupt_on_caller();
                    const Scratch scratch(in_place ? 0 : length, sizeof(Item));
                    for (std::int64_t index = begin; index < end; ++index) {
                      const T* row = static_cast<const T*>(call.input) + index * length;
                      Result* results = static_cast<Result*>(output) + index * length;
                      Item* items = in_place ? reinterpret_cast<Item*>(results) : scratch.data<Item>();
                      if (shared) {
                        sort_in_buckets(codec, row, length, items, results);
                      } else {
                        for (std::int64_t i = 0; i < length; ++i) items[i] = codec.item(row[i], i);
                        finish(codec, items, length, results);
                      }
                      if constexpr (scalar::Float<Result>) restore_ties(codec.keys, row, length, results);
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
