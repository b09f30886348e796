// A thread keeps its rows of a narrow panel in registers. For each column the warps, then the blocks, find
// the largest candidate; each block sends its own whole row along with its bid, so one message settles a
// step. The registers rotate by one place each step, which keeps the loop short enough for the instruction
// cache. After each panel the same threads update the rest of the column block, so the kernel never gives up
// its multiprocessors to the large product that runs beside it.
#include <cooperative_groups.h>

#include <bit>

#include "cuda/kernels/elimination.cuh"
#include "cuda/kernels/hopper.cuh"
#include "cuda/kernels/panel.hpp"

namespace ambidex::cuda {
namespace {

namespace cg = cooperative_groups;

constexpr int block_rows = 512;  // What one multiprocessor's registers hold.
constexpr int largest_cluster = 16;
constexpr int most_warps = block_rows / warp_size;

template <class T>
constexpr int panel_width = sizeof(T) == 16 ? 16 : 32;

template <class T>
__device__ void add_without_waiting(T* target, T value) {
  if constexpr (scalar::is_complex_number<T>) {
    add_without_waiting(&target->re, value.re);
    add_without_waiting(&target->im, value.im);
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("red.global.add.f64 [%0], %1;" ::"l"(__cvta_generic_to_global(target)), "d"(value));
  } else {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(__cvta_generic_to_global(target)), "f"(value));
  }
}

/// A block's candidate for the pivot row.
template <class T>
struct alignas(16) Bid {
  static constexpr int pieces = (panel_width<T> * sizeof(T) + 16) / 16;

  T values[panel_width<T>];
  unsigned key;
  int row;

  __device__ uint4* piece(int index) { return reinterpret_cast<uint4*>(this) + index; }
};

/// Bids travel through distributed shared memory. Two sets take turns, because a block can be one step ahead.
template <class T>
class ClusterExchange {
 public:
  struct Shared {
    Bid<T> bids[2][largest_cluster];
    Barrier arrived[2];
  };

  __device__ ClusterExchange(Shared& shared, void* /*mailboxes*/) : shared_(shared) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x < 2) shared.arrived[threadIdx.x].start(1);
#endif
    synchronize();
  }

  __device__ static void synchronize() {
#if __CUDA_ARCH__ >= 900
    cg::this_cluster().sync();
#endif
  }

  /// Called by one whole warp of each block.
  __device__ void send(Bid<T>& own, int step) {
#if __CUDA_ARCH__ >= 900
    const int lane = threadIdx.x % warp_size;
    Barrier& arrived = shared_.arrived[step % 2];
    if (lane == 0) arrived.arrive_expecting(gridDim.x * sizeof own);
    if (lane >= Bid<T>::pieces) return;
    const uint4 piece = *own.piece(lane);
#pragma unroll 4
    for (unsigned rank = 0; rank < gridDim.x; ++rank)
      send_to_block(rank, shared_.bids[step % 2][blockIdx.x].piece(lane), piece, arrived);
#endif
  }

  __device__ const Bid<T>& receive(int step) {
    const Bid<T>* bids = shared_.bids[step % 2];
#if __CUDA_ARCH__ >= 900
    shared_.arrived[step % 2].wait(step / 2 % 2);
#endif
    const unsigned lane = threadIdx.x % warp_size;
    return bids[best_lane(lane < gridDim.x ? bids[lane].key : 0)];
  }

 private:
  Shared& shared_;
};

/// Bids travel through global memory. A ticket, written last, carries the key and the number of the step.
template <class T>
class GridExchange {
 public:
  struct Shared {
    Bid<T> winner;
  };
  struct Mailbox {
    Bid<T> bid;
    volatile unsigned long long ticket;
  };

  __device__ GridExchange(Shared& shared, void* mailboxes)
      : shared_(shared), mailboxes_(static_cast<Mailbox*>(mailboxes)) {}

  __device__ static void synchronize() { cg::this_grid().sync(); }

