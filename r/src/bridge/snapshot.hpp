// The value behind a handle, which never changes as far as R can tell.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ambidex/array.hpp"
#include "ambidex/sparse.hpp"

namespace ambidex::r {

/// After `x[i] <- v`, the old value of `x` lives until R's next collection, so the library would have to copy
/// the array at every write. Instead the old snapshot hands its array on, and keeps only the elements that
/// were replaced. It rebuilds the array in the rare case that it is read again.
class Snapshot {
 public:
  explicit Snapshot(Array array) : size_(array.size()), dtype_(array.dtype()), array_(std::move(array)) {}
  explicit Snapshot(const sparse::CsrArray& matrix)
      : size_(matrix.shape()[0] + 1 + 2 * matrix.nnz()), dtype_(DType::float64), sparse_(matrix) {}
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  /// The elements in `shape`. Those of a sparse matrix are its row starts, its columns and its values.
  Array array(const Shape& shape);
  /// The array as it is held, in any shape. It is empty if it is sparse, or has been handed on.
  const Array& held() const { return array_; }
  const std::optional<sparse::CsrArray>& sparse() const { return sparse_; }
  std::int64_t size() const { return size_; }
  DType dtype() const { return dtype_; }

  /// The snapshot that has `values` at `indices` of `array(shape)`.
  std::shared_ptr<Snapshot> written(const Shape& shape, const std::vector<Index>& indices,
                                    const Operand& values);

 private:
  /// The write that turns the array of `successor` into this one.
  struct Undo {
    std::shared_ptr<Snapshot> successor;
    Shape shape;
    std::vector<Index> indices;
    Array values;
  };

  void rebuild();

  std::int64_t size_;
  DType dtype_;
  Array array_;
  std::optional<sparse::CsrArray> sparse_;
  std::unique_ptr<Undo> undo_;
  std::int64_t chain_cost_ = 0;  ///< In elements: what the undo records that lead here may hold.
};

}  // namespace ambidex::r
