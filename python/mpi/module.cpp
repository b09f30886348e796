// ambidex._distributed, which ambidex/distributed.py wraps. It is a module apart, so that only it loads MPI.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "ambidex/distributed.hpp"
#include "bridge.hpp"

namespace ambidex::python {
namespace {

namespace nb = nanobind;
using distributed::Grid;
using distributed::Matrix;
using Extents = std::vector<std::int64_t>;

const Bridge* bridge = nullptr;

/// A parameter as Python gives it, and as the library takes it.
template <class T>
struct Parameter {
  using Given = const T&;
  static const T& taken(const T& given) { return given; }
};
template <>
struct Parameter<Array> {
  using Given = nb::handle;
  static Array taken(nb::handle given) { return bridge->to_array(given); }
};
template <>
struct Parameter<std::optional<DType>> {
  using Given = std::optional<nb::handle>;
  static std::optional<DType> taken(Given given) {
    return given ? std::optional(bridge->to_dtype(*given)) : std::nullopt;
  }
};
/// A path comes as bytes, since it need not be UTF-8.
template <>
struct Parameter<std::string> {
  using Given = const nb::bytes&;
  static std::string taken(Given given) { return {given.c_str(), given.size()}; }
};

template <class T>
T returned(T result) {
  return result;
}
nb::object returned(Array result) { return bridge->from_array(std::move(result)); }
auto returned(distributed::Outcome result) {
  return std::tuple(std::move(result.value), result.rcond, static_cast<int>(result.status), result.message);
}

/// `function`, with arguments from Python and as a call to the library.
template <class Result, class... Parameters>
auto bound(Result (*function)(Parameters...)) {
  return [function](typename Parameter<std::decay_t<Parameters>>::Given... given) {
    const std::tuple arguments{Parameter<std::decay_t<Parameters>>::taken(given)...};
    if constexpr (std::is_void_v<Result>) {
      bridge->call([&] { std::apply(function, arguments); });
    } else {
      std::optional<Result> result;
      bridge->call([&] { result.emplace(std::apply(function, arguments)); });
      return returned(*std::move(result));
    }
  };
}

Grid make_grid(int communicator, int rows, int columns, int block, int panel) {
  int is_running = 0;
  MPI_Initialized(&is_running);  // The grid refuses otherwise, but converting the handle would abort first.
  return Grid(is_running != 0 ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, {rows, columns, block, panel});
}

linalg::Triangle triangle_of(bool upper) { return upper ? linalg::Triangle::upper : linalg::Triangle::lower; }

void bind_grid(nb::module_& module) {
  nb::class_<Grid>(module, "Grid")
      .def_prop_ro("rank", &Grid::rank)
      .def_prop_ro("options", [](const Grid& grid) {
        const auto [rows, columns, block, panel] = grid.options();
        return std::tuple(rows, columns, block, panel);
      });
  module.def("make_grid", bound(make_grid));
}

void bind_matrix(nb::module_& module) {
  nb::class_<Matrix>(module, "Matrix")
      .def_prop_ro("shape", [](const Matrix& x) { return Extents(x.shape().begin(), x.shape().end()); })
      .def("row_indices", bound(+[](const Matrix& x) { return x.row_indices(); }))
      .def("column_indices", bound(+[](const Matrix& x) { return x.column_indices(); }))
      .def("local", bound(+[](const Matrix& x) { return x.local(); }))
      .def("align_matrix", bound(+[](const Matrix& x, const Matrix& other) { return x.align(other); }))
      .def("align_array", bound(+[](const Matrix& x, const Array& other) { return x.align(other); }))
      .def("with_aligned",
           bound(+[](const Matrix& x, const Array& elements) { return x.with_aligned(elements); }));
  module.def("from_local", bound(+[](const Grid& grid, const Extents& shape, const Array& local) {
               return Matrix(grid, shape, local);
             }));
  module.def("distribute", bound(distributed::distribute));
  module.def("gather", bound(distributed::gather));
  module.def("load", bound(distributed::load), nb::arg(), nb::arg(), nb::arg().none());
  module.def("save", bound(distributed::save));
  module.def("sum", bound(distributed::sum), nb::arg(), nb::arg().none());
  module.def("min", bound(distributed::min), nb::arg(), nb::arg().none());
  module.def("max", bound(distributed::max), nb::arg(), nb::arg().none());
  module.def("diagonal", bound(distributed::diagonal));
  module.def("transpose", bound(distributed::transpose));
}

void bind_algebra(nb::module_& module) {
  nb::enum_<linalg::Norm>(module, "Norm")
      .value("frobenius", linalg::Norm::frobenius)
      .value("one", linalg::Norm::one)
      .value("inf", linalg::Norm::inf);
  module.def("norm", bound(distributed::norm));
  module.def("matmul", bound(distributed::matmul));
  module.def("inv", bound(distributed::inv));
  module.def("solve", bound(distributed::solve));
  module.def("lstsq", bound(distributed::lstsq));
  module.def("cholesky", bound(+[](const Matrix& a, bool upper) { return cholesky(a, triangle_of(upper)); }));
  module.def("try_inv", bound(distributed::try_inv));
  module.def("try_solve", bound(distributed::try_solve));
  module.def("try_lstsq", bound(distributed::try_lstsq));
  module.def("try_cholesky",
             bound(+[](const Matrix& a, bool upper) { return try_cholesky(a, triangle_of(upper)); }));
}

void bind_distributed(nb::module_& module) {
  const auto capsule = nb::cast<nb::capsule>(nb::module_::import_("ambidex._core").attr("_bridge"));
  bridge = static_cast<const Bridge*>(capsule.data());
  bind_grid(module);
  bind_matrix(module);
  bind_algebra(module);
}

}  // namespace
}  // namespace ambidex::python

NB_MODULE(_distributed, module) { ambidex::python::bind_distributed(module); }
