// What the kernels for uniform 2-D grids share. A lane keeps four columns in registers, and trades the outer
// ones with its neighbours by shuffle. Every sweep spoils one more point on each side of the piece in hand,
// so pieces overlap by the depth of the pass. Beyond the grid lies its mirror image, which evolves as an
// insulated edge requires.
#pragma once

#include <climits>

#include "backend/stencil.hpp"
#include "cuda/runtime/common.cuh"
#include "cuda/stencil/five_point.hpp"

namespace ambidex::cuda {

inline constexpr int lane_columns = 4;

template <class T>
struct alignas(16) LaneValues {
  T at[lane_columns];
};

/// An axis of a 2-D grid. Points up to `held_to`, and from `held_from` on, keep their values.
struct FivePointAxis {
  explicit FivePointAxis(const backend::GridAxis& axis)
      : points(static_cast<int>(axis.points)),
        held_to(axis.insulated_start ? INT_MIN : 0),
        held_from(axis.insulated_end ? INT_MAX : points - 1) {}

  __device__ bool holds(int i) const { return i <= held_to || i >= held_from; }
  /// Right up to one whole length beyond each end, and some point of the grid further out.
  __device__ int mirrored(int i) const { return max(min(abs(i), 2 * (points - 1) - abs(i)), 0); }

  int points;
  int held_to;
  int held_from;
};

/// Where a lane's columns lie: within the grid, on a multiple of 16 bytes or not, or anywhere.
enum class Reach : std::uint8_t { aligned, inner, edge };

template <class T>
struct FivePointPass {
  explicit FivePointPass(const backend::Relaxation& call)
      : input(static_cast<const T*>(call.input)),
        source(static_cast<const T*>(call.source)),
        output(static_cast<T*>(call.output)),
        rows(call.axes[1]),
        columns(call.axes[2]),
        weights(call) {
    const auto is_aligned = [](const void* data) { return reinterpret_cast<std::uintptr_t>(data) % 16 == 0; };
    aligned =
        columns.points % lane_columns == 0 && is_aligned(input) && is_aligned(source) && is_aligned(output);
    for (int sweep = 0; sweep < backend::most_sweeps_per_pass; ++sweep)
      steps[sweep] = static_cast<T>(call.steps[sweep]);
  }

  template <Reach Kind>
  __device__ __forceinline__ LaneValues<T> fetch(const T* grid, int row, int column) const {
    const T* line = grid + std::int64_t{rows.mirrored(row)} * columns.points;
    LaneValues<T> values;
    if constexpr (Kind == Reach::aligned) {
      values = *reinterpret_cast<const LaneValues<T>*>(line + column);
    } else {
#pragma unroll
      for (int i = 0; i < lane_columns; ++i)
        values.at[i] = line[Kind == Reach::edge ? columns.mirrored(column + i) : column + i];
    }
    return values;
  }

  template <Reach Kind>
  __device__ __forceinline__ void store(const LaneValues<T>& values, int row, int column) const {
    T* place = output + std::int64_t{row} * columns.points + column;
    if constexpr (Kind == Reach::aligned) {
      *reinterpret_cast<LaneValues<T>*>(place) = values;
    } else {
#pragma unroll
      for (int i = 0; i < lane_columns; ++i) {
        if (Kind != Reach::edge || column + i < columns.points) place[i] = values.at[i];
      }
    }
  }

  /// The lane's part of a row after one more sweep. Bit i of `held` keeps column i as it is.
  template <backend::StencilForm Form>
  __device__ __forceinline__ LaneValues<T> swept(int sweep, const LaneValues<T>& above,
                                                 const LaneValues<T>& centre, const LaneValues<T>& below,
                                                 const LaneValues<T>& sources, unsigned held) const {
    const T from_left = __shfl_up_sync(whole_warp, centre.at[lane_columns - 1], 1);
    const T from_right = __shfl_down_sync(whole_warp, centre.at[0], 1);
    LaneValues<T> result;
#pragma unroll
    for (int i = 0; i < lane_columns; ++i) {
      const backend::Star<T> star = {centre.at[i], i > 0 ? centre.at[i - 1] : from_left,
                                     i + 1 < lane_columns ? centre.at[i + 1] : from_right, above.at[i],
                                     below.at[i]};
      const T value = backend::relaxed<Form, true>(weights, steps[sweep], star, star, sources.at[i]);
      result.at[i] = (held >> i & 1) != 0 ? centre.at[i] : value;
    }
    return result;
  }

  /// The `held` of a row that is not itself held.
  __device__ unsigned held_columns(int column) const {
    unsigned held = 0;
#pragma unroll
    for (int i = 0; i < lane_columns; ++i) held |= columns.holds(column + i) ? 1U << i : 0;
    return held;
  }

  const T* input;
  const T* source;
  T* output;
  FivePointAxis rows;
  FivePointAxis columns;
  backend::StencilWeights<T> weights;
  bool aligned;  ///< Whether every lane's columns start on a multiple of 16 bytes.
  T steps[backend::most_sweeps_per_pass];
};

/// The most sweeps that a pass may make: with more, the mirror image of one edge could take in the other.
inline int deepest_pass(const backend::Relaxation& call) {
  const auto [narrower, wider] = std::minmax(call.axes[1].points, call.axes[2].points);
  return wider < INT_MAX / 2 ? static_cast<int>(std::min<std::int64_t>(call.sweeps, narrower - 1)) : 0;
}

/// Calls `visitor.operator()<T, Form>()` for a 2-D grid.
template <class Visitor>
int visit_five_point(const backend::Relaxation& call, Visitor visitor) {
  const auto in_type = [&]<class T>(T) {
    return call.source != nullptr
               ? visitor.template operator()<T, backend::StencilForm::five_point_with_source>()
               : visitor.template operator()<T, backend::StencilForm::five_point>();
  };
  return call.dtype == DType::float32 ? in_type(float{}) : in_type(double{});
}

}  // namespace ambidex::cuda
