#include "picture.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include "compute.hpp"
#include "drawing/figure.hpp"

#ifdef __SANITIZE_ADDRESS__
// Fontconfig keeps its configuration until the process ends, by offsets that the leak checker cannot follow.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libfontconfig";
}
#endif

namespace ambidex::cli {
namespace {

// No picture has room for more cells along an axis. A sparse matrix gets fewer, so that one entry can be
// seen.
constexpr std::int64_t most_cells = 800;
constexpr std::int64_t most_sparse_cells = 300;
constexpr std::int64_t most_curve_stretches = 1500;
// Singular values, or the magnitudes in a sparse matrix, that span this factor get a logarithmic scale.
constexpr double logarithmic_span = 1e3;

bool is_grid(const Request& request) { return request.command == "heat" || request.command == "poisson"; }

/// `from_last` counts the array's axes backwards, from 0.
FigureAxis axis_of(const Request& request, const char* name, std::size_t from_last, std::int64_t points) {
  const double end = static_cast<double>(points) - 0.5;
  const std::vector<double>& spacings = request.grid.spacings;
  const double h = spacings[spacings.size() > from_last ? spacings.size() - 1 - from_last : 0];
  if (!is_grid(request) || !std::isfinite(end * h)) return {name, -0.5, end, true};
  return {from_last == 0 ? "x" : "y", -0.5 * h, end * h};
}

/// Of a long vector, each stretch keeps its lowest and highest value, so that no peak is lost.
Curve curve_of(const std::string& name, const Array& vector, const FigureAxis& axis) {
  const std::vector<double> values = vector.to_vector<double>();
  const std::int64_t count = std::ssize(values);
  const std::int64_t stretch = (count - 1) / most_curve_stretches + 1;
  Curve curve = {name};
  for (std::int64_t begin = 0; begin < count; begin += stretch) {
    std::int64_t lowest = begin;
    std::int64_t highest = begin;
    for (std::int64_t i = begin; i < std::min(begin + stretch, count); ++i) {
      if (!std::isfinite(values[i])) continue;
      if (!std::isfinite(values[lowest]) || values[i] < values[lowest]) lowest = i;
      if (!std::isfinite(values[highest]) || values[i] > values[highest]) highest = i;
    }
    for (const std::int64_t i : std::set{lowest, highest}) {
      curve.x.push_back(
          std::lerp(axis.first, axis.last, (static_cast<double>(i) + 0.5) / static_cast<double>(count)));
      curve.y.push_back(values[i]);
    }
  }
  return curve;
}

/// Of a large matrix, each cell shows the entry of its block that is largest in magnitude, or not finite.
ColourMap map_of(const Array& matrix, std::int64_t most) {
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t columns = matrix.shape()[1];
  ColourMap map = {std::min(rows, most), std::min(columns, most)};
  map.values.resize(static_cast<std::size_t>(map.rows * map.columns));
  for (std::int64_t i = 0; i < map.rows; ++i) {
    const std::vector<double> band =
        matrix[Slice{i * rows / map.rows, (i + 1) * rows / map.rows}].to_vector<double>();
    for (std::int64_t j = 0; j < std::ssize(band); ++j) {
      double& cell = map.values[i * map.columns + j % columns * map.columns / columns];
      if (std::isnan(band[j]) || std::abs(band[j]) > std::abs(cell)) cell = band[j];
    }
  }
  return map;
}

void add_map(Figure& figure, const Request& request, const Array& matrix) {
  const bool is_sparse = !is_grid(request) && 2 * count_nonzero(matrix).item<std::int64_t>() < matrix.size();
  const Array sizes = abs(is_complex(matrix.dtype()) ? matrix : astype(matrix, DType::float64));
  const Array counts = isfinite(sizes) & (sizes > 0);
  const bool is_logarithmic =
      is_sparse && max(where(counts, sizes, 0)).item<double>() >
                       logarithmic_span * min(where(counts, sizes, INFINITY)).item<double>();
  const bool shows_sizes = is_logarithmic || is_complex(matrix.dtype());
  figure.map = map_of(shows_sizes ? sizes : matrix, is_sparse ? most_sparse_cells : most_cells);
  figure.map.title = is_grid(request) ? "u" : shows_sizes ? "magnitude" : "value";
  figure.map.hides_zeros = is_sparse;
  figure.is_logarithmic = is_logarithmic;
  figure.x = axis_of(request, "column", 0, matrix.shape()[1]);
  figure.y = axis_of(request, "row", 1, matrix.shape()[0]);
  if (is_sparse) figure.caption += ", zeros in white";
  if (!all(isfinite(matrix)).item<bool>()) figure.caption += ", NaN and Inf in grey";
}

void add_complex_plane(Figure& figure, const Array& values) {
  const Curve points = {"", real(values).to_vector<double>(), imag(values).to_vector<double>(), false};
  const auto [lowest, highest] = std::ranges::minmax(points.x);
  const double margin = highest / 20 - lowest / 20;
  constexpr double largest = std::numeric_limits<double>::max();
  figure.x = {"real part", std::max(lowest - margin, -largest), std::min(highest + margin, largest)};
  figure.y.title = "imaginary part";
  figure.curves = {points};
}

std::string title_of(const Request& request) {
  if (request.title) return *request.title;
  if (request.command == "poisson") return "Steady state";
  if (request.command == "heat")
    return "Temperature at t = " + rounded(request.grid.dt * static_cast<double>(request.grid.steps));
  std::string files;
  for (const std::string& path : request.inputs) {
    files += files.empty() ? "" : ", ";
    files += path == "-" ? "standard input" : std::filesystem::path(path).filename().string();
  }
  if (request.command == "convert") return files;
  return (request.factor ? std::string(1, *request.factor) + " of " : "") + request.command + "(" + files +
         ")";
}

Figure figure_of(const Request& request, Array value) {
  Figure figure = {
      title_of(request), extents_of(value, " × ") + " " + std::string(to_string(value.dtype())), {}, {}};
  std::string plane;
  for (; value.ndim() > 2; value = value[value.shape()[0] / 2])
    plane += (plane.empty() ? "" : ", ") + std::to_string(value.shape()[0] / 2);
  if (!plane.empty()) figure.caption += ", plane " + plane;
  if (value.ndim() == 2 && std::min(value.shape()[0], value.shape()[1]) > 1) {
    add_map(figure, request, value);
    return figure;
  }
  const bool is_column = value.ndim() == 2 && value.shape()[0] > 1;
  figure.x = axis_of(request, "index", is_column ? 1 : 0, value.size());
  figure.y.title = is_grid(request) ? "u" : "value";
  if (request.command == "eig" && is_complex(value.dtype()) && !request.factor) {
    add_complex_plane(figure, value);
  } else if (is_complex(value.dtype())) {
    figure.curves = {curve_of("real", real(value), figure.x), curve_of("imaginary", imag(value), figure.x)};
  } else {
    figure.curves = {curve_of("", value, figure.x)};
    const auto [lowest, highest] = std::ranges::minmax(figure.curves[0].y);
    figure.is_logarithmic = request.command == "svd" && lowest > 0 && highest > logarithmic_span * lowest;
  }
  return figure;
}

/// The module lies beside the core library, in a build and in an installation.
DrawPng load_drawing_module(const std::string& output) {
  Dl_info library = {};
  dladdr(reinterpret_cast<void*>(&save_bytes), &library);
  const std::string path = std::filesystem::path(library.dli_fname).replace_filename("libambidex_drawing.so");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* draw = module != nullptr ? dlsym(module, draw_png_symbol) : nullptr;
  if (draw != nullptr) return reinterpret_cast<DrawPng>(draw);
  throw FileError("save: " + output +
                  ": pictures need the drawing module, with Cairo and Pango: " + dlerror());
}

}  // namespace

bool wants_picture(const Request& request) {
  std::string name = request.saving.format ? "." + *request.saving.format : request.output;
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return name.ends_with(".png");
}

void save_picture(const Request& request, const Array& value) {
  if (value.size() == 0)
    throw FileError("save: " + request.output + ": the shape " + to_string(value.shape()) +
                    " has nothing to draw");
  const Use use(Device::cpu);
  std::string result;
  if (!load_drawing_module(request.output)(figure_of(request, value), result))
    throw FileError("save: " + request.output + ": the picture cannot be drawn: " + result);
  save_bytes(request.output, result);
}

}  // namespace ambidex::cli
