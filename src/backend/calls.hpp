// The arguments of the library calls that a back end offers. No extent in them is zero.
#pragma once

#include <cstdint>
#include <span>

#include "backend/program.hpp"
#include "base/op_table.hpp"
#include "base/shapes.hpp"

namespace ambidex::backend {

struct View {
  void* data;
  DType dtype;
  Shape shape;
  Strides strides;
};

/// c = alpha a b + beta c, for floating types. With beta = 0, c is not read. The three views have the same
/// leading batch axes. Each matrix of `a` and `b` passes `suits_blas`, and `c` is row-major.
struct Product {
  View a;
  View b;
  View c;
  double alpha = 1;
  double beta = 0;
};

/// A column-major matrix, or the transpose of one, with the same layout wherever it lies.
struct StreamedMatrix {
  void* host;    ///< Where an operand comes from or a result goes, or null if it need not travel.
  void* device;  ///< Room for all of it on the GPU, or null if it must pass through in pieces.
  bool pinned;
  bool transposed;
  std::int64_t leading;
};

/// What a streamed product did, for a profiler.
struct StreamingTally {
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t downloaded_bytes = 0;
  double arithmetic_seconds = 0;
};

/// c = alpha a b, where c is m × n and not transposed, with the copies overlapping the arithmetic.
struct StreamedProduct {
  DType dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  StreamedMatrix a;
  StreamedMatrix b;
  StreamedMatrix c;
  double alpha = 1;
  StreamingTally* tally = nullptr;
};

/// `count` dense matrices, one after another.
struct Matrices {
  void* data;
  DType dtype;
  std::int64_t count;
  std::int64_t rows;
  std::int64_t columns;

