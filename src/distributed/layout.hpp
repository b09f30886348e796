// Which rank holds which elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "ambidex/distributed.hpp"

namespace ambidex::distributed {

struct Grid::State {
  State() = default;
  State(const State&) = delete;
  ~State();

  GridOptions options;
  int rank = 0;
  int size = 0;
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm own_row = MPI_COMM_NULL;     ///< The ranks in this one's row of the grid, from left to right.
  MPI_Comm own_column = MPI_COMM_NULL;  ///< Those in its column, from top to bottom.
  int system_handle = -1;               ///< BLACS's name for `all`.
  int context = -1;                     ///< BLACS's name for the grid.
};

/// The rows or the columns of a matrix. Blocks of them are dealt in turn to the processes along that side of
/// the grid, and a process keeps its own in order.
struct Axis {
  std::int64_t extent;
  std::int64_t block;
  int processes;
  int own;  ///< This rank's place among the processes.

  int owner(std::int64_t index) const { return static_cast<int>(index / block % processes); }
  std::int64_t to_local(std::int64_t index) const {
    return index / (block * processes) * block + index % block;
  }
  std::int64_t to_global(std::int64_t local, int process) const {
    return (local / block * processes + process) * block + local % block;
  }
  /// How many indices below `end` a process holds. Process 0 holds the most.
  std::int64_t count_below(std::int64_t end, int process) const {
    const std::int64_t cycle = block * processes;
    return end / cycle * block + std::clamp<std::int64_t>(end % cycle - process * block, 0, block);
  }
  std::int64_t count(int process) const { return count_below(extent, process); }
  std::int64_t count() const { return count(own); }

  /// Calls `visit(local, global, length)` for each block of a process.
  template <class Visit>
  void for_each_block(int process, const Visit& visit) const {
    const std::int64_t held = count(process);
    for (std::int64_t local = 0; local < held; local += block)
      visit(local, to_global(local, process), std::min(block, held - local));
  }
};

struct Layout {
  Layout(const Grid& grid, const Shape& shape);
  explicit Layout(const Matrix& x) : Layout(x.grid(), x.shape()) {}

  /// The shape of what `Matrix::align` gives.
  Shape aligned_shape() const { return {columns.count(), rows.count()}; }

  Axis rows;
  Axis columns;
};

/// A matrix that takes no memory.
Matrix zeros(const Grid& grid, const Shape& shape, DType dtype);

/// A vector as a matrix of one column. A matrix stays as it is.
Matrix as_columns(const Matrix& x);

/// The leading elements of `x` in another shape, with zeros where that is larger. None changes its rank.
Matrix resized(const Matrix& x, const Shape& shape);

/// The row and the column of each element of `x`, aligned with it.
Array aligned_rows(const Matrix& x);
Array aligned_columns(const Matrix& x);

/// Such as "a float64 matrix of shape (3, 4)".
std::string describe(const Matrix& x);

/// Throws ValueError unless they have the same grid.
void require_one_grid(std::string_view operation, const Matrix& a, const Matrix& b);

}  // namespace ambidex::distributed
