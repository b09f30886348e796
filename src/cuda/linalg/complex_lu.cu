// A block takes each column-major matrix, with its threads down the rows. It factors a narrow panel, and then
// updates the rest in one pass, in which a thread keeps its row of the panel in registers.
#include "base/scalar/elimination.hpp"
#include "cuda/linalg/complex_lu.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

constexpr int complex_panel_width = 8;
constexpr int most_complex_lu_threads = 256;

template <class T>
struct BlockFactoring {
  T* matrix;
  int n;
  const int thread = threadIdx.x;
  const int threads = blockDim.x;

  __device__ T& at(int row, int column) const { return matrix[column * n + row]; }

  /// The first of the largest. Every warp finds it for itself.
  __device__ int find_pivot(int k) const {
    scalar::RealOf<T> largest = -1;
    int best = k;
    const auto consider = [&](scalar::RealOf<T> size, int row) {
      if (!(size > largest || (size == largest && row < best))) return;
      largest = size;
      best = row;
    };
    for (int row = k + thread % warp_size; row < n; row += warp_size)
      consider(scalar::pivot_size(at(row, k)), row);
    for (int bit = 1; bit < warp_size; bit *= 2)
      consider(from_partner(largest, bit), from_partner(best, bit));
    return best;
  }

  __device__ void exchange_rows(int first, int second) const {
    for (int column = thread; column < n && first != second; column += threads) {
      const T moved = at(first, column);
      at(first, column) = at(second, column);
      at(second, column) = moved;
    }
  }

  __device__ void eliminate_in_panel(int k, T pivot, int end) const {
    for (int row = k + 1 + thread; row < n; row += threads) {
      const T multiplier = at(row, k) = scalar::divide(at(row, k), pivot);
      for (int j = k + 1; j < end; ++j)
        at(row, j) = scalar::multiply_add(scalar::negative(multiplier), at(k, j), at(row, j));
    }
  }

  __device__ void solve_beside_panel(int first) const {
    for (int column = first + complex_panel_width + thread; column < n; column += threads) {
      T solved[complex_panel_width];
#pragma unroll
      for (int i = 0; i < complex_panel_width; ++i) solved[i] = at(first + i, column);
#pragma unroll
      for (int i = 1; i < complex_panel_width; ++i) {
#pragma unroll
        for (int k = 0; k < i; ++k)
          solved[i] = scalar::multiply_add(scalar::negative(at(first + i, first + k)), solved[k], solved[i]);
        at(first + i, column) = solved[i];
      }
    }
  }

  /// Several columns are read before any is written, so that their loads overlap.
  __device__ void update_rest(int first) const {
    constexpr int run = 4;
    const int next = first + complex_panel_width;
    for (int row = next + thread; row < n; row += threads) {
      T multipliers[complex_panel_width];
#pragma unroll
      for (int k = 0; k < complex_panel_width; ++k) multipliers[k] = scalar::negative(at(row, first + k));
      for (int left = next; left < n; left += run) {
        T entries[run];
#pragma unroll
        for (int j = 0; j < run; ++j) {
          const int column = min(left + j, n - 1);
          entries[j] = at(row, column);
#pragma unroll
          for (int k = 0; k < complex_panel_width; ++k)
            entries[j] = scalar::multiply_add(multipliers[k], at(first + k, column), entries[j]);
        }
#pragma unroll
        for (int j = 0; j < run; ++j) {
          if (left + j < n) at(row, left + j) = entries[j];
        }
      }
    }
  }
};

template <class T>
__global__ void __launch_bounds__(most_complex_lu_threads)
    factor_by_blocks(T* matrices, std::int64_t count, int n, std::int32_t* pivots,
                     std::int32_t* zero_pivots) {
  for (std::int64_t index = blockIdx.x; index < count; index += gridDim.x) {
    const BlockFactoring<T> own = {matrices + index * n * n, n};
    int zero_pivot = 0;
    for (int first = 0; first < n; first += complex_panel_width) {
      const int end = min(first + complex_panel_width, n);
      for (int k = first; k < end; ++k) {
        const int chosen = own.find_pivot(k);
        const T pivot = own.at(chosen, k);
        if (own.thread == 0) pivots[index * n + k] = chosen + 1;
        __syncthreads();
        own.exchange_rows(k, chosen);
        __syncthreads();
        if (scalar::pivot_size(pivot) != 0) {
          own.eliminate_in_panel(k, pivot, end);
        } else if (zero_pivot == 0) {
          zero_pivot = k + 1;
        }
        __syncthreads();
      }
      own.solve_beside_panel(first);
      __syncthreads();
      own.update_rest(first);
      __syncthreads();
    }
    if (own.thread == 0) zero_pivots[index] = zero_pivot;
  }
}

template <class T>
void launch_complex_lu(const backend::LuFactors& lu, std::int32_t* zero_pivots) {
  const backend::Matrices& a = lu.factors;
  const auto n = static_cast<int>(a.rows);
  const int threads = std::min<int>(round_up(n, warp_size), most_complex_lu_threads);
  launch(factor_by_blocks<T>, {std::min<std::int64_t>(a.count, 1 << 20), threads}, static_cast<T*>(a.data),
         a.count, n, lu.pivots, zero_pivots);
}

}  // namespace

void factor_complex_batch(const backend::LuFactors& lu, std::int32_t* zero_pivots) {
  (lu.factors.dtype == DType::complex64 ? launch_complex_lu<scalar::Complex<float>>
                                        : launch_complex_lu<scalar::Complex<double>>)(lu, zero_pivots);
}

}  // namespace ambidex::cuda
