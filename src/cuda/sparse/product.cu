// y = a x for a matrix in compressed sparse rows. A group of neighbouring lanes shares each sum, so that a
// warp reads a stretch of consecutive entries. A long row would keep one group busy while the card idles, so
// it gets a whole block instead. No sum uses atomics, and so each repeats itself.
#include "backend/sparse_arithmetic.hpp"
#include "cuda/runtime/calls.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

constexpr int product_threads = 256;
constexpr std::int64_t most_product_blocks = 1 << 20;

template <class T, class I>
struct SparseOperands {
  const I* starts;
  const I* columns;
  const T* values;
  const T* x;
  T* y;
  std::int64_t width;

  /// Every `step`-th term of an element of y, from the entry `first` to below `last`.
  __device__ T partial_sum(std::int64_t first, std::int64_t last, int step, std::int64_t column) const {
    T total = {};
    for (std::int64_t k = first; k < last; k += step)
      total = backend::add_product(total, values[k], x[columns[k] * width + column]);
    return total;
  }
};

/// The total over each aligned group of `lanes`, a power of two. The whole warp must call it.
template <class T>
__device__ T group_total(T value, int lanes) {
  for (int bit = lanes / 2; bit > 0; bit /= 2) value = scalar::add(value, from_partner(value, bit));
  return value;
}

/// A group of 2^`lane_bits` lanes for each of the `count` elements of y, apart from those in long rows.
template <class T, class I>
__global__ void __launch_bounds__(product_threads)
    short_rows_kernel(SparseOperands<T, I> operands, std::int64_t count, int lane_bits) {
  const int lanes = 1 << lane_bits;
  const int lane = threadIdx.x & (lanes - 1);
  const std::int64_t groups = product_threads >> lane_bits;
  // The loop's bounds are the same for the whole block, so every lane reaches the shuffles.
  for (std::int64_t base = blockIdx.x * groups; base < count; base += gridDim.x * groups) {
    const std::int64_t element = base + (threadIdx.x >> lane_bits);
    T total = {};
    bool is_mine = false;
    if (element < count) {
      const std::int64_t row = operands.width == 1 ? element : element / operands.width;
      const std::int64_t first = operands.starts[row];
      const std::int64_t last = operands.starts[row + 1];
      is_mine = last - first <= backend::long_row_entries;
      if (is_mine) total = operands.partial_sum(first + lane, last, lanes, element - row * operands.width);
    }
    total = group_total(total, lanes);
    if (is_mine && lane == 0) operands.y[element] = total;
  }
}

/// A block for each of the `count` elements of y that lie in `long_rows`.
template <class T, class I>
__global__ void __launch_bounds__(product_threads)
    long_rows_kernel(SparseOperands<T, I> operands, const I* long_rows, std::int64_t count) {
  constexpr int warps = product_threads / warp_size;
  __shared__ T warp_totals[warps];
  for (std::int64_t element = blockIdx.x; element < count; element += gridDim.x) {
    const std::int64_t row = long_rows[element / operands.width];
    const std::int64_t column = element % operands.width;
    const std::int64_t first = operands.starts[row];
    T total = group_total(
        operands.partial_sum(first + threadIdx.x, operands.starts[row + 1], product_threads, column),
        warp_size);
    if (threadIdx.x % warp_size == 0) warp_totals[threadIdx.x / warp_size] = total;
    __syncthreads();
    if (threadIdx.x == 0) {
      for (int warp = 1; warp < warps; ++warp) total = scalar::add(total, warp_totals[warp]);
      operands.y[row * operands.width + column] = total;
    }
    __syncthreads();
  }
}

/// Two to four entries for each lane of an average row. Where x is wide, neighbouring groups already read
/// neighbouring memory, and need fewer lanes. This rule has not been tuned on a card.
int choose_lane_bits(const backend::SparseProduct& call) {
  int bits = 0;
  while ((call.width << bits) < warp_size && (call.rows << (bits + 2)) <= call.entries) ++bits;
  return bits;
}

template <class T, class I>
void multiply_rows(const backend::SparseProduct& call) {
  const I* starts = static_cast<const I*>(call.pattern);
  const I* columns = starts + call.rows + 1;
  const SparseOperands<T, I> operands = {starts,
                                         columns,
                                         static_cast<const T*>(call.values),
                                         static_cast<const T*>(call.x),
                                         static_cast<T*>(call.y),
                                         call.width};
  const int lane_bits = choose_lane_bits(call);
  const std::int64_t count = call.rows * call.width;
  const std::int64_t blocks = divide_up(count, product_threads >> lane_bits);
  launch(short_rows_kernel<T, I>, {std::min(blocks, most_product_blocks), product_threads}, operands, count,
         lane_bits);
  const std::int64_t long_count = call.long_rows * call.width;
  launch(long_rows_kernel<T, I>, {std::min(long_count, most_product_blocks), product_threads}, operands,
         columns + call.entries, long_count);
}

}  // namespace

void sparse_product(const backend::SparseProduct& call) {
  visit_floating(call.dtype, [&]<class T>(T) {
    if (call.index_type == DType::int32) return multiply_rows<T, std::int32_t>(call);
    multiply_rows<T, std::int64_t>(call);
  });
}

}  // namespace ambidex::cuda
