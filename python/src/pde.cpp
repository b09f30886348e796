// What ambidex/pde.py wraps.
#include "ambidex/pde.hpp"

#include <nanobind/stl/vector.h>

#include "bind.hpp"

namespace ambidex::python {
namespace {

/// pde.py passes an edge by its place in the enumeration.
std::vector<pde::Edge> to_edges(const Shape& places) {
  std::vector<pde::Edge> edges;
  for (const std::int64_t place : places) edges.push_back(static_cast<pde::Edge>(place));
  return edges;
}

/// Many sweeps of a small grid take long, so these calls always release the GIL.
template <class Function>
Result solve_on_grid(const Function& function) {
  return compute(false, function);
}

using Grid = Given<Array>;
using OptionalGrid = Given<std::optional<Array>>;

Result run_jacobi(Grid u, OptionalGrid f, std::int64_t sweeps, double omega, double h) {
  const pde::JacobiOptions options = {sweeps, omega, h};
  return solve_on_grid([&, start = u.get(), source = f.get()] {
    return source ? pde::jacobi(start, *source, options) : pde::jacobi(start, options);
  });
}

Result run_poisson(Grid u, Grid f, double h, const std::vector<double>& spacings, double tol,
                   Given<Shape> edges, OptionalGrid conductivity) {
  const pde::PoissonOptions options = {h, tol, to_edges(edges.get()), conductivity.get(), nullptr, spacings};
  return solve_on_grid(
      [&, start = u.get(), source = f.get()] { return pde::poisson(start, source, options); });
}

Result run_heat(Grid u, double diffusivity, double h, const std::vector<double>& spacings, double dt,
                std::int64_t steps, OptionalGrid source, Given<Shape> edges, OptionalGrid conductivity,
                bool implicit) {
  const pde::HeatOptions options = {
      diffusivity,        h,       dt,       steps,   source.get(), to_edges(edges.get()),
      conductivity.get(), nullptr, spacings, implicit};
  return solve_on_grid([&, start = u.get()] { return pde::heat(start, options); });
}

}  // namespace

void bind_pde(nb::module_& module) {
  module.def("_jacobi", run_jacobi, "u"_a, "f"_a.none(), "sweeps"_a, "omega"_a, "h"_a);
  module.def("_poisson", run_poisson, "u"_a, "f"_a, "h"_a, "spacings"_a, "tol"_a, "edges"_a,
             "conductivity"_a.none());
  module.def("_heat", run_heat, "u"_a, "diffusivity"_a, "h"_a, "spacings"_a, "dt"_a, "steps"_a,
             "source"_a.none(), "edges"_a, "conductivity"_a.none(), "implicit"_a);
}

}  // namespace ambidex::python