  __device__ void send(Bid<T>& own, int step) {
    const int lane = threadIdx.x % warp_size;
    Mailbox* boxes = mailboxes_ + step % 2 * gridDim.x;
    if (lane < Bid<T>::pieces) *boxes[blockIdx.x].bid.piece(lane) = *own.piece(lane);
    __threadfence();
    __syncwarp();
    const unsigned long long stamp = first_stamp + step;
    if (lane == 0) boxes[blockIdx.x].ticket = stamp << 32 | own.key;

    unsigned best_key = 0;
    int best_block = 0;
    for (int block = lane; block < gridDim.x; block += warp_size) {
      unsigned long long ticket = boxes[block].ticket;
      while (ticket >> 32 != stamp) ticket = boxes[block].ticket;
      if (static_cast<unsigned>(ticket) > best_key) best_block = block;
      best_key = max(best_key, static_cast<unsigned>(ticket));
    }
    __threadfence();
    best_block = from_lane(best_block, best_lane(best_key));
    if (lane < Bid<T>::pieces) *shared_.winner.piece(lane) = __ldcg(boxes[best_block].bid.piece(lane));
  }

  __device__ const Bid<T>& receive(int /*step*/) {
    __syncthreads();
    return shared_.winner;
  }

  unsigned first_stamp = 0;  ///< Above that of any step of an earlier kernel on these mailboxes.

 private:
  Shared& shared_;
  Mailbox* mailboxes_;
};

template <class T, class Exchange>
struct BlockShared {
  typename Exchange::Shared exchange;
  Bid<T> own_bid;
  unsigned warp_keys[2][most_warps];
  int pivots[panel_width<T>];
};

/// One thread's part of the work.
template <class T, int Rows, class Exchange>
class Eliminator {
 public:
  static constexpr int width = panel_width<T>;

  __device__ Eliminator(const ColumnBlock& block, BlockShared<T, Exchange>& shared)
      : block_(block),
        shared_(shared),
        exchange_(shared.exchange, block.mailboxes),
        columns_(static_cast<T*>(block.matrix) + std::int64_t{block.first} * block.n) {
    if constexpr (std::is_same_v<Exchange, GridExchange<T>>) exchange_.first_stamp = block.first + 1;
#pragma unroll
    for (int r = 0; r < Rows; ++r)
      open_[r] = row(r) < block.n && (is_lu() ? row(r) >= block.first : block.used[row(r)] == 0);
  }

  __device__ void run(T (*pivot_rows)[width]) {
    for (int start = 0; start < block_.width; start += width) {
      const int count = min(width, block_.width - start);
      load_panel(start, count);
      for (int k = 0; k < count; ++k) eliminate_column(start + k);
      finish_panel(start, count);
      if (other_count(start) == 0) break;
      // Other blocks wrote the pivot rows in the last update, and overwrite them in this one.
      Exchange::synchronize();
      fetch_pivot_rows(pivot_rows, start, count);
      Exchange::synchronize();
      if (is_lu()) substitute(pivot_rows, start);
      update_others(pivot_rows, start);
      __threadfence();
    }
    Exchange::synchronize();  // A block's shared memory must outlive the messages to it.
  }

 private:
  __device__ int row(int r) const { return (blockIdx.x * Rows + r) * blockDim.x + threadIdx.x; }
  __device__ bool is_lu() const { return block_.zero_pivot != nullptr; }
  /// In LU, the rows that earlier panels chose are finished.
  __device__ bool takes_part(int r) const { return is_lu() ? open_[r] || chosen_[r] : row(r) < block_.n; }
  __device__ T* element(int row, int column) const {
    return columns_ + std::int64_t{column} * block_.n + row;
  }

  __device__ void load_panel(int start, int count) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      chosen_[r] = false;
      factor_[r] = scalar::cast<T>(1);
#pragma unroll
      for (int j = 0; j < width; ++j)
        values_[r][j] = takes_part(r) && j < count ? *element(row(r), start + j) : T{};
    }
  }

  /// Leaves the block's best row in `own_bid`, and returns whether this warp wrote it.
  __device__ bool make_bid(int step) {
    unsigned keys[Rows];
    unsigned key = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      keys[r] = open_[r] ? pivot_key(values_[r][0]) : 0;
      key = max(key, keys[r]);
    }
    const int warp = threadIdx.x / warp_size;
    const int lane = threadIdx.x % warp_size;
    const unsigned warp_key = largest_in_warp(key);
    if (lane == 0) shared_.warp_keys[step % 2][warp] = warp_key;
    const bool leads_warp = lane == __ffs(__ballot_sync(whole_warp, key == warp_key)) - 1;
    __syncthreads();
    if (warp != best_lane(lane * warp_size < blockDim.x ? shared_.warp_keys[step % 2][lane] : 0))
      return false;
    bool pending = leads_warp;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (!pending || keys[r] != key) continue;
      pending = false;
