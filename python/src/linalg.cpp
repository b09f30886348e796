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

std::vector<Array> fields(const linalg::Lu& lu) { return {lu.rows, lu.lower, lu.upper}; }

linalg::Triangle triangle_of(bool upper) { return upper ? linalg::Triangle::upper : linalg::Triangle::lower; }

/// linalg.py passes a norm by its place in the enumeration.
linalg::Norm norm_at(int place) { return static_cast<linalg::Norm>(place); }

template <class Factors>
nb::class_<Factors> bind_kept(nb::module_& module, const char* name) {
  return nb::class_<Factors>(module, name)
      .def("__init__",
           [](Factors* self, Given<Array> x) {
             const Array a = x.get();
             const Call call;
             new (self) Factors(a);
           })
      .def("solve",
           [](const Factors& self, Given<Array> x) {
             const Array b = x.get();
             return compute(false, [&] { return self.solve(b); });
           })
      .def("rcond", [](const Factors& self) { return compute(true, [&] { return self.rcond(); }); });
}

void bind_factorisations(nb::module_& module) {
  module.def("_lu", bound(+[](const Array& a) { return fields(linalg::lu(a)); }));
  module.def("_try_lu", bound(+[](const Array& a) {
               const auto [lu, rcond, status] = linalg::try_lu(a);
               return std::vector{lu.rows, lu.lower, lu.upper, rcond, status};
             }));
  module.def("_cholesky",
             bound(+[](const Array& a, bool upper) { return linalg::cholesky(a, triangle_of(upper)); }));
  module.def("_try_cholesky", bound(+[](const Array& a, bool upper) {
               const auto [value, rcond, status, minor] = linalg::try_cholesky(a, triangle_of(upper));
               return std::vector{value, rcond, status, minor};
             }));
  module.def("_solve_triangular", bound(+[](const Array& a, const Array& b, bool upper, bool unit_diagonal) {
               return linalg::solve_triangular(a, b, triangle_of(upper), unit_diagonal);
             }));
  module.def("_det", bound(linalg::det));
  module.def("_slogdet", bound(+[](const Array& a) {
               const auto [sign, logabsdet] = linalg::slogdet(a);
               return std::vector{sign, logabsdet};
             }));
  bind_kept<linalg::LuFactors>(module, "_LuFactors");
  bind_kept<linalg::CholeskyFactor>(module, "_CholeskyFactor")
      .def("lower",
           [](const linalg::CholeskyFactor& self) { return compute(false, [&] { return self.lower(); }); });
}

void bind_orthogonal(nb::module_& module) {
  module.def("_qr", bound(+[](const Array& a, bool complete) {
               const auto [q, r] = linalg::qr(a, complete);
               return std::vector{q, r};
             }));
  module.def("_eigh", bound(+[](const Array& a) {
               const auto [values, vectors] = linalg::eigh(a);
               return std::vector{values, vectors};
             }));
  module.def("_eigvalsh", bound(linalg::eigvalsh));
  module.def("_generalized_eigh", bound(+[](const Array& a, const Array& b) {
               const auto [values, vectors] = linalg::generalized_eigh(a, b);
               return std::vector{values, vectors};
             }));
  module.def("_generalized_eigvalsh", bound(linalg::generalized_eigvalsh));
  module.def("_eig", bound(+[](const Array& a) {
               const auto [values, vectors] = linalg::eig(a);
               return std::vector{values, vectors};
             }));
  module.def("_eigvals", bound(linalg::eigvals));
  module.def("_svd", bound(+[](const Array& a, bool full_matrices) {
               const auto [u, s, vh] = linalg::svd(a, full_matrices);
               return std::vector{u, s, vh};
             }));
  module.def("_svdvals", bound(linalg::svdvals));
  module.def("_pinv", bound(linalg::pinv), "x"_a, "rtol"_a = nb::none());
  module.def("_matrix_rank", bound(linalg::matrix_rank), "x"_a, "rtol"_a = nb::none());
  module.def("_lstsq", bound(+[](const Array& a, const Array& b, std::optional<double> rtol) {
               const auto [solution, residuals, rank] = linalg::lstsq(a, b, rtol);
               return std::vector{solution, residuals, rank};
             }),
             "x1"_a, "x2"_a, "rtol"_a = nb::none());
}

void bind_measures(nb::module_& module) {
  module.def("_cond", bound(+[](const Array& a, int norm) { return linalg::cond(a, norm_at(norm)); }));
  module.def("_matrix_norm", bound(+[](const Array& a, int norm, bool keepdims) {
               return linalg::matrix_norm(a, norm_at(norm), keepdims);
             }));
  module.def("_vector_norm", bound(linalg::vector_norm), "x"_a, "axis"_a = nb::none(), "keepdims"_a = false,
             "ord"_a = 2.0);
  module.def("_matrix_power", bound(linalg::matrix_power));
  module.def("_expm", bound(linalg::expm));
  module.def("_diagonal", bound(linalg::diagonal));
  module.def("_trace", bound(linalg::trace), "x"_a, "offset"_a, "dtype"_a = nb::none());
  module.def("_cross", bound(linalg::cross));
  module.def("_outer", bound(linalg::outer));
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
  bind_factorisations(module);
  bind_orthogonal(module);
  bind_measures(module);
}

}  // namespace ambidex::python
