// Calling ScaLAPACK and its PBLAS in any of the four floating types, within `collectively`.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <variant>

#include "ambidex/interop.hpp"
#include "distributed/layout.hpp"

namespace ambidex::distributed {

/// A matrix whose local elements lie on the host in column-major order, and stay there.
class Blocks {
 public:
  static Blocks reading(const Matrix& x);
  /// A copy of `x`. Pending work is evaluated straight into it.
  static Blocks writing(const Matrix& x);

  /// The part from this row and column on, counted from 0.
  struct Part {
    const Blocks* blocks;
    std::int64_t row;
    std::int64_t column;
  };
  Part operator()(std::int64_t row, std::int64_t column) const { return {this, row, column}; }
  operator Part() const { return {this, 0, 0}; }

  const Grid& grid() const { return model_.grid(); }
  DType dtype() const { return model_.dtype(); }
  const Layout& layout() const { return layout_; }
  std::int64_t rows() const { return layout_.rows.extent; }
  std::int64_t columns() const { return layout_.columns.extent; }
  void* data() const;
  const int* descriptor() const { return descriptor_.data(); }

  /// The elements as they are now, without a copy.
  Matrix release() &&;
  Array diagonal() const;

 private:
  Blocks(const Matrix& x, bool is_written);

  Matrix model_;
  Layout layout_;
  std::array<int, 9> descriptor_;
  Array elements_;
  Memory memory_;
};

/// A routine's forms for float32, float64, complex64 and complex128.
struct Routine {
  const char* name;
  std::array<void (*)(), 4> forms;
};

/// They are named as in the real types, without the first two letters.
namespace pblas {
extern const Routine geadd, gemm, swap, syrk, trmm, trsm;
extern const Routine geqrf, getrf, lacpy, laset, ormqr, potrf, trtri;
}  // namespace pblas

/// An option's letter, a size, a real factor, a submatrix, or anything else by its address.
using Argument = std::variant<char, std::int64_t, double, Blocks::Part, void*>;

/// Calls the form for the type of the submatrices. Each stands for its four Fortran arguments.
void call(const Routine& routine, std::initializer_list<Argument> arguments);

/// The letter that asks for the conjugate transpose.
inline char adjoint_letter(DType dtype) { return is_complex(dtype) ? 'C' : 'T'; }

}  // namespace ambidex::distributed
