// A block takes one matrix after another, and scales, eliminates and checks each, as small_matrices.cu does
// within a warp. S = R A C is the scaled matrix. In each pass a thread has either a row or a column.
#include "cuda/linalg/block_elimination.cuh"
#include "cuda/linalg/medium_matrices.hpp"

namespace ambidex::cuda {
namespace {

using scalar::RealOf;

enum class Goal { inverse, solution, cholesky };

template <class T>
struct MediumBatch {
  const T* matrices;
  const T* rhs;
  T* results;
  RealOf<T>* rcond;
  std::uint8_t* unsettled;
  std::int32_t* any_unsettled;
  std::int64_t count;
  int n;
  int columns;
  bool upper;
  T* work = nullptr;
  std::int64_t work_size = 0;  ///< For each block.
};

template <class T>
struct CheckMemory {
  RealOf<T> row_scales[most_block_rows];
  RealOf<T> column_scales[most_block_rows];
  T vector[most_block_rows];
  RealOf<T> partials[most_block_warps];
};

template <class T>
class MediumMatrix {
  using Real = RealOf<T>;
  static constexpr int probes = scalar::condition_probes<Real>;

 public:
  __device__ MediumMatrix(const MediumBatch<T>& batch, std::int64_t index, BlockMemory<T>& memory,
                          CheckMemory<T>& checks, PanelLine<T>* tile)
      : batch_(batch),
        index_(index),
        memory_(memory),
        checks_(checks),
        tile_(tile),
        work_(memory, tile, batch.work + blockIdx.x * batch.work_size, batch.n) {}

  __device__ void invert() {
    load_scaled();
    work_.invert();
    // This thread now has a column of Y = S⁻¹.
    Real inverse_norm = 0;
    T probe_of_inverse = {};
    const T own_entry = scalar::cast<T>(is_inside_ ? scalar::probe_entry<Real>(own_) : 0);
    T right_residual = scalar::negative(own_entry);
    for_each_entry([&](int row) { return work_.at(row, memory_.steps[own_]); },
                   [&](int row, T value) {
                     const int i = memory_.steps[row];
                     inverse_norm += scalar::modulus(value);
                     probe_of_inverse =
                         scalar::add(probe_of_inverse, scalar::scaled(value, scalar::probe_entry<Real>(i)));
                     right_residual = scalar::multiply_add(checks_.vector[i], value, right_residual);
                     result(i, own_, n_) = scalar::scaled(value, checks_.column_scales[i] * row_scale_);
                   });
    is_sound_ &= scalar::isfinite(inverse_norm);
    const Real norms = norm_ * largest(inverse_norm);
    checks_.vector[own_] = scalar::scaled(probe_of_inverse, row_scale_);
    __syncthreads();
    T left_product = {};
    for_each_entry(
        [&](int i) { return given(i, own_); },
        [&](int i, T value) { left_product = scalar::multiply_add(checks_.vector[i], value, left_product); });
    const T left_residual = scalar::subtract(scalar::scaled(left_product, column_scale_), own_entry);
    const Real unit = n_ * scalar::unit_roundoff<Real>() * norms;
    is_sound_ &= total(scalar::modulus(left_residual)) <= scalar::left_allowance * unit;
    is_sound_ &= total(scalar::modulus(right_residual)) <= scalar::right_allowance * unit;
    is_sound_ &= 1 / norms >= epsilon();
    report(1 / norms);
  }

  __device__ void solve() {
    const int columns = batch_.columns;
    const T* const side = batch_.rhs + (index_ * n_ + own_) * columns;
    load_scaled();
    for_each_below(
        is_inside_ ? columns : 0, [&](int k) { return side[k]; },
        [&](int k, T entry) {
          const T value = scalar::scaled(entry, row_scale_);
          is_sound_ &= scalar::pivot_size(value) != 0 || scalar::pivot_size(entry) == 0;
          work_.at(own_, n_ + probes + k) = value;
        });
    load_probes();
    const int end = n_ + probes + columns;
    work_.factor(end);
    work_.template substitute_back<false>(end);
    Real* const weights = reinterpret_cast<Real*>(&work_.at(0, end));
    judge_columns(columns, weights);

    // One mixture of the columns is probed, in which each counts about alike.
    T mixed = {};
    T residual = {};
    Real size = 0;
    for (int k = 0; is_inside_ && k < columns; ++k) {
      const T value = work_.at(memory_.pivots[own_], n_ + probes + k);
      mixed = scalar::add(mixed, scalar::scaled(value, weights[k]));
      size += scalar::modulus(value) * fabs(weights[k]);
      residual = scalar::subtract(residual, scalar::scaled(scalar::scaled(side[k], row_scale_), weights[k]));
    }
    checks_.vector[own_] = scalar::scaled(mixed, column_scale_);
    size = total(size);
    for_each_in_given_row([&](int j, T value) {
      residual = scalar::multiply_add(scalar::scaled(value, row_scale_), checks_.vector[j], residual);
    });
    const Real allowance = fmax(Real(scalar::solve_allowance), 2 * sqrt(Real(n_)));
    is_sound_ &= total(scalar::modulus(residual)) <= allowance * scalar::unit_roundoff<Real>() * norm_ * size;
    report(epsilon());
  }

