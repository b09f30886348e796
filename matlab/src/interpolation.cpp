// Linear interpolation in a table. The other methods are left to the host.
#include "ambidex/interpolation.hpp"

#include <bit>

#include "ambidex/statistics.hpp"
#include "tables.hpp"

namespace ambidex::matlab {
namespace {

/// Removes the method, and any value that follows it. The result stands for points outside the table.
double take_outside_value(Call& call) {
  // Octave's NA is a NaN with these bits.
  auto outside = std::bit_cast<double>(std::uint64_t{0x7FF840F4F40007A2});
  if (call.count() > 2 && call.is_text(call.count() - 2) && !call.is_text(call.count() - 1)) {
    outside = call.number(call.count() - 1);
    call.inputs.pop_back();
  }
  call.take("linear");
  return outside;
}

void interpolate_vector(Call& call) {
  const double outside = take_outside_value(call);
  call.finish_options(3);
  if (call.count() < 2) refuse("needs a table and the points to look up");
  const std::size_t last = call.count() - 1;
  const Array x = real_input(call, last);
  const Array values = real_input(call, last - 1);
  const Array points = last == 2 ? flat(real_input(call, 0)) : arange(1.0, values.size() + 1);
  if (!is_vector(values) || values.size() < 2 || points.size() != values.size() || !ascends(points) ||
      !all(isfinite(flat(values)) & isfinite(points)).item<bool>())
    unsupported("a table other than finite values at ascending points");
  const DType dtype = joined_type(joined_type(x.dtype(), values.dtype()), points.dtype());
  call.give(convert(interp(x, points, flat(values), outside, outside), dtype));
}

void interpolate_matrix(Call& call) {
  const double outside = take_outside_value(call);
  call.finish_options(5);
  if (call.count() != 3 && call.count() != 5) unsupported("refining a grid");
  const Array values = real_input(call, call.count() - 3);
  const Array x = real_input(call, call.count() - 2);
  const Array y = real_input(call, call.count() - 1);
  const bool spans_grid = is_vector(x) && is_vector(y) && (extent(x, 0) == 1) != (extent(y, 0) == 1);
  if (values.ndim() != 2 || is_vector(values) || (x.shape() != y.shape() && !spans_grid))
    unsupported("these sizes");
  Array x_points = arange(1.0, extent(values, 1) + 1);
  Array y_points = arange(1.0, extent(values, 0) + 1);
  DType dtype = joined_type(values.dtype(), joined_type(x.dtype(), y.dtype()));
  if (call.count() == 5) {
    const Array across = real_input(call, 0);
    const Array down = real_input(call, 1);
    const bool are_grids = across.shape() == values.shape() && down.shape() == values.shape();
    if (!are_grids && !(is_vector(across) && is_vector(down))) refuse_sizes(across, values);
    x_points = are_grids ? across(whole, 0) : flat(across);
    y_points = are_grids ? down[0] : flat(down);
    if (!ascends(x_points) || !ascends(y_points)) unsupported("a grid that does not ascend");
    dtype = joined_type(dtype, joined_type(across.dtype(), down.dtype()));
  }
  const Array result =
      interp2(spans_grid ? with_size(x, {1, x.size()}) : x, spans_grid ? with_size(y, {y.size(), 1}) : y,
              x_points, y_points, matrix_transpose(values), outside);
  call.give(convert(result, dtype));
}

}  // namespace

void add_interpolation(Operations& table) {
  table["interp1"] = {2, 5, interpolate_vector};
  table["interp2"] = {1, 7, interpolate_matrix};
}

}  // namespace ambidex::matlab
