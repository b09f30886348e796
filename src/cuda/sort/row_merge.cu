#include <cub/block/block_merge_sort.cuh>

#include "cuda/runtime/common.cuh"
#include "cuda/sort/row_merge.hpp"

namespace ambidex::cuda {
namespace {

constexpr int keys_per_merger = 17;  // Odd, so that a warp's runs start in different banks.
constexpr int fewest_mergers = 32;
constexpr int most_mergers = 1024;

template <class Key, int Threads>
using RowSorter = cub::BlockMergeSort<Key, Threads, keys_per_merger, std::uint16_t>;

/// Stability keeps the padding behind any key that equals it.
template <class Key, int Threads>
__global__ void __launch_bounds__(Threads) merge_row(const Key* keys, int length, std::uint16_t* positions) {
  extern __shared__ __align__(16) char merge_bytes[];
  using Sorter = RowSorter<Key, Threads>;
  const std::int64_t row_start = std::int64_t{blockIdx.x} * length;
  const int first = threadIdx.x * keys_per_merger;
  Key run[keys_per_merger];
  std::uint16_t places[keys_per_merger];
#pragma unroll
  for (int i = 0; i < keys_per_merger; ++i) {
    run[i] = first + i < length ? keys[row_start + first + i] : ~Key{0};
    places[i] = static_cast<std::uint16_t>(first + i);
  }
  Sorter(*reinterpret_cast<typename Sorter::TempStorage*>(merge_bytes))
      .StableSort(run, places, [](Key a, Key b) { return a < b; });
#pragma unroll
  for (int i = 0; i < keys_per_merger; ++i) {
    if (first + i < length) positions[row_start + first + i] = places[i];
  }
}

template <class Key, int Threads>
constexpr int merge_shared_bytes = sizeof(typename RowSorter<Key, Threads>::TempStorage);

template <class Key, int Threads>
int longest_row_within() {
  if constexpr (Threads > fewest_mergers) {
    if (merge_shared_bytes < Key, Threads >> context().properties.sharedMemPerBlockOptin)
      return longest_row_within<Key, Threads / 2>();
  }
  return Threads * keys_per_merger;
}

template <class Key, int Threads>
void merge_by_enough_threads(const Key* keys, std::int64_t rows, int length, std::uint16_t* positions) {
  if constexpr (Threads < most_mergers) {
    if (length > Threads * keys_per_merger)
      return merge_by_enough_threads<Key, 2 * Threads>(keys, rows, length, positions);
  }
  allow_shared_bytes<merge_row<Key, Threads>>(merge_shared_bytes<Key, Threads>);
  launch(merge_row<Key, Threads>, {rows, Threads, merge_shared_bytes<Key, Threads>}, keys, length, positions);
}

}  // namespace

template <class Key>
int longest_merged_row() {
  return longest_row_within<Key, most_mergers>();
}

template <class Key>
void merge_rows(const Key* keys, std::int64_t rows, int length, std::uint16_t* positions) {
  merge_by_enough_threads<Key, fewest_mergers>(keys, rows, length, positions);
}

template int longest_merged_row<std::uint32_t>();
template int longest_merged_row<std::uint64_t>();
template void merge_rows(const std::uint32_t*, std::int64_t, int, std::uint16_t*);
template void merge_rows(const std::uint64_t*, std::int64_t, int, std::uint16_t*);

}  // namespace ambidex::cuda
