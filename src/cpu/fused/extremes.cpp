#include "cpu/fused/extremes.hpp"

#include <cstring>
#include <vector>

#include "base/shapes.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t search_task_bytes = 256 << 10;

/// Threads search a piece each, and then the pieces' winners are searched.
std::int64_t locate_in_pieces(FoldKernel locate, const char* values, std::int64_t length, std::int64_t size) {
  const std::int64_t piece = search_task_bytes / size;
  std::vector<std::int64_t> places(divide_up(length, piece));
  std::vector<char> winners(places.size() * size);
  parallel_ranges(length, piece, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t& place = places[begin / piece];
    locate(&place, values + begin * size, 1, end - begin);
    place += begin;
    std::memcpy(&winners[begin / piece * size], values + place * size, size);
  });
  std::int64_t best = 0;
  locate(&best, winners.data(), 1, places.size());
  return places[best];
}

}  // namespace

void locate_extremes(const ExtremeSearch& search) {
  const FoldKernel locate = kernels().find_locator(search.extreme, search.dtype);
  const auto* values = static_cast<const char*>(search.values);
  const auto size = static_cast<std::int64_t>(itemsize(search.dtype));
  const std::int64_t row_bytes = search.length * size;
  if (row_bytes > 2 * search_task_bytes) {
    for (std::int64_t row = 0; row < search.rows; ++row)
      search.places[row] = locate_in_pieces(locate, values + row * row_bytes, search.length, size);
    return;
  }
  parallel_ranges(search.rows, divide_up(search_task_bytes, row_bytes),
                  [&](std::int64_t begin, std::int64_t end) {
                    locate(search.places + begin, values + begin * row_bytes, end - begin, search.length);
                  });
}

}  // namespace ambidex::cpu
