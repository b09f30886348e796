// Products, and what ambidex/linalg.py wraps.
#include "bind.hpp"

namespace ambidex::python {
namespace {

Result contracted(Given<Array> x1, Given<Array> x2, nb::handle axes) {
  if (PyIndex_Check(axes.ptr()))
    return bound(+[](const Array& a, const Array& b, int count) { return tensordot(a, b, count); })(
        x1, x2, nb::cast<int>(axes));
  if (nb::len(axes) != 2) throw ValueError("tensordot: axes must be a count, or a pair of lists of axes");
  const nb::object first = axes[0];
  const nb::object second = axes[1];
  const auto over_axes = +[](const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes) {
    return tensordot(a, b, a_axes, b_axes);
  };
  return bound(over_axes)(x1, x2, {first}, {second});
}

std::vector<Array> fields(const linalg::Outcome& outcome) {
  return {outcome.value, outcome.rcond, outcome.status};
}

}  // namespace

void bind_linalg(nb::module_& module) {
  module.def("matmul", bound(matmul), "x1"_a, "x2"_a,
             "The matrix product. Leading axes are batches, and a vector is a row or a column.");
  module.def(
      "tensordot", contracted, "x1"_a, "x2"_a, "axes"_a = 2,
      nb::sig(
          "def tensordot(x1: ArrayLike, x2: ArrayLike, axes: int | typing.Sequence[ShapeLike] = 2) -> Array"),
      "Sums products over the last `axes` axes of x1 and the first of x2, or over a pair of lists of axes.");
  module.def("vecdot", bound(vecdot), "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1,
             "The sum of conj(x1) * x2 along an axis.");
  module.def("_inv", bound(linalg::inv));
  module.def("_solve", bound(linalg::solve));
  module.def("_try_inv", bound(+[](const Array& a) { return fields(linalg::try_inv(a)); }));
  module.def("_try_solve",
             bound(+[](const Array& a, const Array& b) { return fields(linalg::try_solve(a, b)); }));
}

}  // namespace ambidex::python
