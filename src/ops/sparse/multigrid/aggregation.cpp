#include "ops/sparse/multigrid/aggregation.hpp"

#include <cmath>

#include "ambidex/elementwise.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::ops {
namespace {

constexpr std::string_view aggregating = "smoothed_aggregation";
constexpr std::int64_t no_aggregate = -1;

// An entry is weak below this share of the largest off its row's diagonal. From 0.05 to 0.2 serve alike on
// grids with jumps, noise and anisotropy.
constexpr double strong_share = 0.1;
// A row whose other entries add up to less than this share of its diagonal needs no coarse level.
constexpr double dominated_share = 0.2;

class Aggregator {
 public:
  explicit Aggregator(const sparse::CsrArray& a)
      : pattern_(a),
        memory_(cast(abs(a.data()), DType::float64)),
        sizes_(memory_.data<double>()),
        largest_(aggregating, pattern_.rows()),
        owners_(aggregating, pattern_.rows(), no_aggregate) {
    pattern_.for_each_row([&](std::int64_t row) {
      double largest = 0;
      double others = 0;
      double diagonal = 0;
      for (std::int64_t k = pattern_.starts[row], end = pattern_.starts[row + 1]; k < end; ++k) {
        const bool is_diagonal = pattern_.columns[k] == row;
        (is_diagonal ? diagonal : others) += sizes_[k];
        if (!is_diagonal) largest = std::max(largest, sizes_[k]);
      }
      largest_[row] = others > dominated_share * diagonal ? largest : 0;
    });
  }

  Aggregation run() {
    for (std::int64_t row = 0; row < pattern_.rows(); ++row) found_aggregate(row);
    // All choose before any joins, so that aggregates do not grow in chains.
    const HostVector<std::int64_t> choices(aggregating, pattern_.rows());
    pattern_.for_each_row(
        [&](std::int64_t row) { choices[row] = is_free(row) ? nearest_aggregate(row) : owners_[row]; });
    std::ranges::copy(choices, owners_.begin());
    for (std::int64_t row = 0; row < pattern_.rows(); ++row) {
      if (is_free(row)) follow_largest_entry(row);
    }
    return {count_, owners_.array(), targets()};
  }

 private:
  bool is_free(std::int64_t row) const { return owners_[row] == no_aggregate && largest_[row] > 0; }

  /// Calls `visit(column, size)` for each strong tie of `row`, while that returns true. Returns whether it
  /// always did.
  template <class Visit>
  bool each_strong_tie(std::int64_t row, const Visit& visit) const {
    for (std::int64_t k = pattern_.starts[row], end = pattern_.starts[row + 1]; k < end; ++k) {
      const std::int64_t column = pattern_.columns[k];
      const bool is_strong = column != row && largest_[column] > 0 &&
                             sizes_[k] >= strong_share * std::max(largest_[row], largest_[column]);
      if (is_strong && !visit(column, sizes_[k])) return false;
    }
    return true;
  }

  /// An unknown whose strong neighbours are all free makes an aggregate with them.
  void found_aggregate(std::int64_t row) {
    bool has_ties = false;
    if (!is_free(row) ||
        !each_strong_tie(row, [&](std::int64_t column, double) { return has_ties = is_free(column); }) ||
        !has_ties)
      return;
    each_strong_tie(row, [&](std::int64_t column, double) {
      owners_[column] = count_;
      return true;
    });
    owners_[row] = count_++;
  }

  std::int64_t nearest_aggregate(std::int64_t row) const {
    std::int64_t nearest = no_aggregate;
    double strongest = 0;
    each_strong_tie(row, [&](std::int64_t column, double size) {
      if (owners_[column] != no_aggregate && size > strongest) {
        strongest = size;
        nearest = owners_[column];
      }
      return true;
    });
    return nearest;
  }

  /// An unknown with no strong tie, such as a poor conductor among good ones, follows the neighbour that
  /// matters most to it. If that one is settled by smoothing, so is this.
  void follow_largest_entry(std::int64_t row) {
    std::int64_t k = pattern_.starts[row];
    while (k + 1 < pattern_.starts[row + 1] && (pattern_.columns[k] == row || sizes_[k] != largest_[row]))
      ++k;
    const std::int64_t leader = pattern_.columns[k];
    if (leader != row && is_free(leader)) owners_[leader] = count_++;
    owners_[row] = owners_[leader];
  }

  Array targets() const {
    const HostElements memory(aggregating, {pattern_.entries()}, index_type({count_, count_}, 0));
    const Indices targets(memory);
    pattern_.for_each_row([&](std::int64_t row) {
      for (std::int64_t k = pattern_.starts[row], end = pattern_.starts[row + 1]; k < end; ++k)
        targets.set(k, owners_[sizes_[k] >= strong_share * largest_[row] ? pattern_.columns[k] : row]);
    });
    return memory.array();
  }

  HostPattern pattern_;
  HostElements memory_;
  const double* sizes_;
  HostVector<double>
      largest_;  ///< Off the diagonal of each row. It is 0 in a row that the diagonal dominates.
  HostVector<std::int64_t> owners_;
  std::int64_t count_ = 0;
};

}  // namespace

Aggregation aggregate(const sparse::CsrArray& a) { return Aggregator(a).run(); }

}  // namespace ambidex::ops
