// Sorting, searching, distinct values, and picking by position.
#include <string>

#include "bind.hpp"

namespace ambidex::python {
namespace {

template <Array (*Function)(const Array&, int, Order)>
Array in_order(const Array& x, std::optional<int> axis, bool descending, bool /*stable*/) {
  return Function(axis ? x : reshape(x, {-1}), axis.value_or(0),
                  descending ? Order::descending : Order::ascending);
}

template <Array (*Function)(const Array&, const std::vector<std::int64_t>&, int)>
Array selected(const Array& x, const Shape& ranks, std::optional<int> axis) {
  return Function(axis ? x : reshape(x, {-1}), {ranks.begin(), ranks.end()}, axis.value_or(0));
}

Array places_in(const Array& sorted, Operand values, std::string_view side,
                const std::optional<Array>& sorter) {
  if (side != "left" && side != "right")
    throw ValueError("searchsorted: side is '" + std::string(side) + "', not 'left' or 'right'");
  return searchsorted(sorted, std::move(values), side == "left" ? Side::left : Side::right, sorter);
}

template <Unique (*Function)(const Array&), Array Unique::*... Fields>
std::vector<Array> unique_fields(const Array& x) {
  const Unique found = Function(x);
  return {found.values, found.*Fields...};
}

}  // namespace

void bind_searching(nb::module_& module) {
  const auto define_sort = [&](const char* name, auto function, const char* summary) {
    module.def(name, bound(function), "x"_a, "axis"_a.none() = -1, nb::kw_only(), "descending"_a = false,
               "stable"_a = true, summary);
  };
  define_sort("sort", in_order<sort>,
              "The elements in order along an axis. It is always stable, and NaN is the largest value.");
  define_sort("argsort", in_order<argsort>, "The positions from which `sort` takes its values.");
  module.def("searchsorted", bound(places_in), "x1"_a, "x2"_a, "side"_a = "left", "sorter"_a = nb::none(),
             "Where each of x2 belongs in the ascending vector x1, or in `x1[sorter]`.");
  module.def("nonzero", bound(nonzero), "x"_a,
             "For each axis, the positions of the elements that are not zero.");
  module.def("take", bound(take), "x"_a, "indices"_a, "axis"_a = nb::none(),
             "The slices at `indices` along an axis, or the elements at them in the flattened array.");
  module.def("take_along_axis", bound(take_along_axis), "x"_a, "indices"_a, "axis"_a = -1,
             "Picks from each run along an axis by the matching run of `indices`.");
  module.def("unique_values", bound(unique_values), "x"_a,
             "The distinct values in ascending order. Each NaN is distinct.");
  module.def("_isin", bound(isin));
  module.def("_partition", bound(selected<partition>));
  module.def("_argpartition", bound(selected<argpartition>));
  module.def("_lexsort", bound(lexsort));
  module.def("_unique_counts", bound(unique_fields<unique_counts, &Unique::counts>));
  module.def("_unique_inverse", bound(unique_fields<unique_inverse, &Unique::inverse_indices>));
  module.def("_unique_all",
             bound(unique_fields<unique_all, &Unique::indices, &Unique::inverse_indices, &Unique::counts>));
}

}  // namespace ambidex::python
