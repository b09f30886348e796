#include "grids.hpp"

#include <algorithm>
#include <iostream>

#include "ambidex/pde.hpp"
#include "progress_line.hpp"

namespace ambidex::cli {
namespace {

/// Gives the edges that were named by a number that value. Of two that meet, the later has the corner.
Array with_edge_values(Array u, const std::vector<EdgeRequest>& edges) {
  const std::size_t sides = 2 * u.shape().size();
  if (u.size() == 0 || sides % edges.size() != 0) return u;  // The solver explains.
  if (is_integer(u.dtype()) || u.dtype() == DType::boolean) u = astype(u, DType::float64);
  for (std::size_t side = 0; side < sides; ++side) {
    const std::optional<double>& value = edges[side * edges.size() / sides].value;
    std::vector<Index> place(side / 2, whole);
    place.emplace_back(side % 2 == 0 ? 0 : -1);
    if (value) u.set(place, *value);
  }
  return u;
}

}  // namespace

Result solve_grid(const Request& request,
                  const std::function<Array(const std::string& path, const std::string& role)>& read) {
  const GridRequest& grid = request.grid;
  const DType number_type = request.loading.dtype == DType::float32 ? DType::float32 : DType::float64;
  const auto field = [&](const std::optional<FieldRequest>& given,
                         const std::string& role) -> std::optional<Array> {
    if (!given) return std::nullopt;
    const auto* path = std::get_if<std::string>(&*given);
    return path != nullptr ? read(*path, role) : asarray(std::get<double>(*given), number_type);
  };
  const Use use(request.device.value_or(current_device()));
  Array u = *field(grid.start, "U");
  // Text has no vectors, so a single row or column is a rod. Without --shape, that is only where
  // a fixed edge would otherwise hold every point.
  const bool is_rod = !grid.shape || grid.shape->size() == 1;
  const auto as_rod = [&](const Array& x) {
    const bool is_line = x.ndim() == 2 && x.size() > 1 && std::min(x.shape()[0], x.shape()[1]) == 1;
    return is_line ? reshape(x, {-1}) : x;
  };
  const bool is_vacuous = u.ndim() == 2 && grid.edges.size() <= 2 && grid.spacings.size() == 1 &&
                          grid.edges[u.shape()[0] == 1 ? 0 : grid.edges.size() - 1].kind == pde::Edge::fixed;
  if (is_rod && (grid.shape || is_vacuous)) u = as_rod(u);
  if (!request.quiet && !grid.shape && u.ndim() == 2 && as_rod(u).ndim() == 1 && grid.edges.size() == 2) {
    std::cerr << "ambidex: took the two edges for the two axes of U. For the two ends of a rod, add --shape "
              << u.size() << '\n';
  }
  if (grid.shape) u = broadcast_to(u, *grid.shape);
  if (u.ndim() == 0) throw ShapeError(request.command + ": give a file that holds the grid, or its --shape");
  std::optional<Array> source = field(grid.source, "the source");
  std::optional<Array> conductivity = field(grid.conductivity, "the conductivity");
  if (source && u.ndim() == 1) source = as_rod(*source);
  if (conductivity && u.ndim() == 1) conductivity = as_rod(*conductivity);

  const auto start = std::chrono::steady_clock::now();
  u = with_edge_values(std::move(u), grid.edges);
  std::vector<pde::Edge> edges;
  for (const EdgeRequest& edge : grid.edges) edges.push_back(edge.kind);
  const double h = grid.spacings[0];
  const std::vector<double> spacings = grid.spacings.size() > 1 ? grid.spacings : std::vector<double>();
  ProgressLine progress("solving", !request.quiet);
  const auto show = [&](double fraction) { progress.show(fraction); };
  const Array value =
      request.command == "heat"
          ? pde::heat(u, {grid.diffusivity, h, grid.dt, grid.steps, source, edges, conductivity, show,
                          spacings, grid.implicit})
          : pde::poisson(u, source.value_or(asarray(0)), {h, grid.tol, edges, conductivity, show, spacings});
  const Result result = finish(value, start);
  if (!all(isfinite(value)).item<bool>()) {
    throw NotFinite(request.command + ": the result holds NaN or Inf at " + first_place(!isfinite(value)) +
                    ". Either an input does, or the values overflow");
  }
  return result;
}

}  // namespace ambidex::cli
