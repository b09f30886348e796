// Dense matrices that are spread over the ranks of an MPI communicator. Link ambidex::distributed.
// docs/distributed.md is the manual.
//
// A function that is called collective must be called by every rank of the grid, in the same order. It runs
// at the call, and either returns on every rank or throws the same error on every rank.
#pragma once

#include <mpi.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "ambidex/array.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/linalg.hpp"

namespace ambidex::distributed {

struct GridOptions {
  /// The ranks along each side. What is 0 is chosen to make the grid as nearly square as it can be.
  int rows = 0;
  int columns = 0;
  /// The side of the square blocks that are dealt to the ranks in turn.
  int block = 64;
  /// The columns that a factorisation eliminates in one step, which is the inner dimension of each rank's
  /// products. It is rounded up to whole blocks. 0 means 1024 if a rank has a GPU, and 256 otherwise.
  int panel = 0;
};

/// The ranks of a communicator, arranged row by row in a rectangle. Copies are the same grid.
class Grid {
 public:
  /// Collective. It works on a duplicate of `communicator`. Unless CUDA has started, it also gives each rank
  /// the GPU of its place among the ranks of its machine, by setting CUDA_VISIBLE_DEVICES.
  explicit Grid(MPI_Comm communicator, const GridOptions& options = {});

  int rank() const;
  int size() const;
  /// The options, with every choice made.
  const GridOptions& options() const;

  bool operator==(const Grid& other) const = default;

  struct State;
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// A matrix in ScaLAPACK's block-cyclic layout, or a vector, which is laid out as one column. It is a value,
/// as an Array is. None of its members communicates.
class Matrix {
 public:
  /// `local` holds this rank's elements, as `local()` returns them, or broadcasts to them.
  Matrix(Grid grid, Shape shape, const Array& local);

  const Grid& grid() const { return grid_; }
  const Shape& shape() const { return shape_; }
  DType dtype() const { return aligned_.dtype(); }

  /// The rows and the columns that this rank holds, as ascending int64 indices.
  Array row_indices() const;
  Array column_indices() const;
  /// The elements at those rows and columns. For a vector it has one axis.
  Array local() const;

  /// This rank's elements of an operand, arranged so that element-wise work on several such arrays fuses.
  /// A Matrix must have this one's grid and shape. An Array is the same on all ranks, and broadcasts.
  Array align(const Matrix& operand) const;
  Array align(const Array& operand) const;
  static Scalar align(Scalar operand) { return operand; }
  /// A matrix of this one's grid and shape, from element-wise work on what `align` gave.
  Matrix with_aligned(const Array& elements) const;

 private:
  Grid grid_;
  Shape shape_;
  Array aligned_;  ///< The local elements transposed, since ScaLAPACK's order is column-major.
};

// Making matrices, and element-wise work. These do not communicate, and their work is lazy and fuses.

/// This rank's part of an array that is the same on all ranks.
Matrix distribute(const Grid& grid, const Array& whole);

/// The matrix whose element (i, j) is `element(i, j)`. That gets int64 indices, and must work element-wise.
Matrix from_function(const Grid& grid, const Shape& shape,
                     const std::function<Array(const Array& i, const Array& j)>& element);

template <class... Operands>
concept HasMatrix = (std::same_as<Operands, Matrix> || ...);

template <class First, class... Others>
const Matrix& first_matrix(const First& first, const Others&... others) {
  if constexpr (std::same_as<First, Matrix>) {
    return first;
  } else {
    return first_matrix(others...);
  }
}

/// Applies an element-wise function of arrays, such as `exp`, to matrices, arrays and numbers.
template <class Function, class... Operands>
requires HasMatrix<Operands...> Matrix map(const Function& function, const Operands&... operands) {
  const Matrix& model = first_matrix(operands...);
  return model.with_aligned(function(model.align(operands)...));
}

inline Matrix operator-(const Matrix& x) { return map(negative, x); }
template <class A, class B>
requires HasMatrix<A, B> Matrix operator+(const A& a, const B& b) { return map(add, a, b); }
template <class A, class B>
requires HasMatrix<A, B> Matrix operator-(const A& a, const B& b) { return map(subtract, a, b); }
template <class A, class B>
requires HasMatrix<A, B> Matrix operator*(const A& a, const B& b) { return map(multiply, a, b); }
template <class A, class B>
requires HasMatrix<A, B> Matrix operator/(const A& a, const B& b) { return map(divide, a, b); }

Matrix astype(const Matrix& x, DType dtype);

// All that follows is collective. A result that is an Array is the same on every rank.

/// Runs `work`, which must not communicate, and throws its error on every rank if it throws on any.
void together(const Grid& grid, const std::function<void()>& work);

/// The whole matrix, on every rank.
Array gather(const Matrix& x);

/// Reads a .npy file, of which each rank reads a share. `dtype` is as in LoadOptions.
Matrix load(const Grid& grid, const std::string& path, std::optional<DType> dtype = std::nullopt);

/// Writes a .npy file in the same way. It appears whole or not at all, and an older one stays until then.
void save(const std::string& path, const Matrix& x);

/// Throws now if `save` could not start on that path, so that no long computation is lost.
void require_writable(const Grid& grid, const std::string& path);

Array sum(const Matrix& x, std::optional<int> axis = std::nullopt);
Array min(const Matrix& x, std::optional<int> axis = std::nullopt);
Array max(const Matrix& x, std::optional<int> axis = std::nullopt);

/// The orders are `frobenius`, `one` and `inf`. A vector counts as one column.
double norm(const Matrix& x, linalg::Norm order = linalg::Norm::frobenius);

Array diagonal(const Matrix& x);

/// The index of the first element in row-major order that is not zero or false, if there is one.
std::optional<Shape> find_first(const Matrix& mask);

/// For the floating types.
Matrix transpose(const Matrix& x);

/// One operand may be a vector. Integers give an exact result, or OverflowError if a sum could pass 2^53.
Matrix matmul(const Matrix& a, const Matrix& b);

/// These throw and warn as their namesakes in `linalg` do, and work on integers in float64.
Matrix inv(const Matrix& a);
Matrix solve(const Matrix& a, const Matrix& b);
Matrix cholesky(const Matrix& a, linalg::Triangle triangle = linalg::Triangle::lower);

/// The shortest x that minimises ‖b − a x‖₂. Throws SingularMatrix unless `a` has full rank.
Matrix lstsq(const Matrix& a, const Matrix& b);

struct Outcome {
  Matrix value;
  double rcond;  ///< The reciprocal 1-norm condition number after scaling. For `lstsq` it is that of R.
  linalg::Status status = linalg::Status::ok;
  std::string message = "";  ///< What the plain form would throw or warn, if anything.
};

/// The forms that report on the values, and neither throw nor warn over them. A failure's value is NaN.
Outcome try_inv(const Matrix& a);
Outcome try_solve(const Matrix& a, const Matrix& b);
Outcome try_cholesky(const Matrix& a, linalg::Triangle triangle = linalg::Triangle::lower);
Outcome try_lstsq(const Matrix& a, const Matrix& b);

}  // namespace ambidex::distributed
