// Right-looking LU. The panel kernel factors a block of columns without moving rows; the rows of every column
// are then exchanged in one step for the whole block. As in the inverse, the next block is factored on the
// urgent stream while the other multiprocessors apply this one.
#include "cuda/linalg/blas.hpp"
#include "cuda/linalg/blocked_lu.hpp"
#include "cuda/linalg/panel.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

constexpr int columns_per_exchange = 4;

/// A block's rows from `first` on are called its top. Each array has an entry for each column of the matrix.
struct Exchanges {
  int* chosen;     ///< The row that comes to this place in the top.
  int* displaced;  ///< Where the row that was at this place goes.
  int* swaps;      ///< The same as LAPACK's sequence of swaps, counted from 1.
};

/// Plays through the swaps. A row below the top moves only when it is chosen, so only the top needs tracking.
__global__ void __launch_bounds__(widest_column_block) plan_exchanges(Exchanges plan, int first, int width) {
  __shared__ int chosen[widest_column_block];
  __shared__ int place_of[widest_column_block];
  __shared__ int row_at[widest_column_block];
  const int own = threadIdx.x;
  chosen[own] = plan.chosen[first + own] - first;
  place_of[own] = row_at[own] = own;
  __syncthreads();
  for (int k = 0; own == 0 && k < width; ++k) {
    const int row = chosen[k];
    const int place = row < width ? place_of[row] : row;
    const int leaving = row_at[k];
    place_of[leaving] = place;
    if (place < width) row_at[place] = leaving;
    if (row < width) place_of[row] = k;
    chosen[k] = place;
  }
  __syncthreads();
  plan.displaced[first + own] = first + place_of[own];
  plan.swaps[first + own] = first + chosen[own] + 1;
}

/// One thread for each row of the top, and one block for a few columns.
template <class T>
__global__ void __launch_bounds__(widest_column_block)
    exchange_rows(T* columns, std::int64_t leading, int count, Exchanges plan, int first) {
  const int top = first + threadIdx.x;
  const int from = plan.chosen[top];
  const int to = plan.displaced[top];
  T arriving[columns_per_exchange];
  T leaving[columns_per_exchange];
  const int start = blockIdx.x * columns_per_exchange;
#pragma unroll
  for (int c = 0; c < columns_per_exchange; ++c) {
    const T* column = columns + min(start + c, count - 1) * leading;
    arriving[c] = column[from];
    leaving[c] = column[top];
  }
  __syncthreads();
#pragma unroll
  for (int c = 0; c < columns_per_exchange; ++c) {
    if (start + c >= count) break;
    T* column = columns + (start + c) * leading;
    column[top] = arriving[c];
    if (to >= first + blockDim.x) column[to] = leaving[c];
  }
}

template <class T>
struct Factoring {
  ColumnBlock whole;
  PanelTeam team;
  Exchanges plan;

  T* at(int row, int column) const {
    return static_cast<T*>(whole.matrix) + std::int64_t{column} * whole.n + row;
  }
  int width_from(int first) const { return std::min(team.widest, whole.n - first); }

  void factor_block(int first) const {
    ColumnBlock block = whole;
    block.first = first;
    block.width = width_from(first);
    eliminate_block(block, team, urgent_stream());
    launch(plan_exchanges, {1, block.width, 0, urgent_stream()}, plan, first, block.width);
  }

  void exchange(int first, int begin, int end, cudaStream_t stream) const {
    launch(exchange_rows<T>, {divide_up(end - begin, columns_per_exchange), width_from(first), 0, stream},
           at(0, begin), whole.n, end - begin, plan, first);
  }

  /// Applies the block from `first` to the columns from `begin` to below `end`, whose rows are exchanged.
  void update(int first, int begin, int end, cudaStream_t stream) const {
    if (begin == end) return;
    const int n = whole.n;
    const int next = first + width_from(first);
    const BlasMatrix top = {at(first, begin), n};
    solve_triangular({whole.dtype,
                      {false, backend::Transpose::none, true},
                      next - first,
                      end - begin,
                      {at(first, first), n},
                      top},
                     stream);
    vendor_gemm({whole.dtype,
                 n - next,
                 end - begin,
                 next - first,
                 {at(next, first), n},
                 top,
                 {at(next, begin), n},
                 -1,
                 1},
                stream);
  }

  void run() const {
    const cudaStream_t urgent = urgent_stream();
    const cudaStream_t main = context().stream;
    const StreamJoin join(urgent);
    factor_block(0);
    for (int first = 0; first < whole.n; first += team.widest) {
      const int next = first + width_from(first);
      const int after_next = next + width_from(next);
      order_streams(main, urgent);
      exchange(first, first, after_next, urgent);
      update(first, next, after_next, urgent);
      order_streams(urgent, main);
      if (next < whole.n) factor_block(next);
      exchange(first, after_next, whole.n, main);
      update(first, after_next, whole.n, main);
      exchange(first, 0, first, main);
    }
  }
};

}  // namespace

bool factor_in_blocks(const backend::LuFactors& lu, std::int32_t* zero_pivots) {
  const backend::Matrices& a = lu.factors;
  const std::optional<PanelTeam> team =
      context().enabled(Feature::blocked_lu) ? choose_panel_team(a.dtype, a.rows) : std::nullopt;
  if (!team) return false;
  const auto n = static_cast<int>(a.rows);
  const Scratch lists(2 * a.rows, sizeof(int));
  const Scratch workspace(team->workspace_bytes);
  // cuBLAS takes memory when it starts, and running out must not happen once a matrix has changed.
  blas_handle(context().stream);
  blas_handle(urgent_stream());
  check(cudaMemsetAsync(zero_pivots, 0, a.count * sizeof *zero_pivots, context().stream), "clearing memory");
  int* const chosen = lists.data<int>();
  for (std::int64_t index = 0; index < a.count; ++index) {
    workspace.clear();
    visit_floating(a.dtype, [&]<class T>(T) {
      Factoring<T>{{a.at(index), a.dtype, n, 0, n, chosen, nullptr, workspace.data(), zero_pivots + index},
                   *team,
                   {chosen, chosen + n, lu.pivots + index * n}}
          .run();
    });
  }
  return true;
}

}  // namespace ambidex::cuda