  /// The upper triangle of A is the lower one of Aᵀ, whose factor is the transpose of the one that is wanted.
  __device__ void factor_definite() {
    const bool upper = batch_.upper;
    const Real diagonal = is_inside_ ? scalar::cast<Real>(given(own_, own_)) : 1;
    is_sound_ &= scalar::is_moderate(diagonal);
    const Real scale = checks_.row_scales[own_] = scalar::normaliser(sqrt(diagonal));
    checks_.column_scales[own_] = 1 / scale;
    __syncthreads();
    Real row_size = 0;
    const auto keep = [&](int j, T value) {
      is_sound_ &= scalar::isfinite(value);
      value = j <= own_ ? scalar::scaled(value, scale * checks_.row_scales[j]) : T{};
      row_size += scalar::modulus(value);
      if (j <= (own_ | (warp_size - 1))) work_.at(own_, j) = value;
    };
    if (upper) {
      for_each_entry([&](int j) { return given(j, own_); }, keep);
    } else {
      for_each_in_given_row(keep);
    }
    const auto lower_by_columns = [&](int j, int i) { return j <= i ? work_.at(i, j) : T{}; };
    norm_ = 4 * n_;
    if constexpr (sizeof(Real) == 4) {  // That bound would leave most matrices in doubt.
      __syncthreads();
      for_each_in_line(lower_by_columns,
                       [&](int i, T value) { row_size += i != own_ ? scalar::modulus(value) : 0; });
      norm_ = largest(row_size);
    }
    load_probes();
    is_sound_ &= work_.factor_definite(n_ + probes);
    work_.template substitute_back<true>(n_ + probes);
    judge_columns(0, nullptr);
    const auto deliver = [&](int k, T value) {
      result(k, own_, n_) = scalar::scaled(value, checks_.column_scales[upper ? own_ : k]);
    };
    if (upper) {
      for_each_entry([&](int j) { return lower_by_columns(j, own_); }, deliver);
    } else {
      for_each_in_line(lower_by_columns, deliver);
    }
    report(0);
  }

 private:
  __device__ static Real epsilon() { return 2 * scalar::unit_roundoff<Real>(); }
  __device__ T given(int i, int j) const { return batch_.matrices[(index_ * n_ + i) * n_ + j]; }
  __device__ T& result(int i, int j, int columns) const {
    return batch_.results[(index_ * n_ + i) * columns + j];
  }

  /// Calls `use(i, load(i))` for each i below `count`, with several loads in flight.
  template <class Load, class Use>
  __device__ static void for_each_below(int count, Load load, Use use) {
    constexpr int in_flight = 128 / sizeof(T) < 16 ? 128 / sizeof(T) : 16;
    for (int first = 0; first < count; first += in_flight) {
      T values[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) values[k] = load(min(first + k, count - 1));
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        if (first + k < count) use(first + k, values[k]);
      }
    }
  }
  /// The same along this thread's row or column, where neighbouring threads read neighbours in memory.
  template <class Load, class Use>
  __device__ void for_each_entry(Load load, Use use) const {
    for_each_below(is_inside_ ? n_ : 0, load, use);
  }

