// Recycling, joining, subscripts and sorting. Positions count from 1, and R has checked them.
#include <algorithm>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/indexing.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/sorting.hpp"
#include "call.hpp"

namespace ambidex::r {
namespace {

Array flat(const Array& x) { return reshape(x, {x.size()}); }
Array from_one(Array positions) { return astype(std::move(positions), DType::float64) + 1; }

Array recycled(const Array& x, std::int64_t count) {
  if (x.size() > 0 && count % x.size() == 0) return broadcast_to(flat(x), {count / x.size(), x.size()});
  return take(x, arange(count) % x.size());
}

/// A subscript as a slice, if it is absent or its positions ascend evenly.
std::optional<Slice> as_slice(const Call& call, std::size_t i) {
  if (call.holds<std::monostate>(i)) return whole;
  if (call.holds<Stored>(i)) return std::nullopt;
  const Numbers at = call.numbers(i);
  if (at.empty()) return Slice{0, 0};
  const double step = at.size() > 1 ? at[1] - at[0] : 1;
  const auto is_uneven = [step](double a, double b) { return b - a != step; };
  if (!(step >= 1) || std::adjacent_find(at.begin(), at.end(), is_uneven) != at.end()) return std::nullopt;
  return Slice{static_cast<std::int64_t>(at[0]) - 1, static_cast<std::int64_t>(at.back()),
               static_cast<std::int64_t>(step)};
}

/// The subscripts from argument `first` on, one for each extent of argument 0. They select every combination.
std::vector<Index> subscripts(const Call& call, std::size_t first) {
  const Shape& shape = call.stored(0).shape;
  const auto argument_for = [&](std::size_t axis) { return first + shape.size() - 1 - axis; };
  std::vector<std::optional<Slice>> slices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    slices.push_back(as_slice(call, argument_for(axis)));
  // One list of positions may stand among slices. Several must broadcast, and then so must every axis.
  const bool is_grid = std::count(slices.begin(), slices.end(), std::nullopt) > 1;

  std::vector<Index> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::size_t i = argument_for(axis);
    if (slices[axis] && !is_grid) {
      indices.emplace_back(*slices[axis]);
      continue;
    }
    const Array positions =
        slices[axis]
            ? arange(shape[axis])[*slices[axis]]
            : astype(call.holds<Stored>(i) ? call.array(i) : asarray(call.numbers(i)), DType::int64) - 1;
    Shape outline = Shape::filled(is_grid ? shape.size() - axis : 1, 1);
    outline[0] = positions.size();
    indices.emplace_back(reshape(positions, outline));
  }
  return indices;
}

Results extract(const Call& call) {
  const Array x = call.array(0);
  const Array part = x.get(subscripts(call, 1));
  // A view would keep all of x alive, and make the next write to x copy it, until R collects the view.
  return {2 * part.size() <= x.size() ? copy(part) : part};
}

Results permute(const Call& call) {
  const Shape from_last = shape_of(call.numbers(1));
  Shape axes;
  for (const std::int64_t axis : from_last) axes.push_back(std::ssize(from_last) - axis);
  return {permute_dims(call.array(0), axes)};
}

}  // namespace

void add_arranging(Operations& table) {
  table["fill"] = [](const Call& call) { return Results{full(shape_of(call.numbers(1)), call.number(0))}; };
  table["recycle"] = [](const Call& call) {
    return Results{recycled(call.array(0), shape_of(call.numbers(1)).back())};
  };
  table["permute"] = permute;
  table["reverse"] = [](const Call& call) { return Results{flip(call.array(0))}; };
  table["join"] = [](const Call& call) { return Results{concat(call.arrays(1), call.flag(0) ? -1 : 0)}; };
  table["extract"] = extract;
  table["replace"] = [](const Call& call) {
    const Stored& x = call.stored(0);
    return Results{x.snapshot->written(x.shape, subscripts(call, 2), call.operand(1))};
  };
  table["which"] = [](const Call& call) {
    const Array positions = nonzero(flat(call.array(0)) > 0)[0];
    return Results{from_one(positions), asarray(positions.size())};
  };
  table["sort"] = [](const Call& call) { return Results{sort(flat(call.array(0)))}; };
  table["order"] = [](const Call& call) {
    std::vector<Array> keys = call.arrays(0);
    std::reverse(keys.begin(), keys.end());
    return Results{from_one(lexsort(keys))};
  };
}

}  // namespace ambidex::r
