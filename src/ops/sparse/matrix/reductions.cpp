// Sums and extremes of a sparse matrix's rows, its columns or all of it.
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/reduction.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "base/text.hpp"
#include "ops/operands.hpp"
#include "ops/sparse/matrix/storage.hpp"

namespace ambidex::sparse {
namespace {

/// The matrix whose rows are the runs along `axis`.
CsrArray with_runs_as_rows(std::string_view operation, const CsrArray& a, int axis) {
  return normalize_axis(operation, axis, 2) == 1 ? a : ops::transposed_once(a);
}

/// The values are the dense operand, and a matrix of ones picks each row's. That takes no memory for the
/// columns, and no complex product, which would spoil Inf.
Array row_sums(const CsrArray& a) {
  const Array weights = ones({a.nnz()}, real_type(a.dtype()));
  return matmul(from_csr(weights, arange(a.nnz()), a.indptr(), Shape{a.shape()[0], a.nnz()}), a.data());
}

Array largest(std::string_view operation, const CsrArray& given, std::optional<int> axis) {
  ops::require_order(operation, given.dtype());
  const CsrArray a = axis ? with_runs_as_rows(operation, given, *axis) : given;
  const std::int64_t width = a.shape()[1];
  if (width == 0 || (!axis && a.shape()[0] == 0))
    throw ShapeError(
        text("{}: shape {} has no elements to choose from", operation, to_string(given.shape())));
  if (!axis && a.nnz() == 0) return zeros({}, a.dtype());
  if (!axis) return a.nnz() / width == a.shape()[0] ? max(a.data()) : maximum(max(a.data()), 0);

  const Use use(Device::cpu);
  const ops::HostPattern pattern(a);
  const ops::HostElements memory(ops::cast(a.data(), DType::float64));
  const double* values = memory.data<double>();
  const ops::HostVector<double> results(operation, pattern.rows());
  pattern.for_each_row([&](std::int64_t row) {
    double best = pattern.length(row) < width ? 0 : -HUGE_VAL;
    for (std::int64_t k = pattern.starts[row], end = pattern.starts[row + 1]; k < end; ++k)
      best = scalar::maximum(best, values[k]);
    results[row] = best;
  });
  return ops::cast(results.array(), a.dtype());
}

}  // namespace

Array sum(const CsrArray& a, std::optional<int> axis) {
  return axis ? row_sums(with_runs_as_rows("sum", a, *axis)) : sum(a.data());
}

Array mean(const CsrArray& a, std::optional<int> axis) {
  const auto extent = [&](std::size_t i) { return static_cast<double>(a.shape()[i]); };
  const double count = axis ? extent(normalize_axis("mean", *axis, 2)) : extent(0) * extent(1);
  // The sum may overflow where the mean does not. Then each value is divided first.
  const Array plain = sum(a, axis) / count;
  return all(isfinite(plain)).item<bool>() || count == 0
             ? plain
             : where(isfinite(plain), plain, sum(a / count, axis));
}

Array min(const CsrArray& a, std::optional<int> axis) { return 0 - largest("min", -a, axis); }
Array max(const CsrArray& a, std::optional<int> axis) { return largest("max", a, axis); }

}  // namespace ambidex::sparse
