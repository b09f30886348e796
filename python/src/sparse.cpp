// What ambidex/sparse/_array.py and _creation.py wrap.
#include "ambidex/sparse.hpp"

#include "bind.hpp"

namespace ambidex::python {
namespace {

using sparse::CsrArray;
using Matrix = const CsrArray&;
using OptionalShape = const std::optional<Shape>&;

/// `bound` for functions that take or give sparse matrices, whose work is never taken to be small.
template <class Returned, class... Parameters>
auto bound_sparse(Returned (*function)(Parameters...)) {
  return [function](Parameter<std::decay_t<Parameters>>... given) {
    std::tuple<std::decay_t<Parameters>...> arguments{argument<std::decay_t<Parameters>>(given)...};
    if constexpr (std::same_as<Returned, Array>) {
      return compute(false, [&] { return std::apply(function, std::move(arguments)); });
    } else {
      const Call call;
      return std::apply(function, std::move(arguments));
    }
  };
}

CsrArray load_matrix(const nb::bytes& path, Given<std::optional<DType>> dtype,
                     std::optional<std::int64_t> max_bytes) {
  const std::string name(path.c_str(), path.size());
  const LoadOptions options = {.dtype = dtype.get(), .max_bytes = max_bytes};
  const Call call;
  return sparse::load(name, options);
}

void save_matrix(Matrix a, const nb::bytes& path, std::optional<std::string_view> format) {
  const std::string name(path.c_str(), path.size());
  const Call call;
  sparse::save(name, a, {.format = std::optional<std::string>(format)});
}

void bind_makers(nb::class_<CsrArray>& type) {
  type.def_static("zeros",
                  bound_sparse(+[](const Shape& shape, DType dtype) { return CsrArray(shape, dtype); }))
      .def_static("from_coordinates", bound_sparse(sparse::from_coordinates), "data"_a, "rows"_a, "columns"_a,
                  "shape"_a.none())
      .def_static("from_csr", bound_sparse(sparse::from_csr), "data"_a, "indices"_a, "indptr"_a,
                  "shape"_a.none())
      .def_static("from_dense", bound_sparse(sparse::from_dense))
      .def_static(
          "diags",
          bound_sparse(+[](const std::vector<Array>& diagonals, const Array& offsets, OptionalShape shape) {
            return sparse::diags(diagonals, offsets.to_vector<std::int64_t>(), shape);
          }),
          "diagonals"_a, "offsets"_a, "shape"_a.none())
      .def_static("eye", bound_sparse(sparse::eye), "rows"_a, "columns"_a.none(), "k"_a, "dtype"_a)
      .def_static("load", load_matrix, "path"_a, "dtype"_a.none(), "max_bytes"_a.none())
      .def("save", save_matrix, "path"_a, "format"_a.none());
}

void bind_arithmetic(nb::class_<CsrArray>& type) {
  using WithMatrix = CsrArray (*)(Matrix, Matrix);
  using WithOperand = CsrArray (*)(Matrix, const Operand&);
  type.def("add", bound_sparse(WithMatrix{sparse::operator+}))
      .def("subtract", bound_sparse(WithMatrix{sparse::operator-}))
      .def("multiply", bound_sparse(WithMatrix{sparse::operator*}))
      .def("times_sparse", bound_sparse(WithMatrix{sparse::matmul}))
      .def("kron", bound_sparse(sparse::kron))
      .def("scale", bound_sparse(WithOperand{sparse::operator*}))
      .def("divide", bound_sparse(WithOperand{sparse::operator/}))
      .def("times_dense", bound_sparse(+[](Matrix a, const Array& x) {
    return matmul(a, x); }))
      .def("dense_times", bound_sparse(+[](Matrix a, const Array& x) {
    return matmul(x, a); }));
  for (const auto& [name, reduce] :
       {std::pair("sum", &sparse::sum), {"mean", sparse::mean}, {"min", sparse::min}, {"max", sparse::max}})
    type.def(name, bound_sparse(reduce), "axis"_a.none());
}

}  // namespace

void bind_sparse(nb::module_& module) {
  nb::class_<CsrArray> type(module, "_Csr");
  type.def("extent", [](Matrix a, bool of_columns) { return a.shape()[of_columns ? 1 : 0]; })
      .def("type_name", [](Matrix a) { return to_string(a.dtype()); })
      .def("nnz", &CsrArray::nnz)
      .def("data", bound_sparse(+[](Matrix a) { return a.data(); }))
      .def("indices", bound_sparse(+[](Matrix a) { return a.indices(); }))
      .def("indptr", bound_sparse(+[](Matrix a) { return a.indptr(); }))
      .def("row_indices", bound_sparse(+[](Matrix a) { return a.row_indices(); }))
      .def("with_data", bound_sparse(+[](Matrix a, const Array& data) { return a.with_data(data); }))
      .def("to_dense", bound_sparse(sparse::to_dense))
      .def("transpose", bound_sparse(sparse::transpose))
      .def("eliminate_zeros", bound_sparse(sparse::eliminate_zeros))
      .def("take_rows", bound_sparse(+[](Matrix a, const Key& key) { return take_rows(a, key.at(0)); }))
      .def("take_columns", bound_sparse(+[](Matrix a, const Key& key) { return take_columns(a, key.at(0)); }))
      .def("elements", bound_sparse(sparse::elements))
      .def("diagonal", bound_sparse(sparse::diagonal));
  bind_makers(type);
  bind_arithmetic(type);
  bind_sparse_linalg(module);
}

}  // namespace ambidex::python
