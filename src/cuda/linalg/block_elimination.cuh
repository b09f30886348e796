// Elimination of one matrix by one block, with a thread for each row. The matrix lies column by column in a
// workspace that the caches hold. A panel of a few columns is eliminated in registers, and then applied to
// the other columns, whose pivot rows wait in shared memory. Rows never move.
#pragma once

#include "base/scalar/small_factors.hpp"
#include "cuda/linalg/elimination.cuh"

namespace ambidex::cuda {

inline constexpr int most_block_rows = backend::largest_medium_order;
inline constexpr int most_block_warps = most_block_rows / warp_size;

template <class T>
inline constexpr int panel_width = sizeof(T) > 8 ? 8 : 16;

/// The padding puts the lines of neighbouring threads in different banks.
template <class T>
struct alignas(16) PanelLine {
  T entries[panel_width<T> + 16 / sizeof(T)];

  __device__ T& operator[](int i) { return entries[i]; }
  __device__ const T& operator[](int i) const { return entries[i]; }
};

template <class T>
struct BlockMemory {
  PanelLine<T> diagonal[panel_width<T>];  ///< The panel's pivot rows.
  PanelLine<T> candidates[2][most_block_warps];
  unsigned keys[2][most_block_warps];
  std::uint8_t pivots[most_block_rows];  ///< The row of each step.
  std::uint8_t steps[most_block_rows];   ///< The step of each row.
};

template <class T>
class BlockElimination {
 public:
  using Real = scalar::RealOf<T>;
  static constexpr int width = panel_width<T>;

  /// `tile` has a line for each thread, and `work` columns of that many entries.
  __device__ BlockElimination(BlockMemory<T>& memory, PanelLine<T>* tile, T* work, int n)
      : memory_(memory), tile_(tile), work_(work), n_(n) {}

  __device__ T& at(int row, int column) const { return work_[column * static_cast<int>(blockDim.x) + row]; }

  /// Gauss-Jordan. Entry (i, j) of the inverse ends up at (pivots[i], steps[j]).
  __device__ void invert() {
    for (int first = 0; first < n_; first += width) {
      load_panel(first);
      eliminate_panel<true>(first);
      store_panel(first);
      gather<false>(first, 0, n_, [](T(&)[width]) {});
      apply(row_, 0, n_, 0, is_inside_, own_step_ < first || own_step_ >= first + width, first);
      __syncthreads();
    }
  }

  /// LU with partial pivoting. The columns from n to below `end` go through the forward substitution.
  __device__ void factor(int end) {
    for (int first = 0; first < n_; first += width) {
      load_panel(first);
      eliminate_panel<false>(first);
      store_panel(first);
      if (is_pivot_in(first)) share_panel(own_step_ - first, scalar::cast<T>(1));
      negate_panel();
      substitute<true>(first, min(first + width, n_), end, is_inside_ && own_step_ == unchosen);
    }
  }

  /// The same for Cholesky's L, from the lower triangle. Returns whether every pivot was positive.
  __device__ bool factor_definite(int end) {
    bool is_definite = true;
    own_step_ = is_inside_ ? row_ : unchosen;
    memory_.pivots[row_] = static_cast<std::uint8_t>(row_);
    for (int first = 0; first < n_; first += width) {
      load_panel(first);
      is_definite &= eliminate_definite_panel(first);
      store_panel(first);
      if (is_pivot_in(first)) share_panel_with_inverse(row_ - first);
#pragma unroll
      for (int k = 0; k < width; ++k) tile_[row_][k] = scalar::conjugated(panel_[k]);
      __syncthreads();
      update_lower_triangle(first + width);
      take_panel_from_tile(row_);
      const bool is_below = is_inside_ && row_ >= first + width;
      substitute<true>(first, n_, end, is_below);
    }
    return is_definite;
  }

  /// Finishes the solutions in the columns from n to below `end`, with U or with Lᴴ. Unknown i ends up in row
  /// pivots[i].
  template <bool Definite>
  __device__ void substitute_back(int end) {
    for (int first = (n_ - 1) / width * width; first >= 0; first -= width) {
      Definite ? load_adjoint_panel(first) : load_panel(first);
      if (is_pivot_in(first)) share_panel_with_inverse(own_step_ - first);
      negate_panel();
      substitute<false>(first, n_, end, own_step_ < first);
    }
    __syncthreads();
  }

 private:
  static constexpr int unchosen = 2 * most_block_rows;
  static constexpr int columns_in_flight = 8;

  __device__ bool is_pivot_in(int first) const { return own_step_ >= first && own_step_ < first + width; }

