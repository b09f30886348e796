// Products and transposes.
#include "ambidex/reduction.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"
#include "distributed/scalapack.hpp"

namespace ambidex::distributed {
namespace {

/// Integers are multiplied in float64, which is exact while no partial sum passes 2^53.
void require_exact_sums(const Matrix& a, const Matrix& b) {
  const double bound = norm(a, a.shape().size() == 1 ? linalg::Norm::one : linalg::Norm::inf) *
                       agreed(b.grid(), max(map(abs, astype(b, DType::float64))));
  if (bound < 0x1p53) return;
  throw OverflowError(
      text("matmul: sums of these integers may reach {:.3g}, and a distributed product is exact "
           "only below 2^53. Convert them to float64",
           bound));
}

}  // namespace

Matrix transpose(const Matrix& x) {
  return collectively("transpose", x.grid(), [&] {
    if (x.shape().size() == 1) return x;
    if (!is_floating(x.dtype()))
      throw DTypeError(text("transpose: ScaLAPACK cannot move {}. Convert it to float64", describe(x)));
    const std::int64_t rows = x.shape()[1], columns = x.shape()[0];
    Blocks result = Blocks::writing(zeros(x.grid(), {rows, columns}, x.dtype()));
    if (rows > 0 && columns > 0)
      call(pblas::geadd, {'T', rows, columns, 1.0, Blocks::reading(x), 0.0, result});
    return std::move(result).release();
  });
}

Matrix matmul(const Matrix& a, const Matrix& b) {
  return collectively("matmul", a.grid(), [&] {
    require_one_grid("matmul", a, b);
    const std::string shapes = text("{} and {}", to_string(a.shape()), to_string(b.shape()));
    const std::int64_t inner = b.shape()[0];
    if (a.shape().back() != inner)
      throw ShapeError(text("matmul: inner dimensions differ: {}. Transpose one operand?", shapes));
    const bool starts_with_vector = a.shape().size() == 1;
    Shape shape = starts_with_vector ? Shape() : Shape{a.shape()[0]};
    if (b.shape().size() == 2) shape.push_back(b.shape()[1]);
    if (shape.empty())
      throw ShapeError(
          text("matmul: {} are both vectors, whose product is no matrix. Use sum(a * b)", shapes));
    const DType dtype = result_type(a.dtype(), b.dtype());
    if (inner == 0 || shape[0] == 0 || shape.back() == 0) return zeros(a.grid(), shape, dtype);
    if (!is_floating(dtype)) require_exact_sums(a, b);

    const DType working = is_floating(dtype) ? dtype : DType::float64;
    Blocks c = Blocks::writing(zeros(a.grid(), shape, working));
    const Blocks left = Blocks::reading(astype(starts_with_vector ? b : a, working));
    const Blocks right = Blocks::reading(astype(starts_with_vector ? a : b, working));
    call(pblas::gemm,
         {starts_with_vector ? 'T' : 'N', 'N', c.rows(), c.columns(), inner, 1.0, left, right, 0.0, c});
    const Matrix product = std::move(c).release();
    return is_floating(dtype) ? product : astype(astype(product, DType::int64), dtype);
  });
}

}  // namespace ambidex::distributed