  void* at(std::int64_t index) const {
    return static_cast<char*>(data) + index * rows * columns * static_cast<std::int64_t>(itemsize(dtype));
  }
};

/// P A = L U with partial pivoting, in place and column-major, as LAPACK's getrf leaves it.
struct LuFactors {
  Matrices factors;
  std::int32_t* pivots;  ///< From 1. Each m × n matrix has m places, and uses the first min(m, n).
};

enum class Transpose { none, plain, conjugate };

inline constexpr std::int64_t largest_small_order = 32;
/// Up to this order a back end may take the calls for small matrices too, or decline them.
inline constexpr std::int64_t largest_medium_order = 256;

/// Row-major inverses or solutions of small matrices, each scaled, eliminated and checked in one go. A matrix
/// that is anything but well-conditioned, moderate in range and accurately solved is left unsettled, with
/// meaningless results, for the general path to judge.
struct SmallSystems {
  Matrices matrices;  ///< As many as the results, or one for all.
  const void* rhs;    ///< Shaped as the results. Null asks for the inverses.
  Matrices results;
  bool exact_rcond;  ///< Otherwise a lower bound will do, if that is not below epsilon.
  void* rcond;       ///< One real number for each result.
  std::uint8_t* unsettled;
  std::int32_t* any_unsettled;
};

/// Sorts each row of a dense matrix of a real type, stably, with NaN as the largest value.
struct Sort {
  const void* input;
  DType dtype;
  std::int64_t rows;
  std::int64_t length;
  bool descending;
  void* values;  ///< The sorted rows, or null.
  std::int64_t*
      positions;  ///< Where in its row each sorted value was, or null. Exactly one of the two is set.
  /// If there are any, in ascending order, a back end may stop once each row is partitioned at them.
  std::span<const std::int64_t> ranks = {};
  bool only_ranks = false;  ///< Whether the places between the ranks may be left unwritten.
};

/// Running sums or products along the middle axis of a dense (outer, length, inner) array.
struct Scan {
  const void* input;
  void* output;
  DType dtype;
  Op combine;  ///< add or multiply, and for real floats and int64 also maximum or minimum.
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// target[offsets[i]] = values[i], or += when `accumulate` is set. Of several writes to one element the last
/// wins, and several additions are made in an order that does not vary from run to run.
struct Scatter {
  void* target;
  std::int64_t target_size;
  DType dtype;
  const std::int64_t* offsets;  ///< Each from 0 to below `target_size`.
  const void* values;
  std::int64_t count;
  bool accumulate;
  bool has_one_value = false;  ///< Whether `values` is one element, which serves every offset.
  bool are_distinct = false;   ///< Whether the offsets are known to differ.
};

/// Keeps the elements whose flag is set, in order.
struct Compact {
  const std::uint8_t* flags;
  std::int64_t size;
  const void* values;  ///< Null keeps the positions themselves, as int64.
  DType dtype;
  void* output;
  std::int64_t kept;  ///< The number of flags that are set.
};

/// A sparse row with more entries than this is listed, so that a GPU can give it a block of threads.
inline constexpr std::int64_t long_row_entries = 256;

/// The entries are also cut into tiles of whole rows, each within these limits. A row with more entries has
/// several tiles to itself.
inline constexpr std::int64_t tile_entries = 2048;
inline constexpr std::int64_t tile_rows = 1024;

/// If no entry lies further from the diagonal, the low 16 bits of a column tell it from its tile's first row.
inline constexpr std::int64_t short_column_reach = (1 << 15) - 1 - tile_rows;

/// A matrix in compressed sparse rows. Its lists have `index_type`, which is int32 or int64.
struct SparseMatrix {
  DType dtype;
  DType index_type;
  std::int64_t rows;
  std::int64_t entries;
  std::int64_t long_rows;  ///< This may be zero.
  std::int64_t tiles;
  const void* starts;  ///< Of each row, and the end of the last.
  const void* columns;
  bool has_short_columns;  ///< Whether `columns` holds only their low 16 bits. Vectors alone may meet these.
  const void* long_row_numbers;
  const void* tile_starts;  ///< The first row and the first entry of each tile, and the same for the end.
  const void* values;
};

/// y = a x, for row-major x and y of `width` columns. Each sum is made in an order that does not vary from
/// run to run.
struct SparseProduct {
  SparseMatrix a;
  const void* x;
  void* y;
  std::int64_t width;
};

/// What a step of conjugate gradients found.
struct GradientStep {
  double curvature;  ///< pᴴ A p
  double squares;    ///< rᴴ r after the step.
};

/// Up to `steps` steps of conjugate gradients with no preconditioner, in place. They end after one that
/// leaves a residual of length `aim` or less. They also end at one whose curvature is zero, or which finds a
/// number that is not finite, and that one leaves the solution as it was.
struct ConjugateGradients {
  SparseMatrix a;
  void* solution;
  void* residual;
  void* direction;
  double squares;  ///< Of the residual.
  double aim;
  std::int64_t steps;
  GradientStep* history;  ///< Room for each step.
};

/// Launches to run in order. Whenever the identity comes again, only their addresses and constants differ. If
/// it fails for lack of GPU memory, none has run.
struct Sequence {
  std::uint64_t identity;
  std::span<const Launch> launches;
};

/// Maps and reductions to run in order, over the same number of rows. A back end that finds that each row
/// depends on nothing but itself may take it through all of them at once.
struct RowPasses {
  std::int64_t rows;
  std::span<const Launch> launches;
  bool may_wait = true;  ///< For the compilation of that. Either way the results have the same bits.
};

// The calls that stand alone, as X(function, arguments). Each back end defines a function of that name, and
// its table and its declarations follow from this list.
#define AMBIDEX_CALLS(X)           \
  X(run_sequence, Sequence)        \
  X(sort, Sort)                    \
  X(scan, Scan)                    \
  X(scatter, Scatter)              \
  X(compact, Compact)              \
  X(run_rows, RowPasses)           \
  X(sparse_product, SparseProduct) \
  X(conjugate_gradients, ConjugateGradients)

}  // namespace ambidex::backend
