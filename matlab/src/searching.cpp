// Extremes, sorting and `find`: the functions that can also say where.
#include "ambidex/indexing.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "ambidex/statistics.hpp"
#include "arithmetic.hpp"

namespace ambidex::matlab {
namespace {

Value from_one(const Array& positions) { return {floating(positions + 1), true}; }

void give_extreme(Call& call, bool largest) {
  if (call.count() == 2 && !call.is_text(1))
    return call.give(pairwise_extreme(call.value(0), call.value(1), largest));
  if (session().tracing) refuse_in_arrayfun();
  const bool everything = call.take("all");
  call.take("omitnan");
  call.finish_options(everything ? 2 : 3);
  if (call.has(1)) refuse("with a dimension, the second argument must be []");
  Array x = everything ? padded(flat(call.array(0)), 2) : call.array(0);
  const int dimension = call.dimension(2, x);
  x = padded(x, dimension + 1);
  const int axis = axis_of(x, dimension);
  if (x.shape()[axis] == 0) {
    call.give(x);
    return call.give(zeros(x.shape()));
  }
  const Array key = is_complex(x.dtype()) ? abs(x) : x;
  const Array best = largest ? nanmax(key, axis, true) : nanmin(key, axis, true);
  if (call.wanted == 1 && !is_complex(x.dtype())) return call.give({best, call.value(0).nonnegative});
  const Array positions = argmax(key == best, axis, true);
  call.give(take_along_axis(x, positions, axis));
  call.give(from_one(positions));
}

void give_sorted(Call& call) {
  call.take("ascend");
  const Order order = call.take("descend") ? Order::descending : Order::ascending;
  call.finish_options(2);
  const int dimension = call.dimension(1, call.array(0));
  const Array x = padded(call.array(0), dimension + 1);
  const int axis = axis_of(x, dimension);
  if (call.wanted == 1 && !is_complex(x.dtype())) return call.give(sort(x, axis, order));
  // Complex numbers go by magnitude, then by angle.
  const Array key = is_complex(x.dtype()) ? make_complex(abs(x), atan2(imag(x), real(x))) : x;
  const Array positions = argsort(key, axis, order);
  call.give(take_along_axis(x, positions, axis));
  call.give(from_one(positions));
}

void give_found(Call& call) {
  call.take("first");
  const bool last = call.take("last");
  call.finish_options(2);
  const Array x = call.array(0);
  Array positions = nonzero(flat(x))[0];
  if (call.count() == 2) {
    const std::int64_t most = call.integer(1);
    if (most < 1) refuse("the number of elements to find must be positive");
    positions = positions[last ? Slice{-most} : Slice{0, most}];
  }
  const std::int64_t count = positions.size();
  Shape size = x.ndim() == 2 && extent(x, 0) == 1 ? Shape{1, count} : Shape{count, 1};
  if (count == 0 && (x.size() == 1 || is_null(x))) size = {0, 0};
  positions = with_size(positions, size);
  if (call.wanted == 1) return call.give(from_one(positions));
  call.give(from_one(positions % extent(x, 0)));
  call.give(from_one(floor_divide(positions, extent(x, 0))));
  call.give(flat(x)[positions]);
}

}  // namespace

void add_searching(Operations& table) {
  table["max"] = {1, 4, [](Call& call) { give_extreme(call, true); }, true};
  table["min"] = {1, 4, [](Call& call) { give_extreme(call, false); }, true};
  table["sort"] = {1, 3, give_sorted};
  table["find"] = {1, 3, give_found};
}

}  // namespace ambidex::matlab