#pragma unroll
      for (int j = 0; j < width; ++j) shared_.own_bid.values[j] = values_[r][j];
      shared_.own_bid.key = key;
      shared_.own_bid.row = row(r);
    }
    __syncwarp();
    if (is_lu()) {
      // The multipliers that have rotated in are final, so nothing may be added to them.
      if (lane < width && lane >= width - step % width) shared_.own_bid.values[lane] = T{};
      __syncwarp();
    }
    return true;
  }

  /// For a pivot that has no reciprocal. LU goes on past a zero, as in LAPACK.
  __device__ T careful_ratio(T value, const Bid<T>& pivot, int step) const {
    if (pivot.key > pivot_key(T{})) return scalar::divide(value, pivot.values[0]);
    if (blockIdx.x == 0 && threadIdx.x == 0 && *block_.zero_pivot == 0)
      *block_.zero_pivot = block_.first + step + 1;
    return T{};
  }

  /// The pivot row is not divided until the panel ends, so that every row takes the same instructions.
  __device__ void eliminate_column(int step) {
    if (make_bid(step)) exchange_.send(shared_.own_bid, step);
    const Bid<T>& pivot = exchange_.receive(step);
    const T inverse = scalar::inverse_of(pivot.values[0]);
    const int pivot_row = pivot.row;
    if (threadIdx.x == 0) shared_.pivots[step % width] = pivot_row;
    T multipliers[Rows];
    T entering[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const bool is_pivot = row(r) == pivot_row;
      T ratio = scalar::times(values_[r][0], inverse);
      if (is_lu() && !scalar::isfinite(inverse)) ratio = careful_ratio(values_[r][0], pivot, step);
      const bool is_left_alone = is_pivot || (is_lu() && !open_[r]);
      multipliers[r] = is_left_alone ? T{} : scalar::negative(ratio);
      entering[r] = is_lu()    ? (is_left_alone ? values_[r][0] : ratio)
                    : is_pivot ? scalar::cast<T>(1)
                               : multipliers[r];
    }
#pragma unroll
    for (int j = 1; j < width; ++j) {
      const T value = pivot.values[j];
#pragma unroll
      for (int r = 0; r < Rows; ++r)
        values_[r][j - 1] = scalar::multiply_add(multipliers[r], value, values_[r][j]);
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      values_[r][width - 1] = entering[r];
      if (row(r) != pivot_row) continue;
      open_[r] = false;
      chosen_[r] = true;
      if (!is_lu()) factor_[r] = inverse;
    }
  }

  /// After `count` rotations the panel's columns are the last `count` registers, and the others hold zeros.
  __device__ void finish_panel(int start, int count) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (chosen_[r] && !is_lu()) block_.used[row(r)] = 1;
