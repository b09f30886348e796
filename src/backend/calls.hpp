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
};

/// Running sums or products along the middle axis of a dense (outer, length, inner) array.
struct Scan {
  const void* input;
  void* output;
  DType dtype;
  Op combine;  ///< add or multiply.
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

/// y = a x, for a matrix in compressed sparse rows and row-major x and y of `width` columns. Each sum is made
/// in an order that does not vary from run to run.
struct SparseProduct {
  DType dtype;
  DType index_type;  ///< int32 or int64.
  std::int64_t rows;
  std::int64_t entries;
  std::int64_t long_rows;  ///< This may be zero.
  /// The `rows + 1` row starts, then the column of each entry, and then the numbers of the long rows.
  const void* pattern;
  const void* values;
  const void* x;
  void* y;
  std::int64_t width;
};

/// Launches to run in order. Whenever the identity comes again, only their addresses and constants differ. If
/// it fails for lack of GPU memory, none has run.
struct Sequence {
  std::uint64_t identity;
  std::span<const Launch> launches;
};

// The calls that stand alone, as X(function, arguments). Each back end defines a function of that name, and
// its table and its declarations follow from this list.
#define AMBIDEX_CALLS(X)    \
  X(run_sequence, Sequence) \
  X(sort, Sort)             \
  X(scan, Scan)             \
  X(scatter, Scatter)       \
  X(compact, Compact)       \
  X(sparse_product, SparseProduct)

}  // namespace ambidex::backend
