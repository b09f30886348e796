// A thread keeps its rows of a narrow panel in registers. For each column the warps, then the blocks, find
// the largest candidate. The registers rotate by one place each step, which keeps the loop short enough for
// the instruction cache. After each panel the same threads update the rest of the column block, so the kernel
// never gives up its multiprocessors to the large product that runs beside it.
#pragma once

#include "cuda/linalg/panel.hpp"
#include "cuda/linalg/pivot_exchange.cuh"

namespace ambidex::cuda {

// The workspace starts with what the blocks share of the pivot rows. Any mailboxes follow.
inline constexpr std::size_t shared_tops_bytes = widest_column_block * sizeof(PanelRow<double>);

__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

template <class T, class Exchange>
struct BlockShared {
  typename Exchange::Shared exchange;
  PanelRow<T> own_bid;
  unsigned warp_keys[2][warp_size];
};

/// One thread's part of the work.
template <class T, int Rows, class Exchange>
class Eliminator {
 public:
  static constexpr int width = panel_width<T>;
  /// A column's elements in the pivot rows of a panel.
  using Top = PanelRow<T>;
  static constexpr bool has_tensor_cores =
      std::is_same_v<Exchange, ClusterExchange<T>> && !scalar::is_complex_number<T>;

  __device__ Eliminator(const ColumnBlock& block, BlockShared<T, Exchange>& shared, Top* tops)
      : block_(block),
        shared_(shared),
        tops_(tops),
        exchange_(shared.exchange, static_cast<char*>(block.workspace) + shared_tops_bytes, block.first) {
    for (int i = threadIdx.x; i < 2 * warp_size; i += blockDim.x)
      shared.warp_keys[i / warp_size][i % warp_size] = 0;
    __syncthreads();
#pragma unroll
    for (int r = 0; r < Rows; ++r) open_[r] = row(r) < block.n && (is_lu() || block.used[row(r)] == 0);
  }

  __device__ void run() {
    for (int start = 0; start < block_.width; start += width) {
      const int count = min(width, block_.width - start);
      load_panel(start, count);
#pragma unroll 1
      for (int step = start; step < start + count; ++step) eliminate_column(step);
      finish_panel(start, count);
      if (other_count(start) == 0) break;
      Exchange::synchronize();
      share_tops(start, count);
      if constexpr (has_tensor_cores) {
        update_on_tensor_cores(start, count);
      } else {
        update_others(start);
      }
    }
    Exchange::synchronize();  // A block's shared memory must outlive the messages to it.
  }

 private:
  __device__ bool is_lu() const { return block_.zero_pivot != nullptr; }
  __device__ int row(int r) const {
    return (is_lu() ? block_.first : 0) + (blockIdx.x * Rows + r) * blockDim.x + threadIdx.x;
  }
  __device__ bool is_chosen(int r) const { return chosen_at_[r] >= 0; }
  /// In LU, the rows that earlier panels chose are finished.
  __device__ bool takes_part(int r) const { return is_lu() ? open_[r] || is_chosen(r) : row(r) < block_.n; }
  __device__ bool is_updated(int r) const { return is_lu() ? open_[r] : takes_part(r); }
  __device__ bool keeps_old_values(int r) const { return is_updated(r) && !is_chosen(r); }
  __device__ T* element(int row, int column) const {
    return static_cast<T*>(block_.matrix) + std::int64_t{block_.first + column} * block_.n + row;
  }