  /// Calls `use(j, load(own, j))` along this thread's line, where neighbours in j are neighbours in memory.
  /// Threads that each read their own line would touch 32 cache lines at a time. So the warp reads its lines
  /// together, and deals them out through its part of the tile.
  template <class Load, class Use>
  __device__ void for_each_in_line(Load load, Use use) const {
    constexpr int width = panel_width<T>;
    constexpr int lines_at_once = warp_size / width;
    const int top = own_ / warp_size * warp_size + own_ % warp_size / width;
    const int place = own_ % width;
    for (int first = 0; first < n_; first += width) {
      T values[width];
#pragma unroll
      for (int k = 0; k < width; ++k)
        values[k] = load(min(top + k * lines_at_once, n_ - 1), min(first + place, n_ - 1));
      __syncwarp();
#pragma unroll
      for (int k = 0; k < width; ++k) tile_[top + k * lines_at_once][place] = values[k];
      __syncwarp();
#pragma unroll
      for (int k = 0; k < width; ++k) values[k] = tile_[own_][k];
#pragma unroll
      for (int k = 0; k < width; ++k) {
        if (is_inside_ && first + k < n_) use(first + k, values[k]);
      }
    }
  }
  template <class Use>
  __device__ void for_each_in_given_row(Use use) const {
    for_each_in_line([&](int i, int j) { return given(i, j); }, use);
  }

  /// It is a barrier too.
  template <class Combine>
  __device__ Real across_block(Real value, Combine combine) const {
    for (int bit = 1; bit < warp_size; bit *= 2) value = combine(value, from_partner(value, bit));
    __syncthreads();
    checks_.partials[own_ / warp_size] = value;
    __syncthreads();
    value = checks_.partials[0];
    for (int warp = 1; warp * warp_size < blockDim.x; ++warp) value = combine(value, checks_.partials[warp]);
    return value;
  }
  __device__ Real total(Real value) const {
    return across_block(value, [](Real a, Real b) { return a + b; });
  }
  __device__ Real largest(Real value) const {
    return across_block(value, [](Real a, Real b) { return fmax(a, b); });
  }

  /// Leaves S in the workspace, and vᵀ S in the vector.
  __device__ void load_scaled() {
    Real row_size = 0;
    for_each_in_given_row([&](int, T value) { row_size = fmax(row_size, scalar::scaling_size(value)); });
    row_scale_ = checks_.row_scales[own_] = scalar::normaliser(row_size);
    __syncthreads();
    Real column_size = 0;
    T probe = {};
    for_each_entry([&](int i) { return given(i, own_); },
                   [&](int i, T value) {
                     value = scalar::scaled(value, checks_.row_scales[i]);
                     column_size = fmax(column_size, scalar::scaling_size(value));
                     norm_ += scalar::modulus(value);
                     probe = scalar::add(probe, scalar::scaled(value, scalar::probe_entry<Real>(i)));
                   });
    is_sound_ = !is_inside_ || (scalar::is_moderate(row_size) && scalar::is_moderate(column_size) &&
                                scalar::isfinite(norm_));
    column_scale_ = checks_.column_scales[own_] = scalar::normaliser(column_size);
    checks_.vector[own_] = scalar::scaled(probe, column_scale_);
    norm_ = largest(norm_ * column_scale_);
    for_each_in_given_row([&](int j, T value) {
      work_.at(own_, j) = scalar::scaled(value, row_scale_ * checks_.column_scales[j]);
    });
  }

  __device__ void load_probes() const {
    for (int k = 0; k < probes; ++k)
      work_.at(own_, n_ + k) = scalar::cast<T>(scalar::probe_entry<Real>(k * n_ + own_));
  }

  /// A thread for each probe and each solution finds its size, and delivers a solution.
  __device__ void judge_columns(int solutions, Real* weights) {
    const Real limit = 1 / (scalar::condition_margin<Real> * epsilon() * norm_);
    for (int k = own_; k < probes + solutions; k += blockDim.x) {
      Real size = 0;
      for_each_below(
          n_, [&](int i) { return work_.at(memory_.pivots[i], n_ + k); },
          [&](int i, T value) {
            size += scalar::modulus(value);
            if (k >= probes)
              result(i, k - probes, solutions) = scalar::scaled(value, checks_.column_scales[i]);
          });
      is_sound_ &= k < probes ? size <= limit : size == 0 || scalar::is_moderate(size);
      if (k >= probes) weights[k - probes] = scalar::probe_entry<Real>(k) * scalar::normaliser(size);
    }
    __syncthreads();
  }

  __device__ void report(Real rcond) const {
    const bool is_settled = __syncthreads_and(is_sound_) != 0;
    if (own_ != 0) return;
    if (batch_.rcond != nullptr) batch_.rcond[index_] = rcond;
    batch_.unsettled[index_] = is_settled ? 0 : 1;
    if (!is_settled) *batch_.any_unsettled = 1;
  }