#pragma unroll
      for (int j = 0; j < width; ++j) {
        values_[r][j] = scalar::times(values_[r][j], factor_[r]);
        if (takes_part(r) && j >= width - count)
          *element(row(r), start + j - (width - count)) = values_[r][j];
      }
    }
    __syncthreads();
    if (blockIdx.x == 0 && threadIdx.x < count)
      block_.pivots[block_.first + start + threadIdx.x] = shared_.pivots[threadIdx.x];
  }

  /// The columns of the block that a panel changes: all its others, or for LU those to its right.
  __device__ int other_count(int start) const {
    return block_.width - min(width, block_.width - start) - (is_lu() ? start : 0);
  }
  __device__ int column_of(int other, int start) const {
    return is_lu() ? start + width + other : other < start ? other : other + width;
  }

  /// For LU the panel's own columns follow the others, because its triangle of L is needed.
  __device__ void fetch_pivot_rows(T (*pivot_rows)[width], int start, int count) const {
    const int j = threadIdx.x % width;
    const int pivot_row = j >= width - count ? shared_.pivots[j - (width - count)] : -1;
    const int others = other_count(start);
#pragma unroll 8
    for (int other = threadIdx.x / width; other < others + (is_lu() ? width : 0);
         other += blockDim.x / width) {
      const int column = other < others ? column_of(other, start) : start + other - others;
      pivot_rows[other][j] = pivot_row >= 0 ? *element(pivot_row, column) : T{};
    }
  }

  /// Turns the pivot rows into rows of U, with a lane for each, and leaves their negatives for the update.
  __device__ void substitute(T (*pivot_rows)[width], int start) const {
    constexpr int batch = 4;
    const int j = threadIdx.x % width;
    const int groups = blockDim.x / width;
    const int others = other_count(start);
    for (int first = 0; first < others; first += groups * batch) {
      const int own = first + threadIdx.x / width * batch;
      T entries[batch];
#pragma unroll
      for (int c = 0; c < batch; ++c) entries[c] = own + c < others ? pivot_rows[own + c][j] : T{};
#pragma unroll 4
      for (int k = 0; k < width - 1; ++k) {
        const T factor = j > k ? scalar::negative(pivot_rows[others + k][j]) : T{};
#pragma unroll
        for (int c = 0; c < batch; ++c)
          entries[c] = scalar::multiply_add(factor, from_lane(entries[c], k, width), entries[c]);
      }
#pragma unroll
      for (int c = 0; c < batch; ++c) {
        if (own + c >= others) continue;
        pivot_rows[own + c][j] = scalar::negative(entries[c]);
        if (blockIdx.x == 0) *element(shared_.pivots[j], column_of(own + c, start)) = entries[c];
      }
    }
    __syncthreads();
  }

  /// Only this thread writes the element. The atomic form spares waiting for a load, which beside the large
  /// product takes far longer than the arithmetic. In single precision it flushes subnormal numbers, and LU's
  /// rows may be that small, since they are not scaled.
  __device__ void add_to(T* target, T value) const {
    if (sizeof(scalar::pivot_size(value)) == 4 && is_lu()) {
      *target = scalar::add(*target, value);
    } else {
      add_without_waiting(target, value);
    }
  }

  __device__ void update_others(const T (*pivot_rows)[width], int start) const {
    constexpr int batch = sizeof(T) == 16 ? 2 : 4;
    const int others = other_count(start);
    for (int first = 0; first < others; first += batch) {
      T sums[batch][Rows] = {};
#pragma unroll
      for (int j = 0; j < width; ++j) {
#pragma unroll
        for (int c = 0; c < batch; ++c) {
#pragma unroll
          for (int r = 0; r < Rows; ++r)
            sums[c][r] = scalar::multiply_add(values_[r][j], pivot_rows[first + c][j], sums[c][r]);
        }
      }
#pragma unroll
      for (int c = 0; c < batch; ++c) {
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
          if (first + c >= others) continue;
          T* const target = element(row(r), column_of(first + c, start));
          if (is_lu() ? open_[r] : row(r) < block_.n && !chosen_[r]) add_to(target, sums[c][r]);
          if (!is_lu() && chosen_[r]) *target = sums[c][r];
        }
      }
    }
  }

  const ColumnBlock& block_;
  BlockShared<T, Exchange>& shared_;
  Exchange exchange_;
  T* columns_;
  T values_[Rows][width];
  T factor_[Rows];
  bool open_[Rows];    ///< Not yet a pivot row.
  bool chosen_[Rows];  ///< A pivot row of this panel.
};

template <class T, int Rows, class Exchange>
__global__ void __launch_bounds__(block_rows / Rows, 1) eliminate(const __grid_constant__ ColumnBlock block) {
#if __CUDA_ARCH__ < 900
  if constexpr (std::is_same_v<Exchange, ClusterExchange<T>>) return;
#endif
  __shared__ BlockShared<T, Exchange> shared;
  extern __shared__ uint4 pivot_rows[];
  Eliminator<T, Rows, Exchange>(block, shared).run(reinterpret_cast<T(*)[panel_width<T>]>(pivot_rows));
}

template <auto Kernel>
struct KernelTag {};

