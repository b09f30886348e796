// Stencils on the CPU. A thread takes a tile of a 2-D grid through all the sweeps of a pass at once: as a
// front moves down the tile, each sweep works one row behind the sweep before it, and keeps only its last
// three rows. So the grid crosses the memory bus once a pass. Tiles overlap by a point for each sweep still
// to come, which makes them independent.
#include "cpu/stencil/grids.hpp"

#include <algorithm>
#include <vector>

#include "backend/stencil.hpp"
#include "base/shapes.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "cpu/stencil/rows_simd.hpp"

namespace ambidex::cpu {
namespace {

// Three rows of this length for each sweep of a pass take under 256 KiB, the smallest second-level cache.
constexpr std::int64_t tile_row_bytes = 4096;
constexpr std::int64_t tallest_tile = 512;
// Fewer point updates than this do not repay waking another thread.
constexpr std::int64_t grid_points_per_task = 1 << 15;

/// Indices from `begin` to below `end` along one axis.
struct GridStretch {
  std::int64_t begin;
  std::int64_t end;

  GridStretch widened(std::int64_t margin, const backend::GridAxis& axis) const {
    return {std::max<std::int64_t>(begin - margin, 0), std::min(end + margin, axis.points)};
  }
};

template <class T>
class GridRelaxer {
 public:
  explicit GridRelaxer(const backend::Relaxation& call)
      : call_(call),
        weights_(call),
        kernel_(stencil_row_kernel<T>(active_simd(), backend::stencil_form(call))),
        input_(static_cast<const T*>(call.input)),
        source_(call.source != nullptr ? static_cast<const T*>(call.source) : input_),
        output_(static_cast<T*>(call.output)) {}

  /// Returns the number of sweeps made.
  int run() const {
    const backend::GridAxis& rows = call_.axes[1];
    const backend::GridAxis& columns = call_.axes[2];
    if (backend::stencil_form(call_) > backend::StencilForm::five_point_with_source || call_.sweeps == 1) {
      parallel_ranges(call_.axes[0].points * rows.points, divide_up(grid_points_per_task, columns.points),
                      [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t i = begin; i < end; ++i)
                          sweep_whole_row(i / rows.points, i % rows.points);
                      });
      return 1;
    }
    const std::int64_t across = divide_up(columns.points, tile_row_bytes / std::int64_t{sizeof(T)});
    const std::int64_t threads = std::clamp<std::int64_t>(
        rows.points * columns.points * call_.sweeps / grid_points_per_task, 1, thread_count());
    const std::int64_t wanted = round_up(across * divide_up(rows.points, tallest_tile), threads);
    const std::int64_t down = std::min(divide_up(wanted, across), divide_up(rows.points, call_.sweeps));
    const auto share = [](const backend::GridAxis& axis, std::int64_t i, std::int64_t count) {
      return GridStretch{axis.points * i / count, axis.points * (i + 1) / count};
    };
    parallel_for(down * across, [&](std::int64_t i) {
      sweep_tile(share(rows, i / across, down), share(columns, i % across, across));
    });
    return call_.sweeps;
  }

 private:
  void sweep_row(const StencilRow<T>& row, bool is_held) const {
    if (!is_held) return kernel_(row, call_.axes[2], weights_);
    for (std::int64_t i = 0; i < row.end - row.begin; ++i)
      row.output[i] = weights_.keep * row.values.centre[i];
  }

  void sweep_whole_row(std::int64_t z, std::int64_t y) const {
    const auto offset = [&](std::int64_t plane, std::int64_t row) {
      return (plane * call_.axes[1].points + row) * call_.axes[2].points;
    };
    const backend::GridAxis& planes = call_.axes[0];
    const backend::GridAxis& rows = call_.axes[1];
    const auto bundle = [&](const T* grid) {
      return RowBundle<T>{grid + offset(z, y), grid + offset(z, rows.before(y)),
                          grid + offset(z, rows.after(y)), grid + offset(planes.before(z), y),
                          grid + offset(planes.after(z), y)};
    };
    const T* resistivity = call_.resistivity != nullptr ? static_cast<const T*>(call_.resistivity) : input_;
    sweep_row({bundle(input_), bundle(resistivity), source_ + offset(z, y), output_ + offset(z, y), 0,
               call_.axes[2].points, static_cast<T>(call_.steps[0])},
              planes.holds(z) || rows.holds(y));
  }

