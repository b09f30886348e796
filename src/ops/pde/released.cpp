// `heat` and `poisson` for programs that were built with release 0.1.0, whose options had fewer fields. Each
// symbol is that of the public function, without the options' tag.
#include "ambidex/pde.hpp"

namespace ambidex::ops {

struct ReleasedPoissonOptions {
  double h;
  double tol;
  std::vector<pde::Edge> edges;
  std::optional<Array> conductivity;
  std::function<void(double)> on_progress;
};

struct ReleasedHeatOptions {
  double diffusivity;
  double h;
  double dt;
  std::int64_t steps;
  std::optional<Array> source;
  std::vector<pde::Edge> edges;
  std::optional<Array> conductivity;
  std::function<void(double)> on_progress;
};

Array released_poisson(const Array& u, const Array& f, const ReleasedPoissonOptions& old) asm(
    "_ZN7ambidex3pde7poissonERKNS_5ArrayES3_RKNS0_14PoissonOptionsE");
Array released_heat(const Array& u, const ReleasedHeatOptions& old) asm(
    "_ZN7ambidex3pde4heatERKNS_5ArrayERKNS0_11HeatOptionsE");

Array released_poisson(const Array& u, const Array& f, const ReleasedPoissonOptions& old) {
  return pde::poisson(u, f, {old.h, old.tol, old.edges, old.conductivity, old.on_progress});
}

Array released_heat(const Array& u, const ReleasedHeatOptions& old) {
  return pde::heat(u, {old.diffusivity, old.h, old.dt, old.steps, old.source, old.edges, old.conductivity,
                       old.on_progress});
}

}  // namespace ambidex::ops