  const MediumBatch<T>& batch_;
  std::int64_t index_;
  BlockMemory<T>& memory_;
  CheckMemory<T>& checks_;
  PanelLine<T>* tile_;
  BlockElimination<T> work_;
  int n_ = batch_.n;
  int own_ = threadIdx.x;
  bool is_inside_ = own_ < n_;
  bool is_sound_ = true;  ///< As far as this thread knows.
  Real row_scale_ = 1;
  Real column_scale_ = 1;
  Real norm_ = 0;
};

// Blocks wait at barriers for much of their time, so as many are resident as their registers allow.
template <class T, Goal Wanted>
__global__ void __launch_bounds__(most_block_rows, sizeof(T) == 4 ? 4 : 2)
    eliminate_each(const __grid_constant__ MediumBatch<T> batch) {
  extern __shared__ __align__(16) char tile_bytes[];
  __shared__ BlockMemory<T> memory;
  __shared__ CheckMemory<T> checks;
  for (std::int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    MediumMatrix<T> matrix(batch, index, memory, checks, reinterpret_cast<PanelLine<T>*>(tile_bytes));
    if constexpr (Wanted == Goal::inverse) matrix.invert();
    if constexpr (Wanted == Goal::solution) matrix.solve();
    if constexpr (Wanted == Goal::cholesky) matrix.factor_definite();
  }
}

template <class T, Goal Wanted>
bool run_batch(MediumBatch<T> batch) {
  // One block is slower than the whole card, on which the general path takes the matrices in turn.
  constexpr int rows_for_each_matrix = 128;
  if (batch.n > rows_for_each_matrix * batch.count) return false;
  const auto threads = static_cast<int>(round_up(batch.n, warp_size));
  const std::size_t tile_bytes = threads * sizeof(PanelLine<T>);
  allow_shared_bytes<eliminate_each<T, Wanted>>(most_block_rows * sizeof(PanelLine<T>));
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, eliminate_each<T, Wanted>, threads,
                                                      tile_bytes),
        "loading a kernel");
  const std::int64_t blocks =
      divide_up(batch.count, divide_up(batch.count, resident * context().multiprocessors()));
  // The matrix, the probes, the right-hand sides and their weights.
  batch.work_size = threads * (batch.n + scalar::condition_probes<RealOf<T>> + batch.columns) +
                    round_up(batch.columns, threads);
  const Scratch work(blocks * batch.work_size, sizeof(T));
  batch.work = work.data<T>();
  check(cudaMemsetAsync(batch.any_unsettled, 0, sizeof *batch.any_unsettled, context().stream),
        "clearing memory");
  launch(eliminate_each<T, Wanted>, {blocks, threads, tile_bytes}, batch);
  return true;
}

}  // namespace

bool solve_medium(const backend::SmallSystems& call) {
  const std::int64_t n = call.matrices.rows;
  // Many right-hand sides for one matrix are better solved by large products.
  if (call.matrices.count != call.results.count || call.results.columns > 2 * n) return false;
  return visit_floating(call.matrices.dtype, [&]<class T>(T) {
    const MediumBatch<T> batch = {static_cast<const T*>(call.matrices.data),
                                  static_cast<const T*>(call.rhs),
                                  static_cast<T*>(call.results.data),
                                  static_cast<RealOf<T>*>(call.rcond),
                                  call.unsettled,
                                  call.any_unsettled,
                                  call.results.count,
                                  static_cast<int>(n),
                                  call.rhs != nullptr ? static_cast<int>(call.results.columns) : 0,
                                  false};
    return call.rhs == nullptr ? run_batch<T, Goal::inverse>(batch)
                               : !call.exact_rcond && run_batch<T, Goal::solution>(batch);
  });
}

bool medium_cholesky(const backend::SmallMatrices& batch, bool upper, void* factors) {
  return visit_floating(batch.matrices.dtype, [&]<class T>(T) {
    return run_batch<T, Goal::cholesky>({static_cast<const T*>(batch.matrices.data), nullptr,
                                         static_cast<T*>(factors), nullptr, batch.unsettled,
                                         batch.any_unsettled, batch.matrices.count,
                                         static_cast<int>(batch.matrices.rows), 0, upper});
  });
}

}  // namespace ambidex::cuda
