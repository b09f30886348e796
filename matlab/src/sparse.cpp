// Sparse gpuArrays. What has no sparse form here is done on the host.
#include "ambidex/sparse.hpp"

#include "ambidex/reduction.hpp"
#include "ambidex/sparse_linalg.hpp"
#include "matrices.hpp"
#include "tables.hpp"

namespace ambidex::matlab {
namespace {

using sparse::CsrArray;

/// A sparse matrix is always double, and so is what it combines with.
Array dense_operand(const Call& call, std::size_t i) {
  if (is_single(call.array(i).dtype())) throw DTypeError("a sparse matrix cannot be combined with single");
  return matrix_of(call, i);
}

/// Where a dense form would hold NaN in place of the zeros, the host decides.
Value scaled(const CsrArray& a, const Array& factor, bool divides) {
  if (!all(isfinite(divides ? 1 / factor : factor)).item<bool>()) unsupported("a factor that is not finite");
  return sparse::eliminate_zeros(divides ? a / factor : a * factor);
}

void multiply_sparse(Call& call) {
  const Value a = call.value(0);
  const Value b = call.value(1);
  if (!b.sparse && b.array.size() == 1) return call.give(scaled(*a.sparse, dense_operand(call, 1), false));
  if (!a.sparse && a.array.size() == 1) return call.give(scaled(*b.sparse, dense_operand(call, 0), false));
  if (a.array.size() == 1 || b.array.size() == 1) unsupported("a sparse scalar");
  if (call.name == "times") unsupported("an element-wise product of sparse matrices");
  if (extent(a.array, 1) != extent(b.array, 0)) refuse_sizes(a.array, b.array);
  if (a.sparse && b.sparse) return call.give(sparse::matmul(*a.sparse, *b.sparse));
  give_pages(call, a.sparse ? sparse::matmul(*a.sparse, dense_operand(call, 1))
                            : sparse::matmul(dense_operand(call, 0), *b.sparse));
}

void divide_sparse(Call& call) {
  const Value b = call.value(1);
  if (b.sparse || b.array.size() != 1) unsupported("this quotient of a sparse matrix");
  call.give(scaled(*call.value(0).sparse, dense_operand(call, 1), true));
}

void solve_sparse(Call& call) {
  const Value a = call.value(0);
  const Value b = call.value(1);
  if (b.sparse || a.array.size() <= 1 || extent(a.array, 0) != extent(a.array, 1))
    unsupported("a sparse system that is not square, or a sparse right-hand side,");
  if (extent(a.array, 0) != extent(b.array, 0)) refuse_sizes(a.array, b.array);
  try {
    give_pages(call, sparse::spsolve(*a.sparse, dense_operand(call, 1)));
  } catch (const NumericalError&) {
    unsupported("a sparse system that is singular or not finite");
  }
}

/// From a matrix, or from the rows, columns and values of its entries, and perhaps its size.
void make_sparse(Call& call) {
  if (call.count() == 1 && call.is_sparse(0)) return call.give(call.value(0));
  for (std::size_t i = 0; i < call.count(); ++i) {
    if (call.is_sparse(i) || call.is_text(i)) unsupported("an option or a sparse argument");
  }
  if (call.count() == 2 || call.count() == 4 || call.count() > 5) unsupported("this form");
  if (call.array(call.count() == 1 ? 0 : 2).dtype() == DType::boolean) unsupported("a logical sparse matrix");
  if (call.count() == 1) return call.give(sparse::from_dense(dense_operand(call, 0)));
  const Shape count = broadcast_shapes(broadcast_shapes({call.array(0).size()}, {call.array(1).size()}),
                                       {call.array(2).size()});
  if (count[0] == 0) unsupported("a list of no entries");
  std::optional<Shape> size;
  if (call.count() == 5) size = Shape{call.integer(3), call.integer(4)};
  const auto positions = [&](std::size_t i) {
    return broadcast_to(positions_below(flat(call.array(i)), size ? (*size)[i] : std::int64_t{1} << 53),
                        count);
  };
  const Array values = broadcast_to(convert(flat(call.array(2)), DType::float64), count);
  call.give(sparse::eliminate_zeros(sparse::from_coordinates(values, positions(0), positions(1), size)));
}

void add_or_subtract(Call& call) {
  const Value a = call.value(0);
  const Value b = call.value(1);
  if (!a.sparse || !b.sparse || a.array.shape() != b.array.shape())
    unsupported("a sum of a sparse matrix and another kind of array");
  call.give(call.name == "plus" ? *a.sparse + *b.sparse : *a.sparse - *b.sparse);
}

}  // namespace

void add_sparse(Operations& table) {
  const auto add_unary = [&](const char* name, Value (*rule)(const CsrArray&)) {
    table.at(name).run_sparse = [rule](Call& call) { call.give(rule(*call.value(0).sparse)); };
  };
  using In = const CsrArray&;
  const auto unchanged = [](Call& call) { call.give(call.value(0)); };
  table["full"] = {1, 1, unchanged, true};
  table["sparse"] = {1, many, make_sparse};
  table["issparse"] = {1, 1, [](Call& call) { call.give(mxCreateLogicalScalar(call.is_sparse(0))); }, true};
  table["issparse"].run_sparse = table["issparse"].run;
  table["sparse"].run_sparse = make_sparse;
  table["gpuArray"].run_sparse = [](Call& call) {
    if (mxIsLogical(call.inputs[0])) throw DTypeError("a sparse gpuArray must be double. Convert it first");
    call.give(call.value(0));
  };
  table["gather"].run_sparse = [](Call& call) { call.give(to_host(*call.value(0).sparse)); };
  add_unary("full", [](In a) -> Value { return matrix_transpose(sparse::to_dense(a)); });
  add_unary("double", [](In a) -> Value { return a; });
  add_unary("uminus", [](In a) -> Value { return -a; });
  add_unary("transpose", [](In a) -> Value { return sparse::transpose(a); });
  add_unary("ctranspose", [](In a) -> Value {
    const CsrArray turned = sparse::transpose(a);
    return is_complex(a.dtype()) ? turned.with_data(conj(turned.data())) : turned;
  });
  add_unary("nnz", [](In a) -> Value { return floating(sum(a.data() != 0)); });
  table["mtimes"].run_sparse = table["times"].run_sparse = multiply_sparse;
  table["mrdivide"].run_sparse = table["rdivide"].run_sparse = divide_sparse;
  table["plus"].run_sparse = table["minus"].run_sparse = add_or_subtract;
  table["mldivide"].run_sparse = solve_sparse;
}

}  // namespace ambidex::matlab
