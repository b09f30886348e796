// Kernels that look values up in tables, that move offsets, and that write past the cache.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/memory.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include <algorithm>

#include "backend/program.hpp"
#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t line = 64;

template <class T>
void gather(void* out, const void* offsets, const void* table, const void* /*unused*/, std::size_t count) {
  const auto* entries = static_cast<const T*>(static_cast<const backend::Table*>(table)->data);
  const auto* places = static_cast<const std::int64_t*>(offsets);
  // Where whole rows are taken, this asks for all their cache lines at once.
  for (std::size_t i = 0; i < count; i += line / sizeof(T)) __builtin_prefetch(entries + places[i]);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) static_cast<T*>(out)[i] = entries[places[i]];
}

/// Bisects for a group of values in step, so that their cache misses overlap.
template <bool WithEqual, class T>
void search(void* out, const void* values, const void* table, const void* /*unused*/, std::size_t count) {
  constexpr std::size_t group = 16;
  const auto& sorted = *static_cast<const backend::Table*>(table);
  const auto* entries = static_cast<const T*>(sorted.data);
  for (std::size_t start = 0; start < count; start += group) {
    const std::size_t members = std::min(group, count - start);
    const T* wanted = static_cast<const T*>(values) + start;
    std::int64_t first[group] = {};
    for (std::int64_t size = sorted.size; size > 0; size /= 2) {
      for (std::size_t i = 0; i < members; ++i) {
        const bool passed = scalar::precedes<WithEqual>(entries[first[i] + size / 2], wanted[i]);
        first[i] += static_cast<std::int64_t>(passed) * (size - size / 2);
      }
    }
    std::copy_n(first, members, static_cast<std::int64_t*>(out) + start);
  }
}

void move_offsets(std::int64_t* offsets, std::int64_t distance, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) offsets[i] += distance;
}

void stream_copy(void* out, const void* in, std::size_t bytes) {
  auto* to = static_cast<char*>(out);
  const auto* from = static_cast<const char*>(in);
  std::size_t done = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::ScalableTag<std::uint32_t> words;
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(out) % line);
  if (done > 0) std::memcpy(to, from, done);
  const std::size_t end = done + (bytes - done) / line * line;
  for (; done < end; done += hn::Lanes(words) * sizeof(std::uint32_t)) {
    hn::Stream(hn::LoadU(words, reinterpret_cast<const std::uint32_t*>(from + done)), words,
               reinterpret_cast<std::uint32_t*>(to + done));
  }
#endif
  if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

void finish_streaming() { hwy::FlushStream(); }

void fill(Kernels& table) {
  for_each_storage_type([&]<class T>(T) {
    constexpr auto column = static_cast<std::size_t>(storage_dtype<T>);
    table.map[static_cast<std::size_t>(Op::gather)][column] = gather<T>;
    if constexpr (scalar::Real<T>) {
      table.map[static_cast<std::size_t>(Op::count_below)][column] = search<false, T>;
      table.map[static_cast<std::size_t>(Op::count_not_above)][column] = search<true, T>;
    }
  });
  table.move_offsets = move_offsets;
  table.stream_copy = stream_copy;
  table.finish_streaming = finish_streaming;
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_memory_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
