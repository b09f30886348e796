// Blocked Gauss-Jordan elimination: 2n³ operations, nearly all in products. Rows never move while it runs;
// the matrix is permuted once, at the end. The elimination of a block of columns is a long chain of short
// steps on a few multiprocessors, so it runs on an urgent stream while the others apply the block before it.
#include "cuda/linalg/blas.hpp"
#include "cuda/linalg/gauss_jordan.hpp"
#include "cuda/linalg/panel.hpp"
#include "cuda/linalg/split_product.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

// Many smaller matrices keep the card busier through the batched LU.
constexpr std::int64_t order_for_each_in_batch = 64;
// A matrix up to this size is permuted through a whole copy, which takes the fewest launches.
constexpr std::int64_t largest_copied_bytes = 8 << 20;
// The split product's operands are two blocks. From this many blocks on, they and the slab through which the
// matrix is permuted stay within a fifth of it.
constexpr int fewest_split_blocks = 16;

template <class T>
struct Inversion {
  T* matrix;
  DType dtype;
  int n;
  PanelTeam team;
  int* pivots;
  char* used;
  void* team_workspace;
  T* workspace;
  std::int64_t workspace_size;

  T* column(int index) const { return matrix + std::int64_t{index} * n; }
};

/// Applies the eliminated columns from `first` to those from `begin` to below `end`.
template <class T>
void apply_block(const Inversion<T>& job, int first, int width, int begin, int end, cudaStream_t stream) {
  if (begin >= end) return;
  T* const taken = job.workspace + std::int64_t{begin} * job.team.widest;
  T* const columns = job.column(begin);
  const int* const pivots = job.pivots + first;
  const std::int64_t n = job.n;
  for_each_index(
      std::int64_t{end - begin} * width,
      [=] __device__(std::int64_t i) {
        const auto index = static_cast<unsigned>(i);
        T& element = columns[index / width * n + pivots[index % width]];
        taken[i] = element;
        element = T{};
      },
      stream);
  const Gemm update = {job.dtype, n, end - begin, width, {job.column(first), n}, {taken, width}, {columns, n},
                       1,         1};
  // The residuals are probed afterwards, so the split product need not examine its operands.
  const bool may_split = stream == context().stream && n >= fewest_split_blocks * job.team.widest;
  if (may_split && split_product(update, {false, job.team.blocks})) return;
  vendor_gemm(update, stream);
}

template <class T>
void eliminate_all(const Inversion<T>& job) {
  const cudaStream_t urgent = urgent_stream();
  const cudaStream_t main = context().stream;
  const int step = job.team.widest;
  const auto eliminate = [&](int first) {
    eliminate_block({job.matrix, job.dtype, job.n, first, std::min(step, job.n - first), job.pivots, job.used,
                     job.team_workspace},
                    job.team, urgent);
  };
  const StreamJoin join(urgent);
  eliminate(0);
  for (int first = 0; first < job.n; first += step) {
    const int next = std::min(first + step, job.n);
    const int after_next = std::min(next + step, job.n);
    order_streams(main, urgent);
    apply_block(job, first, next - first, next, after_next, urgent);
    // The large products are released only now, so that the next elimination finds its multiprocessors free.
    order_streams(urgent, main);
    if (next < job.n) eliminate(next);
    apply_block(job, first, next - first, 0, first, main);
    apply_block(job, first, next - first, after_next, job.n, main);
  }
}

/// One block for each run of 256 rows in each of several columns.
template <class Move>
__global__ void __launch_bounds__(256) move_elements(int rows, int columns, Move move) {
  constexpr int batch = 4;
  const int runs = (rows + 255) / 256;
  const int row = blockIdx.x % runs * 256 + threadIdx.x;
  const int first = blockIdx.x / runs * batch;
  if (row >= rows) return;
  decltype(move.read(0, 0)) values[batch];
#pragma unroll
  for (int c = 0; c < batch; ++c) values[c] = move.read(row, min(first + c, columns - 1));
#pragma unroll
  for (int c = 0; c < batch; ++c) {
    if (first + c < columns) move.write(row, first + c, values[c]);
  }
}

/// to[i, column_map[j]] = from[row_map[i], j], where a null map changes nothing.
template <class T>
struct Move {
  const T* from;
  std::int64_t from_leading;
  T* to;
  std::int64_t to_leading;
  const int* row_map = nullptr;
  const int* column_map = nullptr;

  __device__ T read(int i, int j) const {
    return from[(row_map != nullptr ? row_map[i] : i) + j * from_leading];
  }
  __device__ void write(int i, int j, T value) const {
    to[i + (column_map != nullptr ? column_map[j] : j) * to_leading] = value;
  }
  void run(int rows, int columns) const {
    launch(move_elements<Move>, {divide_up(rows, 256) * divide_up(columns, 4), 256}, rows, columns, *this);
  }
};

/// The inverse has at (i, pivots[j]) what the elimination left at (pivots[i], j).
template <class T>
void undo_pivoting(const Inversion<T>& job) {
  const int n = job.n;
  const auto slab = static_cast<int>(std::min<std::int64_t>(job.workspace_size / n, n));
  if (slab == n) {
    Move<T>{job.matrix, n, job.workspace, n, job.pivots, job.pivots}.run(n, n);
    Move<T>{job.workspace, n, job.matrix, n}.run(n, n);
    return;
  }
  for (int first = 0; first < n; first += slab) {
    const int columns = std::min(slab, n - first);
    Move<T>{job.column(first), n, job.workspace, n, job.pivots}.run(n, columns);
    Move<T>{job.workspace, n, job.column(first), n}.run(n, columns);
  }
  for (int first = 0; first < n; first += slab) {
    const int rows = std::min(slab, n - first);
    Move<T>{job.matrix + first, n, job.workspace, slab, nullptr, job.pivots}.run(rows, n);
    Move<T>{job.workspace, slab, job.matrix + first, n}.run(rows, n);
  }
}

}  // namespace

bool invert(const backend::Matrices& matrices) {
  const std::int64_t n = matrices.rows;
  if (matrices.count > 1 && n < std::min<std::int64_t>(order_for_each_in_batch * matrices.count, 1024))
    return false;
  const std::optional<PanelTeam> team = choose_panel_team(matrices.dtype, n);
  if (!team) return false;
  const auto size = static_cast<std::int64_t>(itemsize(matrices.dtype));
  const std::int64_t share = round_up(n / (matrices.dtype == DType::float32 ? 18 : 8), 32);
  const std::int64_t slab =
      n * n * size <= largest_copied_bytes ? n : std::max<std::int64_t>(share, team->widest);
  const Scratch workspace(slab * n, size);
  const Scratch pivots(n, sizeof(int));
  const Scratch zeroed(team->workspace_bytes + n);
  // cuBLAS takes memory when it starts, and running out must not happen once the matrix has changed.
  blas_handle(context().stream);
  blas_handle(urgent_stream());
  for (std::int64_t index = 0; index < matrices.count; ++index) {
    zeroed.clear();
    visit_floating(matrices.dtype, [&]<class T>(T) {
      const Inversion<T> job = {static_cast<T*>(matrices.at(index)),
                                matrices.dtype,
                                static_cast<int>(n),
                                *team,
                                pivots.data<int>(),
                                zeroed.data() + team->workspace_bytes,
                                zeroed.data(),
                                workspace.data<T>(),
                                slab * n};
      eliminate_all(job);
      undo_pivoting(job);
    });
  }
  return true;
}

}  // namespace ambidex::cuda