  __device__ void load_panel(int first) {
#pragma unroll
    for (int k = 0; k < width; ++k) panel_[k] = is_inside_ && first + k < n_ ? at(row_, first + k) : T{};
  }

  /// A panel of Lᴴ. Each thread's part is one aligned run of the workspace, which it reads 16 bytes at a
  /// time.
  __device__ void load_adjoint_panel(int first) {
    struct alignas(16) Run {
      T entries[width];
    };
    const Run run =
        is_inside_ && row_ < first + width ? reinterpret_cast<const Run&>(at(first, row_)) : Run{};
#pragma unroll
    for (int k = 0; k < width; ++k) panel_[k] = first + k < n_ ? scalar::conjugated(run.entries[k]) : T{};
  }

  __device__ void store_panel(int first) const {
#pragma unroll
    for (int k = 0; k < width; ++k) {
      if (is_inside_ && first + k < n_) at(row_, first + k) = panel_[k];
    }
  }

  __device__ void negate_panel() {
#pragma unroll
    for (T& entry : panel_) entry = scalar::negative(entry);
  }

  __device__ void write_panel(PanelLine<T>& line) const {
#pragma unroll
    for (int k = 0; k < width; ++k) line[k] = panel_[k];
  }

  /// Substitution multiplies by what lies on the diagonal.
  __device__ void share_panel(int step, T factor) const {
    write_panel(memory_.diagonal[step]);
    memory_.diagonal[step][step] = factor;
  }
  __device__ void share_panel_with_inverse(int step) const {
    write_panel(memory_.diagonal[step]);
    memory_.diagonal[step][step] = scalar::inverse_of(memory_.diagonal[step][step]);
  }

  /// Every warp offers its best row whole, so that one barrier serves a step.
  __device__ const PanelLine<T>& choose_pivot(int step, T candidate) {
    const int warp = row_ / warp_size;
    const unsigned key = is_inside_ && own_step_ == unchosen ? pivot_key(candidate) : 0;
    const bool is_best = best_lane(key) == row_ % warp_size;
    unsigned(&keys)[most_block_warps] = memory_.keys[step % 2];
    if (is_best) {
      write_panel(memory_.candidates[step % 2][warp]);
      keys[warp] = key;
    }
    __syncthreads();
    const int lane = row_ % warp_size;
    const int winner = best_lane(lane * warp_size < blockDim.x ? keys[lane] : 0);
    if (is_best && warp == winner) {
      own_step_ = step;
      memory_.pivots[step] = static_cast<std::uint8_t>(row_);
      memory_.steps[row_] = static_cast<std::uint8_t>(step);
    }
    return memory_.candidates[step % 2][winner];
  }

  template <bool Jordan>
  __device__ void eliminate_panel(int first) {
#pragma unroll
    for (int step = 0; step < width; ++step) {
      if (first + step >= n_) break;
      const PanelLine<T>& pivot = choose_pivot(first + step, panel_[step]);
      const T inverse = scalar::inverse_of(pivot[step]);
      const bool is_pivot = own_step_ == first + step;
      if (!Jordan && own_step_ != unchosen) continue;
      const T ratio = scalar::times(panel_[step], inverse);
      const T multiplier = is_pivot ? inverse : scalar::negative(ratio);
#pragma unroll
      for (int k = Jordan ? 0 : step + 1; k < width; ++k)
        panel_[k] = scalar::multiply_add(multiplier, pivot[k], Jordan && is_pivot ? T{} : panel_[k]);
      panel_[step] = Jordan ? multiplier : ratio;
    }
  }

  __device__ bool eliminate_definite_panel(int first) {
    bool is_definite = true;
#pragma unroll
    for (int step = 0; step < width; ++step) {
      if (first + step >= n_) break;
      PanelLine<T>& column = memory_.candidates[step % 2][0];
      if (row_ >= first && row_ < first + width) column[row_ - first] = panel_[step];
      __syncthreads();
      const auto pivot = scalar::cast<Real>(column[step]);
      is_definite &= pivot > 0;
      const Real inverse = rsqrt(pivot);
      const T own = row_ > first + step ? scalar::scaled(panel_[step], inverse) : T{};
      const T multiplier = scalar::scaled(own, -inverse);
      panel_[step] = row_ == first + step ? scalar::cast<T>(pivot) : own;
#pragma unroll
      for (int k = step + 1; k < width; ++k)
        panel_[k] = scalar::multiply_add(multiplier, scalar::conjugated(column[k]), panel_[k]);
    }
    // The roots wait until here, where the lanes can take them together.
    Real own_pivot = 1;
#pragma unroll
    for (int k = 0; k < width; ++k) own_pivot = row_ == first + k ? scalar::cast<Real>(panel_[k]) : own_pivot;
    const T root = scalar::cast<T>(sqrt(own_pivot));
#pragma unroll
    for (int k = 0; k < width; ++k) panel_[k] = row_ == first + k ? root : panel_[k];
    return is_definite;
  }

