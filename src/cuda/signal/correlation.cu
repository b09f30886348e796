// A block computes one tile of one result. It takes the filter piece by piece, with the inputs under each
// piece in shared memory. A thread owns nine neighbouring outputs of a row, and slides a window of nine
// inputs through its registers, so two reads of shared memory feed nine multiply-adds. Nine is odd, which
// puts the threads of a warp in different banks.
#include <bit>
#include <limits>

#include "cuda/runtime/common.cuh"
#include "cuda/signal/correlation.hpp"

namespace ambidex::cuda {
namespace {

constexpr int outputs_per_thread = 9;
constexpr int correlation_threads = 256;
constexpr int tallest_tile = 32;
// Threads along a row of a large image, whose tiles are then 144 × 16.
constexpr int usual_threads_across = 16;
// The widest piece of a filter, for several rows of outputs and for one. Each fills its padded pitch.
constexpr int widest_piece = 33;
constexpr int widest_single_row_piece = 257;
constexpr int correlation_shared_bytes = 48 << 10;

struct Tiling {
  int threads_across;
  int rows;  ///< Of outputs in a tile, each with its own threads.
  int piece_rows;
  int piece_columns;
  int pitch;  ///< Between rows of shared memory. It continues the run of banks from one row to the next.
  std::int64_t tiles_down;
  std::int64_t tiles_across;

  __host__ __device__ int columns() const { return threads_across * outputs_per_thread; }
  __host__ __device__ int input_elements() const { return (rows + piece_rows - 1) * pitch; }
};

Tiling choose_tiling(const backend::Correlation& form) {
  const auto power_for = [](std::int64_t count, int most) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(count, most))));
  };
  Tiling tiling = {};
  const int widest =
      std::max(usual_threads_across, correlation_threads / power_for(form.rows.outputs, tallest_tile));
  tiling.threads_across = power_for(divide_up(form.columns.outputs, outputs_per_thread), widest);
  tiling.rows = static_cast<int>(
      std::min<std::int64_t>({form.rows.outputs, tallest_tile, correlation_threads / tiling.threads_across}));
  tiling.piece_columns = static_cast<int>(
      std::min<std::int64_t>(form.columns.taps, tiling.rows == 1 ? widest_single_row_piece : widest_piece));
  tiling.pitch = tiling.columns() + static_cast<int>(round_up(tiling.piece_columns - 1, warp_size));
  const int room = correlation_shared_bytes / static_cast<int>(itemsize(form.dtype));
  const int fitting = (room - (tiling.rows - 1) * tiling.pitch) / (tiling.pitch + tiling.piece_columns);
  tiling.piece_rows = static_cast<int>(std::min<std::int64_t>({form.rows.taps, fitting, tallest_tile}));
  tiling.tiles_down = divide_up(form.rows.outputs, tiling.rows);
  tiling.tiles_across = divide_up(form.columns.outputs, tiling.columns());
  return tiling;
}

/// Part of a dense matrix, from (top, left). It may reach beyond the matrix on any side.
struct Box {
  std::int64_t top;
  std::int64_t left;
  int rows;
  int columns;
};

/// Calls `visit(row, column, is_inside)` for each place of the box, with the block's threads along its rows.
template <class Visit>
__device__ void visit_box(const Box& box, std::int64_t matrix_rows, std::int64_t matrix_columns,
                          Visit visit) {
  const int width = box.rows == 1 ? static_cast<int>(blockDim.x) : warp_size;
  const auto within = [](std::int64_t value, int most) {
    return static_cast<int>(value < 0 ? 0 : (value > most ? most : value));
  };
  const int first = within(-box.left, box.columns);
  const int last = within(matrix_columns - box.left, box.columns);
  const int thread = static_cast<int>(threadIdx.x);
  const int step = box.rows == 1 ? 1 : static_cast<int>(blockDim.x) / warp_size;
  for (int row = box.rows == 1 ? 0 : thread / warp_size; row < box.rows; row += step) {
    const bool has_row = box.top + row >= 0 && box.top + row < matrix_rows;
#pragma unroll 5
    for (int column = box.rows == 1 ? thread : thread % warp_size; column < box.columns; column += width) {
      visit(row, column, has_row && column >= first && column < last);
    }
  }
}

/// Copies the box into shared memory, with zeros beyond the matrix.
template <class T>
__device__ void load_box(T* to, int pitch, const T* __restrict__ matrix, std::int64_t rows,
                         std::int64_t columns, const Box& box) {
  visit_box(box, rows, columns, [&](int row, int column, bool is_inside) {
    to[row * pitch + column] =
        is_inside ? __ldg(matrix + (box.top + row) * columns + box.left + column) : T(0);
  });
}