template <class Visitor>
auto visit_kernel(DType dtype, const PanelTeam& team, Visitor visitor) {
  return visit_floating(dtype, [&]<class T>(T) {
    const auto shared_bytes = static_cast<int>(team.widest * panel_width<T> * sizeof(T));
    if (!team.is_cluster) return visitor(KernelTag<eliminate<T, 2, GridExchange<T>>>(), shared_bytes);
    if (team.rows_per_thread == 1)
      return visitor(KernelTag<eliminate<T, 1, ClusterExchange<T>>>(), shared_bytes);
    return visitor(KernelTag<eliminate<T, 2, ClusterExchange<T>>>(), shared_bytes);
  });
}

struct LaunchPlan {
  cudaLaunchAttribute attribute = {};
  cudaLaunchConfig_t config;

  LaunchPlan(const PanelTeam& team, int shared_bytes, cudaStream_t stream)
      : config{dim3(team.blocks),
               dim3(team.threads),
               static_cast<std::size_t>(shared_bytes),
               stream,
               &attribute,
               1} {
    attribute.id = team.is_cluster ? cudaLaunchAttributeClusterDimension : cudaLaunchAttributeCooperative;
    if (team.is_cluster) {
      attribute.val.clusterDim = {static_cast<unsigned>(team.blocks), 1, 1};
    } else {
      attribute.val.cooperative = 1;
    }
  }
};

/// Whether all the team's blocks can run at once, which a partitioned card may not allow.
bool fits_on_card(DType dtype, const PanelTeam& team) {
  return visit_kernel(
      dtype, team, [&]<auto Kernel>(KernelTag<Kernel>, int shared_bytes) {
        allow_shared_bytes<Kernel>(shared_bytes);
        if (!team.is_cluster)
          return context().properties.cooperativeLaunch != 0 && team.blocks <= context().multiprocessors();
        check(cudaFuncSetAttribute(Kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
              "loading a kernel");
        int clusters = 0;
        const LaunchPlan plan(team, shared_bytes, context().stream);
        if (cudaOccupancyMaxActiveClusters(&clusters, Kernel, &plan.config) != cudaSuccess)
          cudaGetLastError();
        return clusters > 0;
      });
}

}  // namespace

std::optional<PanelTeam> choose_panel_team(DType dtype, std::int64_t n) {
  if (n > std::int64_t{block_rows} * context().multiprocessors()) return std::nullopt;
  // Wide blocks suit the large products, and narrow ones shorten the work that must go in order.
  const bool has_room = context().properties.sharedMemPerBlockOptin >= 96 << 10;
  const int widest = std::min(context().knob(n > 4096 ? Knob::wide_panel_columns : Knob::panel_columns),
                              has_room ? 256 : 128);
  if (context().is_hopper() && n <= largest_cluster * block_rows) {
    const int rows = std::max<int>(context().knob(Knob::panel_rows),
                                   std::bit_ceil(static_cast<unsigned>(divide_up(n, largest_cluster))));
    const int rows_per_thread = rows > 128 ? 2 : 1;
    const PanelTeam team = {
        static_cast<int>(divide_up(n, rows)), rows / rows_per_thread, rows_per_thread, true, widest, 0};
    if (fits_on_card(dtype, team)) return team;
  }
  const int rows = n <= 4096 && n <= 256 * context().multiprocessors() ? 256 : block_rows;
  const auto blocks = static_cast<int>(divide_up(n, rows));
  const PanelTeam team = {blocks, rows / 2, 2,
                          false,  widest,   2 * blocks * sizeof(GridExchange<double>::Mailbox)};
  return fits_on_card(dtype, team) ? std::optional(team) : std::nullopt;
}

cudaStream_t urgent_stream() {
  static const cudaStream_t stream = new_stream(true);
  return stream;
}

void eliminate_block(const ColumnBlock& block, const PanelTeam& team, cudaStream_t stream) {
  visit_kernel(
      block.dtype, team, [&]<auto Kernel>(KernelTag<Kernel>, int shared_bytes) {
        const LaunchPlan plan(team, shared_bytes, stream);
        check(cudaLaunchKernelEx(&plan.config, Kernel, block), "elimination");
      });
}

}  // namespace ambidex::cuda