  void sweep_tile(GridStretch down, GridStretch across) const {
    const backend::GridAxis& rows = call_.axes[1];
    const backend::GridAxis& columns = call_.axes[2];
    const int sweeps = call_.sweeps;
    const GridStretch widest = across.widened(sweeps, columns);
    const std::int64_t pitch = round_up(widest.end - widest.begin, 64 / std::int64_t{sizeof(T)});
    const Scratch recent(std::int64_t{3} * sweeps * pitch, sizeof(T));
    const std::int64_t start = down.widened(sweeps - 1, rows).begin;
    for (std::int64_t front = start; front < down.end + sweeps - 1; ++front) {
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        const int to_come = sweeps - 1 - sweep;
        const std::int64_t y = front - sweep;
        const GridStretch needed = down.widened(to_come, rows);
        if (y < needed.begin || y >= needed.end) continue;
        const GridStretch span = across.widened(to_come, columns);
        const auto in_grid = [&](std::int64_t row) { return row * columns.points + span.begin; };
        const auto kept = [&](int by, std::int64_t row) {
          return recent.data<T>() + (3 * by + row % 3) * pitch + (span.begin - widest.begin);
        };
        const auto read = [&](std::int64_t row) -> const T* {
          return sweep == 0 ? input_ + in_grid(row) : kept(sweep - 1, row);
        };
        const RowBundle<T> values = {read(y), read(rows.before(y)), read(rows.after(y)), read(y), read(y)};
        sweep_row({values, values, source_ + in_grid(y), to_come == 0 ? output_ + in_grid(y) : kept(sweep, y),
                   span.begin, span.end, static_cast<T>(call_.steps[static_cast<std::size_t>(sweep)])},
                  rows.holds(y));
      }
    }
  }

  const backend::Relaxation& call_;
  backend::StencilWeights<T> weights_;
  StencilRowKernel<T> kernel_;
  const T* input_;
  const T* source_;
  T* output_;
};

void relax_grid(const backend::Relaxation& call, int* done) {
  *done = call.dtype == DType::float32 ? GridRelaxer<float>(call).run() : GridRelaxer<double>(call).run();
}

/// Blends the input rows that an output row draws on into `line`, and then resamples that.
template <int Taps>
void resample_grid_row(const backend::Resampling& call, std::int64_t row, std::vector<double>& line) {
  const std::int64_t pitch = call.table_columns();
  const double* plane_taps = call.table + row / call.output_points[1];
  const double* row_taps = call.table + call.output_points[0] + row % call.output_points[1];
  const std::int64_t length = call.input_points[2];
  line.assign(static_cast<std::size_t>(length + Taps), 0);
  double* blend = line.data();
  for (int i = 0; i < Taps; ++i) {
    for (int j = 0; j < Taps; ++j) {
      const double weight = plane_taps[(i + 1) * pitch] * row_taps[(j + 1) * pitch];
      if (weight == 0) continue;
      const std::int64_t z = static_cast<std::int64_t>(*plane_taps) + i;
      const std::int64_t y = static_cast<std::int64_t>(*row_taps) + j;
      const double* input = call.input + (z * call.input_points[1] + y) * length;
      for (std::int64_t x = 0; x < length; ++x) blend[x] += weight * input[x];
    }
  }
  const double* column_taps = call.table + call.output_points[0] + call.output_points[1];
  double* output = call.output + row * call.output_points[2];
  for (std::int64_t x = 0; x < call.output_points[2]; ++x) {
    const double* inputs = blend + static_cast<std::int64_t>(column_taps[x]);
    double total = call.accumulate ? output[x] : 0;
    for (int i = 0; i < Taps; ++i) total += column_taps[(i + 1) * pitch + x] * inputs[i];
    output[x] = total;
  }
}

void resample_grid(const backend::Resampling& call) {
  const auto resample_row = call.taps == 2 ? resample_grid_row<2> : resample_grid_row<4>;
  parallel_ranges(call.output_points[0] * call.output_points[1],
                  divide_up(grid_points_per_task, call.output_points[2]),
                  [&](std::int64_t begin, std::int64_t end) {
                    std::vector<double> line;
                    for (std::int64_t row = begin; row < end; ++row) resample_row(call, row, line);
                  });
}

}  // namespace

const backend::Grids* grids() {
  static constexpr backend::Grids table = {.relax = backend::guarded<relax_grid>,
                                           .resample = backend::guarded<resample_grid>};
  return &table;
}

}  // namespace ambidex::cpu