  __device__ void load_panel(int start, int count) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      chosen_at_[r] = -1;
      factor_[r] = scalar::cast<T>(1);
      const T* source = element(row(r), start);
      const int present = takes_part(r) ? count : 0;
#pragma unroll
      for (int j = 0; j < width; ++j, source += block_.n) values_[r][j] = j < present ? *source : T{};
    }
  }

  /// Offers the block's best row to all. Returns which of this thread's rows that is, or -1.
  __device__ int bid(int step) {
    unsigned key = 0;
    int best = 0;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const unsigned candidate = open_[r] ? pivot_key(values_[r][0]) : 0;
      best = candidate > key ? r : best;
      key = max(key, candidate);
    }
    const unsigned warp_key = largest_in_warp(key);
    unsigned* const warp_keys = shared_.warp_keys[step & 1];
    if (lane_ == 0) warp_keys[warp_] = warp_key;
    const unsigned leaders = __ballot_sync(whole_warp, key == warp_key);
    __syncthreads();
    const unsigned rival = warp_keys[lane_];
    if (__any_sync(whole_warp, rival > warp_key || (rival == warp_key && lane_ < warp_))) return -1;
    const int offered = (leaders & -leaders) == 1U << lane_ ? best : -1;
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (offered != r) continue;
#pragma unroll
      for (int j = 0; j < width; ++j) shared_.own_bid.values[j] = values_[r][j];
    }
    __syncwarp();
    // The multipliers of LU that have rotated in are final, so nothing may be added to them.
    if (is_lu() && lane_ < width && lane_ + (step & (width - 1)) >= width)
      shared_.own_bid.values[lane_] = T{};
    __syncwarp();
    exchange_.send(shared_.own_bid, warp_key, step);
    return offered;
  }

  /// For a pivot that has no reciprocal. LU goes on past a zero, as in LAPACK.
  __device__ T careful_ratio(T value, const Pivot<T>& pivot, int step) const {
    if (pivot.key > pivot_key(T{})) return scalar::divide(value, pivot.row.values[0]);
    if (blockIdx.x == 0 && threadIdx.x == 0 && *block_.zero_pivot == 0)
      *block_.zero_pivot = block_.first + step + 1;
    return T{};
  }

  /// The pivot row is not divided until the panel ends, so that every row takes the same instructions.
  __device__ void eliminate_column(int step) {
    const int offered = bid(step);
    const Pivot<T> pivot = exchange_.receive(step);
    const PanelRow<T> pivot_row = pivot.row;
    bool is_pivot[Rows];
    bool is_left_alone[Rows];
    T multipliers[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      is_pivot[r] = offered == r && pivot.block == block_number_;
      is_left_alone[r] = is_pivot[r] || (is_lu() && !open_[r]);
      multipliers[r] = is_left_alone[r] ? T{} : values_[r][0];
    }
    const T inverse = scalar::inverse_of(pivot_row.values[0]);
#pragma unroll
    for (int r = 0; r < Rows; ++r) multipliers[r] = scalar::times(multipliers[r], inverse);
    if (__builtin_expect(is_lu() && !scalar::isfinite(inverse), 0)) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const T ratio = careful_ratio(values_[r][0], pivot, step);
        multipliers[r] = is_left_alone[r] ? T{} : ratio;
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const T entering = is_lu()       ? (is_left_alone[r] ? values_[r][0] : multipliers[r])
                         : is_pivot[r] ? scalar::cast<T>(1)
                                       : scalar::negative(multipliers[r]);
#pragma unroll
      for (int j = 1; j < width; ++j)
        values_[r][j - 1] =
            scalar::multiply_add(scalar::negative(multipliers[r]), pivot_row.values[j], values_[r][j]);
      values_[r][width - 1] = entering;
      open_[r] = open_[r] && !is_pivot[r];
      chosen_at_[r] = is_pivot[r] ? step : chosen_at_[r];
      factor_[r] = is_pivot[r] && !is_lu() ? inverse : factor_[r];
    }
  }

  /// After `count` rotations the panel's columns are the last `count` registers, and the others hold zeros.
  __device__ void finish_panel(int start, int count) {
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (is_chosen(r)) block_.pivots[block_.first + chosen_at_[r]] = row(r);
      if (is_chosen(r) && !is_lu()) block_.used[row(r)] = 1;
      T* target = element(row(r), start + count);
      const int present = takes_part(r) ? count : 0;
#pragma unroll
      for (int j = 1; j <= width; ++j) {
        target -= block_.n;
        values_[r][width - j] = scalar::times(values_[r][width - j], factor_[r]);
        if (j <= present) *target = values_[r][width - j];
      }
    }
  }

  /// The columns of the block that a panel changes: all its others, or for LU those to its right.
  __device__ int other_count(int start) const {
    return block_.width - min(width, block_.width - start) - (is_lu() ? start : 0);
  }
  __device__ int column_of(int other, int start) const {
    return is_lu() ? start + width + other : other < start ? other : other + width;
  }

  /// Fills `tops_` for the other columns. Their elements lie far apart, so each block gathers only a share,
  /// with a lane for each pivot row.
  __device__ void share_tops(int start, int count) const {
    const int others = other_count(start);
    const int share = (others + gridDim.x - 1) / gridDim.x;
    const int first = blockIdx.x * share;
    const int own = max(min(share, others - first), 0);
    const int j = threadIdx.x % width;
    const int groups = blockDim.x / width;
    const int pivot_row = j >= width - count ? block_.pivots[block_.first + start + j - (width - count)] : -1;
    // For LU the panel's own columns follow, because its triangle of L is needed.
#pragma unroll 8
    for (int c = threadIdx.x / width; c < own + (is_lu() ? width : 0); c += groups) {
      const int column = c < own ? column_of(first + c, start) : start + c - own;
      tops_[c].values[j] = pivot_row >= 0 ? *element(pivot_row, column) : T{};
    }
    if (is_lu()) substitute(own);
    Top* const all = static_cast<Top*>(block_.workspace);
    for (int c = threadIdx.x / width; c < own; c += groups) {
      const T value = tops_[c].values[j];
      all[first + c].values[j] = is_lu() ? scalar::negative(value) : value;
      if (is_lu()) *element(pivot_row, column_of(first + c, start)) = value;
    }
    Exchange::synchronize();
#pragma unroll 8
    for (int i = threadIdx.x; i < others * Top::pieces; i += blockDim.x)
      *tops_->piece(i) = __ldcg(all->piece(i));
    __syncthreads();
  }

  /// Turns the first `count` tops into those of U. The triangle of L follows them.
  __device__ void substitute(int count) const {
    constexpr int batch = 4;
    const int j = threadIdx.x % width;
    const int groups = blockDim.x / width;
    __syncthreads();
    for (int first = 0; first < count; first += groups * batch) {
      const int own = first + threadIdx.x / width * batch;
      T entries[batch];
#pragma unroll
      for (int c = 0; c < batch; ++c) entries[c] = own + c < count ? tops_[own + c].values[j] : T{};
#pragma unroll 8
      for (int k = 0; k < width - 1; ++k) {
        const T factor = j > k ? scalar::negative(tops_[count + k].values[j]) : T{};
#pragma unroll
        for (int c = 0; c < batch; ++c)
          entries[c] = scalar::multiply_add(factor, from_lane(entries[c], k, width), entries[c]);
      }
#pragma unroll
      for (int c = 0; c < batch; ++c) {
        if (own + c < count) tops_[own + c].values[j] = entries[c];
      }
    }
    __syncthreads();
  }

  /// A batch of columns has enough arithmetic to hide its loads, which are slow beside the large product.
  __device__ void update_others(int start) const {
    constexpr int batch = 64 / sizeof(T);
    const int others = other_count(start);
#pragma unroll 1
    for (int first = 0; first < others; first += batch) {
      T* targets[Rows];
      T old[batch][Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        targets[r] = element(row(r), column_of(first, start));
        const int present = keeps_old_values(r) ? others - first : 0;
#pragma unroll
        for (int c = 0; c < batch; ++c) old[c][r] = c < present ? targets[r][c * block_.n] : T{};
      }
      T sums[batch][Rows] = {};
#pragma unroll
      for (int j = 0; j < width; ++j) {
#pragma unroll
        for (int c = 0; c < batch; ++c) {
#pragma unroll
          for (int r = 0; r < Rows; ++r)
            sums[c][r] = scalar::multiply_add(values_[r][j], tops_[first + c].values[j], sums[c][r]);
        }
      }
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const int present = is_updated(r) ? others - first : 0;
#pragma unroll
        for (int c = 0; c < batch; ++c) {
          if (c < present) targets[r][c * block_.n] = scalar::add(old[c][r], sums[c][r]);
        }
      }
    }
  }

  /// The same in float64, without the reads of shared memory that bound `update_others`. A warp takes its own
  /// rows as tiles of 16, and reads the panel again in the order of `multiply_fragments`, whose g and t these
  /// are.
  __device__ void update_on_tensor_cores(int start, int count) const {
#if __CUDA_ARCH__ >= 900
    constexpr int tiles = 2 * Rows;
    constexpr int batch = 8;
    // The large product that runs beside this kernel drives the columns out of the cache.
    constexpr int prefetch_distance = 3 * batch;
    const int g = lane_ / 4;
    const int t = lane_ % 4;
    const auto row_in = [&](int tile, int half) { return tile / 2 * blockDim.x + tile % 2 * 16 + half * 8; };
    const auto has = [&](const unsigned(&lanes)[Rows], int tile, int half) {
      return (lanes[tile / 2] >> (tile % 2 * 16 + half * 8) & 1) != 0;
    };
    unsigned read[Rows];
    unsigned written[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      read[r] = __ballot_sync(whole_warp, keeps_old_values(r)) >> g;
      written[r] = __ballot_sync(whole_warp, is_updated(r)) >> g;
    }
    const int first_row = row(0) - lane_ + g;
    double panel[tiles][width / 8][2][2];
#pragma unroll
    for (int k = 0; k < width / 4; ++k) {
      const int column = k / 2 * 8 + 2 * t + k % 2 - (width - count);
      const T* source = element(first_row, start + column);
#pragma unroll
      for (int i = 0; i < 2 * tiles; ++i)
        panel[i / 2][k / 2][i % 2][k % 2] =
            column >= 0 && has(written, i / 2, i % 2) ? source[row_in(i / 2, i % 2)] : 0;
    }

    const int others = other_count(start);
    // Calls `visit(place, tile, half, c)` for the lane's elements of a batch of columns, in these rows.
    const auto each_element = [&](int first, const unsigned(&rows)[Rows], auto visit) {
      T* const column = element(first_row, column_of(first, start) + 2 * t);
#pragma unroll
      for (int i = 0; i < 4 * tiles; ++i) {
        const int tile = i / 4, half = i / 2 % 2, c = i % 2;
        if (first + 2 * t + c < others && has(rows, tile, half))
          visit((column + c * block_.n + tile / 2 * blockDim.x)[tile % 2 * 16 + half * 8], tile, half, c);
      }
    };
    T coming[tiles][2][2] = {};
    const auto fetch = [&](T& place, int tile, int half, int c) { coming[tile][half][c] = place; };
    each_element(0, read, fetch);
#pragma unroll 1
    for (int first = 0; first < others; first += batch) {
      double sums[tiles][2][2];
#pragma unroll
      for (int i = 0; i < 4 * tiles; ++i) sums[i / 4][i / 2 % 2][i % 2] = coming[i / 4][i / 2 % 2][i % 2];
      each_element(first + batch, read, fetch);
      const int ahead = first + prefetch_distance + g;
      const int far_row = row(0) - lane_ + row_in(t, 0);
      if (ahead < others && t < tiles && far_row < block_.n)
        prefetch(element(far_row, column_of(ahead, start)));
#pragma unroll
      for (int k = 0; k < width / 8; ++k) {
        const T* top = tops_[first + g].values + 8 * k + 2 * t;
#pragma unroll
        for (int tile = 0; tile < tiles; ++tile)
          multiply_fragments(sums[tile], panel[tile][k], {top[0], top[1]});
      }
      each_element(first, written,
                   [&](T& place, int tile, int half, int c) { place = static_cast<T>(sums[tile][half][c]); });
    }
    __syncwarp();
#endif
  }

  const ColumnBlock& block_;
  BlockShared<T, Exchange>& shared_;
  Top* tops_;
  Exchange exchange_;
  const unsigned lane_ = kept(threadIdx.x % warp_size);
  const unsigned warp_ = kept(threadIdx.x / warp_size);
  const int block_number_ = kept(blockIdx.x);
  T values_[Rows][width];
  T factor_[Rows];
  bool open_[Rows];      ///< Not yet a pivot row.
  int chosen_at_[Rows];  ///< The column of this panel whose pivot row it is, or -1.
};

}  // namespace ambidex::cuda
