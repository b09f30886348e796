// Sorting and selecting among the integers that stand for a row's values.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "cpu/sort/networks.hpp"

namespace ambidex::cpu {

using Wide = hwy::uint128_t;

template <class Item>
bool comes_before(Item a, Item b) {
  if constexpr (std::is_same_v<Item, Wide>) {
    return (a.hi < b.hi) | ((a.hi == b.hi) & (a.lo < b.lo));
  } else {
    return a < b;
  }
}

/// Without a branch, which would be taken at random.
template <class Item>
void put_in_order(Item& first, Item& second) {
  const Item a = first;
  const Item b = second;
  if constexpr (std::is_same_v<Item, Wide>) {
    const std::uint64_t mask = -std::uint64_t{comes_before(b, a)};
    const Wide change = {(a.lo ^ b.lo) & mask, (a.hi ^ b.hi) & mask};
    first = {a.lo ^ change.lo, a.hi ^ change.hi};
    second = {b.lo ^ change.lo, b.hi ^ change.hi};
  } else {
    first = b < a ? b : a;
    second = b < a ? a : b;
  }
}

template <class Item>
void sort_items(Item* items, std::int64_t count) {
  if (count <= longest_network) {
    for (const Comparator pair : sorting_network(count)) put_in_order(items[pair.first], items[pair.second]);
    return;
  }
  thread_local const hwy::Sorter sorter;
  sorter(items, static_cast<std::size_t>(count), hwy::SortAscending());
}

/// Moves the items that satisfy `goes_first` to the front, without a branch, and counts them.
template <class Item, class Predicate>
std::int64_t partition_items(Item* items, std::int64_t count, Predicate goes_first) {
  std::int64_t front = 0;
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    const Item item = items[i];
    items[i] = items[front];
    items[front] = item;
    front += goes_first(item) ? 1 : 0;
  }
  return front;
}

/// An item that most likely lies a little way from `rank` towards the middle, as in Floyd and Rivest's
/// method. The part that holds the rank is then the smaller one.
template <class Item>
Item pivot_near(const Item* items, std::int64_t count, std::int64_t rank) {
  std::array<Item, 255> sample;
  const std::int64_t size = std::min(static_cast<std::int64_t>(std::sqrt(count)) / 2, std::ssize(sample));
  for (std::int64_t i = 0; i < size; ++i) sample[i] = items[count / size * i + i];
  sort_items(sample.data(), size);
  const double share = static_cast<double>(rank) / static_cast<double>(count);
  const double margin = std::sqrt(static_cast<double>(size) * share * (1 - share)) + 0.5;
  const double place = static_cast<double>(size) * share + (share < 0.5 ? margin : -margin);
  return sample[std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, size - 1)];
}

/// Partitions `count` items, which begin at rank `first` of their row, at each of the ascending `ranks` that
/// falls among them. After `rounds` pivots it sorts, which bounds the time for any input.
template <class Item>
void select_items(Item* items, std::int64_t count, std::int64_t first, std::span<const std::int64_t> ranks,
                  int rounds = 24) {
  constexpr std::int64_t longest_sorted = 128;
  ranks = {std::ranges::lower_bound(ranks, first), std::ranges::lower_bound(ranks, first + count)};
  if (ranks.empty()) return;
  if (count <= longest_sorted || rounds == 0) return sort_items(items, count);
  const Item pivot = pivot_near(items, count, ranks[(ranks.size() - 1) / 2] - first);
  const std::int64_t below =
      partition_items(items, count, [pivot](Item item) { return comes_before(item, pivot); });
  select_items(items, below, first, ranks, rounds - 1);
  // If the pivot is the least item, those that equal it are in their places.
  const std::int64_t done =
      below > 0 ? below
                : partition_items(items, count, [pivot](Item item) { return !comes_before(pivot, item); });
  select_items(items + done, count - done, first + done, ranks, rounds - 1);
}

}  // namespace ambidex::cpu