/// Adds one row of a piece to a thread's sums.
template <class T>
__device__ void slide_window(T (&sums)[outputs_per_thread], const T* inputs, const T* weights, int taps) {
  T window[outputs_per_thread];
#pragma unroll
  for (int i = 0; i < outputs_per_thread - 1; ++i) window[i] = inputs[i];
  for (int first = 0; first < taps; first += outputs_per_thread) {
    // The window turns round once in this loop, so that every index into it is a constant.
#pragma unroll
    for (int turn = 0; turn < outputs_per_thread; ++turn) {
      if (first + turn >= taps) break;
      window[(turn + outputs_per_thread - 1) % outputs_per_thread] =
          inputs[first + turn + outputs_per_thread - 1];
      const T weight = weights[first + turn];
#pragma unroll
      for (int i = 0; i < outputs_per_thread; ++i)
        sums[i] += weight * window[(turn + i) % outputs_per_thread];
    }
  }
}

template <class T>
__global__ void __launch_bounds__(correlation_threads)
    correlation_kernel(const backend::DirectCorrelation call, const Tiling tiling) {
  extern __shared__ __align__(16) char correlation_memory[];
  T* inputs = reinterpret_cast<T*>(correlation_memory);
  T* weights = inputs + tiling.input_elements();
  const backend::Sweep& down = call.form.rows;
  const backend::Sweep& across = call.form.columns;

  // Neighbouring blocks apply different filters to the same inputs.
  unsigned rest = blockIdx.x;
  const auto split = [&](std::int64_t count) {
    const unsigned digit = rest % static_cast<unsigned>(count);
    rest /= static_cast<unsigned>(count);
    return std::int64_t{digit};
  };
  const std::int64_t filter = split(call.form.filters);
  const std::int64_t left = split(tiling.tiles_across) * tiling.columns();
  const std::int64_t top = split(tiling.tiles_down) * tiling.rows;
  const std::int64_t image = rest;
  const int own_row = static_cast<int>(threadIdx.x) / tiling.threads_across;
  const bool has_outputs = own_row < tiling.rows;
  T* own = inputs + own_row * tiling.pitch +
           static_cast<int>(threadIdx.x) % tiling.threads_across * outputs_per_thread;

  T totals[outputs_per_thread] = {};
  for (std::int64_t channel = 0; channel < call.form.channels; ++channel) {
    const T* plane = static_cast<const T*>(call.images) +
                     (image * call.form.channels + channel) * down.inputs * across.inputs;
    const T* taps = static_cast<const T*>(call.weights) +
                    (filter * call.form.channels + channel) * down.taps * across.taps;
    for (std::int64_t piece_top = 0; piece_top < down.taps; piece_top += tiling.piece_rows) {
      for (std::int64_t piece_left = 0; piece_left < across.taps; piece_left += tiling.piece_columns) {
        const auto rows = static_cast<int>(std::min<std::int64_t>(tiling.piece_rows, down.taps - piece_top));
        const auto columns =
            static_cast<int>(std::min<std::int64_t>(tiling.piece_columns, across.taps - piece_left));
        load_box(weights, columns, taps, down.taps, across.taps, {piece_top, piece_left, rows, columns});
        load_box(inputs, tiling.pitch, plane, down.inputs, across.inputs,
                 {top + piece_top - down.before, left + piece_left - across.before, tiling.rows + rows - 1,
                  tiling.columns() + columns - 1});
        __syncthreads();
        // Each piece is summed apart, so that rounding errors grow slowly with the size of the filter.
        T sums[outputs_per_thread] = {};
        for (int row = 0; has_outputs && row < rows; ++row) {
          slide_window(sums, own + row * tiling.pitch, weights + row * columns, columns);
        }
#pragma unroll
        for (int i = 0; i < outputs_per_thread; ++i) totals[i] += sums[i];
        __syncthreads();
      }
    }
  }

  // The results pass through shared memory, so that a warp writes neighbours.
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i) {
    if (has_outputs) own[i] = totals[i];
  }
  __syncthreads();
  T* results = static_cast<T*>(call.results) +
               ((image * call.form.filters + filter) * down.outputs + top) * across.outputs + left;
  visit_box({top, left, tiling.rows, tiling.columns()}, down.outputs, across.outputs,
            [&](int row, int column, bool is_inside) {
              if (is_inside) results[row * across.outputs + column] = inputs[row * tiling.pitch + column];
            });
}

}  // namespace

bool correlate_directly(const backend::DirectCorrelation& call) {
  const Tiling tiling = choose_tiling(call.form);
  const std::int64_t blocks = call.form.batch * call.form.filters * tiling.tiles_down * tiling.tiles_across;
  if (blocks > std::numeric_limits<int>::max()) return false;
  const int elements = tiling.input_elements() + tiling.piece_rows * tiling.piece_columns;
  const Geometry geometry = {blocks,
                             static_cast<int>(round_up(tiling.threads_across * tiling.rows, warp_size)),
                             static_cast<std::size_t>(elements) * itemsize(call.form.dtype)};
  launch(call.form.dtype == DType::float32 ? correlation_kernel<float> : correlation_kernel<double>, geometry,
         call, tiling);
  return true;
}

}  // namespace ambidex::cuda
