// Writes are sorted by their target, which settles who wins and the order of additions without atomics.
#include <bit>

#include "cuda/runtime/calls.hpp"
#include "cuda/runtime/common.cuh"
#include "cuda/sort/radix.hpp"

namespace ambidex::cuda {
namespace {

constexpr std::int64_t fan_in = 64;

/// Integer addition is exact, so its order does not matter. Lanes with one target add up first.
template <class T>
void add_atomically(const backend::Scatter call) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  for_each_index(call.count, [=] __device__(std::int64_t i) {
    const std::int64_t offset = call.offsets[i];
    const Word value = static_cast<const T*>(call.values)[i];
    const unsigned peers = __match_any_sync(__activemask(), offset);
    Word total = 0;
    for (unsigned rest = peers; rest != 0; rest &= rest - 1)
      total += __shfl_sync(peers, value, __ffs(rest) - 1);
    if (threadIdx.x % warp_size == __ffs(peers) - 1)
      atomicAdd(static_cast<Word*>(call.target) + offset, total);
  });
}

/// Each pass lets the first entry of a run, and every `fan_in`-th survivor, absorb the survivors after it.
template <class T>
void add_runs(const backend::Scatter call, const std::uint64_t* offsets, const std::int64_t* order, T* sums) {
  const std::int64_t count = call.count;
  for_each_index(count,
                 [=] __device__(std::int64_t i) { sums[i] = static_cast<const T*>(call.values)[order[i]]; });
  for (std::int64_t spacing = 1; spacing < count; spacing *= fan_in) {
    for_each_index(count, [=] __device__(std::int64_t i) {
      const std::int64_t span = spacing * fan_in;
      if ((i & (span - 1)) != 0 && offsets[i - 1] == offsets[i]) return;
      T total = sums[i];
      for (std::int64_t next = (i | (spacing - 1)) + 1;
           next < count && (next & (span - 1)) != 0 && offsets[next] == offsets[i]; next += spacing) {
        total = scalar::add(total, sums[next]);
      }
      sums[i] = total;
    });
  }
  for_each_index(count, [=] __device__(std::int64_t i) {
    T& element = static_cast<T*>(call.target)[offsets[i]];
    if (i == 0 || offsets[i - 1] != offsets[i]) element = scalar::add(element, sums[i]);
  });
}

template <class T>
void scatter_sorted(const backend::Scatter call) {
  const std::int64_t count = call.count;
  const Scratch memory(4 * count, sizeof(std::int64_t));
  const Scratch sums(call.accumulate ? count : 0, sizeof(T));
  Buffers<std::uint64_t> offsets = {memory.data<std::uint64_t>(), memory.data<std::uint64_t>() + count};
  Buffers<std::int64_t> order = {memory.data<std::int64_t>() + 2 * count,
                                 memory.data<std::int64_t>() + 3 * count};
  for_each_index(count, [=] __device__(std::int64_t i) {
    offsets.current[i] = call.offsets[i];
    order.current[i] = i;
  });
  sort_pairs(offsets, order, count, std::bit_width(static_cast<std::uint64_t>(call.target_size)));
  if (call.accumulate) return add_runs(call, offsets.current, order.current, sums.data<T>());
  for_each_index(count, [=] __device__(std::int64_t i) {
    if (i + 1 < count && offsets.current[i + 1] == offsets.current[i]) return;
    static_cast<T*>(call.target)[offsets.current[i]] = static_cast<const T*>(call.values)[order.current[i]];
  });
}

}  // namespace

void scatter(const backend::Scatter& call) {
  visit_dtype(without_sign(call.dtype), [&]<class T>(T) {
    if constexpr (std::is_unsigned_v<T> && sizeof(T) >= 4) {
      if (call.accumulate) return add_atomically<T>(call);
    }
    if constexpr (!std::is_integral_v<T> || std::is_unsigned_v<T>) scatter_sorted<T>(call);
  });
}

}  // namespace ambidex::cuda
