#include "cpu/fused/cone.hpp"

#include <algorithm>
#include <optional>

#include "cpu/fused/map.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

// As a part of one thread's share of the rows. A cone seldom has enough rows to keep more threads busy.
constexpr double widest_cone = 1.0 / 8;

/// A stretch of the places of footprints.hpp. It starts empty.
struct Places {
  double low = 1;
  double high = 0;

  void include(double from, double to) { *this = {std::min(low, from), std::max(high, to)}; }
};

Places written_places(std::span<const char> bytes, std::span<const Region> regions) {
  const auto start = reinterpret_cast<std::uintptr_t>(bytes.data());
  Places places;
  for (const Region& region : regions) {
    const std::uintptr_t begin = std::max(region.begin, start);
    const std::uintptr_t end = std::min(region.end, start + bytes.size());
    if (region.is_written && begin < end) places.include(region.place_of(begin), region.place_of(end));
  }
  return places;
}

/// For each launch, the rows that must have run, which include those that have. Going back from the last
/// launch, all that the needed rows touch is needed from the launches before.
std::optional<std::vector<Rows>> find_cone(std::span<const Footprint> footprints,
                                           std::span<const Rows> finished, Places needed) {
  std::vector<Rows> cone(finished.begin(), finished.end());
  for (std::size_t k = footprints.size(); k-- > 0;) {
    const Footprint& footprint = footprints[k];
    const double from = needed.low - footprint.reach;
    const double to = needed.high + footprint.reach;
    // Past either end, rows from the other end could be needed.
    if (from < 0 || to > 1 || (to - from) * thread_count() > widest_cone) return std::nullopt;
    const Rows rows = footprint.rows_between(from, to);
    if (rows.empty()) continue;
    cone[k] =
        cone[k].empty() ? rows : Rows{std::min(rows.begin, cone[k].begin), std::max(rows.end, cone[k].end)};
    needed.include(footprint.place_of(cone[k].begin) - footprint.reach,
                   footprint.place_of(cone[k].end - 1) + footprint.reach);
  }
  return cone;
}

}  // namespace

bool run_dependence_cone(std::span<const backend::Launch> launches, std::span<Rows> finished,
                         std::span<const char> wanted) {
  const Footprints footprints(launches);
  const Places places = written_places(wanted, footprints.regions);
  if (places.low > places.high) return true;
  const std::optional<std::vector<Rows>> cone = find_cone(footprints.of_launch, finished, places);
  if (!cone) return false;
  for (std::size_t k = 0; k < launches.size(); ++k) run_map(launches[k], (*cone)[k], finished[k]);
  return true;
}

}  // namespace ambidex::cpu
