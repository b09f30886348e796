// Copying to and from Eigen's dense matrices and arrays. It needs Eigen, so ambidex.hpp leaves it out.
#pragma once

#include <Eigen/Core>
#include <string>

#include "ambidex/creation.hpp"
#include "ambidex/manipulation.hpp"

namespace ambidex {

/// Copies a matrix, an array or an expression. A type that is always a vector gives one dimension.
template <class Derived>
Array from_eigen(const Eigen::DenseBase<Derived>& source) {
  const auto& plain = source.eval();
  constexpr DType dtype = dtype_of<typename Derived::Scalar>;
  if constexpr (Derived::IsVectorAtCompileTime) {
    return copy_from(plain.data(), dtype, {plain.size()});
  } else {
    return copy_from(plain.data(), dtype, {plain.rows(), plain.cols()},
                     Strides{plain.rowStride(), plain.colStride()});
  }
}

/// Copies an array into a `Plain`, such as Eigen::MatrixXd, and casts to its scalar type. An array of one
/// dimension becomes a column, unless `Plain` is a row. Throws ShapeError if the shape does not fit.
template <class Plain>
Plain to_eigen(const Array& array) {
  Shape shape = array.shape();
  if (shape.size() == 1) shape.insert(Plain::RowsAtCompileTime == 1 ? 0 : 1, 1);
  const auto fits = [](std::int64_t extent, int fixed, int most) {
    return (fixed == Eigen::Dynamic || extent == fixed) && (most == Eigen::Dynamic || extent <= most);
  };
  if (shape.size() != 2 || !fits(shape[0], Plain::RowsAtCompileTime, Plain::MaxRowsAtCompileTime) ||
      !fits(shape[1], Plain::ColsAtCompileTime, Plain::MaxColsAtCompileTime)) {
    const auto describe = [](int fixed, int most) -> std::string {
      if (fixed != Eigen::Dynamic) return std::to_string(fixed);
      return most != Eigen::Dynamic ? "at most " + std::to_string(most) : "any";
    };
    throw ShapeError("to_eigen: an array of shape " + to_string(array.shape()) +
                     " does not fit a type of shape (" +
                     describe(Plain::RowsAtCompileTime, Plain::MaxRowsAtCompileTime) + ", " +
                     describe(Plain::ColsAtCompileTime, Plain::MaxColsAtCompileTime) + "). Reshape it");
  }
  Plain result;
  result.resize(shape[0], shape[1]);
  const Array matrix = reshape(array, shape);
  if (result.size() > 0) {
    (Plain::IsRowMajor ? matrix : transpose(matrix)).copy_to(result.data(), dtype_of<typename Plain::Scalar>);
  }
  return result;
}

}  // namespace ambidex
