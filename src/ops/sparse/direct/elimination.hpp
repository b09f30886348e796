// The factors of a sparse matrix, with nothing added to make them trustworthy. They are MUMPS's, or LAPACK's
// for a narrow band, on which MUMPS spends several times as long in bookkeeping.
#pragma once

#include <functional>

#include "ambidex/sparse.hpp"
#include "backend/status.hpp"

namespace ambidex::ops {

class Elimination {
 public:
  /// `a` is square, not empty, in double precision and of moderate values.
  Elimination(const sparse::CsrArray& a, bool is_symmetric);

  /// Then there are no factors.
  bool has_zero_pivot() const { return !substitute_; }
  std::int64_t entries() const { return entries_; }

  /// Solves for the columns of `b`, which are in double precision, and complex if the matrix is.
  Array solve(const Array& b, bool transposed) const;

 private:
  /// Returns false if the band is too wide.
  bool factor_as_band(const sparse::CsrArray& a);
  void factor_by_module(const sparse::CsrArray& a, bool is_symmetric);

  DType dtype_;
  /// Owns the factors, and solves as backend::SparseSolver does.
  std::function<backend::Status(bool transposed, void* rhs, std::int32_t count)> substitute_;
  std::int64_t entries_ = 0;
};

}  // namespace ambidex::ops