  __device__ void take_panel_from_tile(int row) {
#pragma unroll
    for (int k = 0; k < width; ++k) panel_[k] = scalar::negative(scalar::conjugated(tile_[row][k]));
  }

  /// The last rows have the most to do, so the warps take the triangle's squares in turn, whoever owns their
  /// rows.
  __device__ void update_lower_triangle(int begin) {
    const int warps = blockDim.x / warp_size;
    int turn = row_ / warp_size;
    for (int top = begin / warp_size * warp_size; top < n_; top += warp_size) {
      const int end = min(top + warp_size, n_);
      for (int left = begin; left < end; left += warp_size) {
        if (turn-- > 0) continue;
        turn = warps - 1;
        const int row = top + row_ % warp_size;
        take_panel_from_tile(row);
        apply(row, left, min(left + warp_size, end), 0, row >= begin && row < n_);
      }
    }
  }

  /// A thread for each column from `begin` on brings its pivot rows to the tile, by way of `change`.
  template <bool Stores, class Change>
  __device__ void gather(int first, int begin, int end, Change change) const {
    __syncthreads();
    if (const int column = begin + row_; column < end) {
      T entries[width];
#pragma unroll
      for (int k = 0; k < width; ++k)
        entries[k] = first + k < n_ ? at(memory_.pivots[first + k], column) : T{};
      change(entries);
#pragma unroll
      for (int k = 0; k < width; ++k) {
        tile_[row_][k] = entries[k];
        if (Stores && first + k < n_) at(memory_.pivots[first + k], column) = entries[k];
      }
    }
    __syncthreads();
  }

  /// Adds the panel times the tile, whose first line is that of column `origin`, to one row. The
  /// panel that starts at `skipped` is left out.
  __device__ void apply(int row, int begin, int end, int origin, bool takes_part, bool keeps_old = true,
                        int skipped = -width) const {
    if (!takes_part) return;
    const auto unless_skipped = [&](int column) { return column == skipped ? column + width : column; };
    T coming[columns_in_flight];
    const auto fetch = [&](int column) {
#pragma unroll
      for (int j = 0; j < columns_in_flight; ++j)
        coming[j] = keeps_old && column + j < end ? at(row, column + j) : T{};
    };
    fetch(unless_skipped(begin));
    for (int column = unless_skipped(begin); column < end;
         column = unless_skipped(column + columns_in_flight)) {
      T sums[columns_in_flight];
#pragma unroll
      for (int j = 0; j < columns_in_flight; ++j) sums[j] = coming[j];
      fetch(unless_skipped(column + columns_in_flight));
#pragma unroll
      for (int j = 0; j < columns_in_flight; ++j) {
        const PanelLine<T>& line = tile_[min(column + j, end - 1) - origin];
#pragma unroll
        for (int k = 0; k < width; ++k) sums[j] = scalar::multiply_add(panel_[k], line[k], sums[j]);
      }
#pragma unroll
      for (int j = 0; j < columns_in_flight; ++j) {
        if (column + j < end) at(row, column + j) = sums[j];
      }
    }
  }

  /// Solves with the panel's triangle in the pivot rows of some columns, and applies the panel to those.
  template <bool Forwards>
  __device__ void substitute(int first, int begin, int end, bool takes_part) const {
    const auto solve = [&](T(&entries)[width]) {
#pragma unroll
      for (int turn = 0; turn < width; ++turn) {
        const int step = Forwards ? turn : width - 1 - turn;
        if (first + step >= n_) continue;
        const PanelLine<T>& line = memory_.diagonal[step];
#pragma unroll
        for (int earlier = 0; earlier < turn; ++earlier) {
          const int k = Forwards ? earlier : width - 1 - earlier;
          entries[step] = scalar::multiply_add(scalar::negative(line[k]), entries[k], entries[step]);
        }
        entries[step] = scalar::times(entries[step], line[step]);
      }
    };
    for (; begin < end; begin += blockDim.x) {
      gather<true>(first, begin, end, solve);
      apply(row_, begin, min(begin + static_cast<int>(blockDim.x), end), begin, takes_part);
    }
  }

  BlockMemory<T>& memory_;
  PanelLine<T>* tile_;
  T* work_;
  int n_;
  int row_ = threadIdx.x;
  bool is_inside_ = row_ < n_;
  int own_step_ = unchosen;
  T panel_[width];
};

}  // namespace ambidex::cuda
