// Which memory each of several launches touches, and how far a row's reads lie from its writes.
#pragma once

#include <span>
#include <vector>

#include "cpu/fused/tiles.hpp"

namespace ambidex::cpu {

/// A stretch of memory that no stream crosses the ends of. It is usually one array.
struct Region {
  std::uintptr_t begin;
  std::uintptr_t end;
  bool is_written;  ///< By any of the launches.

  double bytes() const { return static_cast<double>(end - begin); }
  double place_of(std::uintptr_t address) const { return static_cast<double>(address - begin) / bytes(); }
};

/// A place in a region is a fraction, from 0 at its beginning to 1 at its end. So the corresponding rows of
/// arrays of different sizes have about the same place.
struct Footprint {
  struct Use {
    std::size_t region;
    double bytes;  ///< In whole cache lines.
    bool is_read;
    bool is_written;
  };

  /// The place of the middle of the first row that the launch writes, and the step from row to row.
  double first_place = 0;
  double row_step = 0;
  std::int64_t rows = 0;
  /// All that a row touches in written regions lies within this distance of the row's own place, if 0 and 1
  /// count as the same place. It is at least 1 if the rows have no such order.
  double reach = 0;
  std::vector<Use> uses;

  double place_of(std::int64_t row) const { return first_place + static_cast<double>(row) * row_step; }
  /// The rows whose places are from `from` to below `to`. The step must be positive.
  Rows rows_between(double from, double to) const;
};

struct Footprints {
  explicit Footprints(std::span<const backend::Launch> launches);

  std::vector<Region> regions;
  std::vector<Footprint> of_launch;
};

}  // namespace ambidex::cpu
