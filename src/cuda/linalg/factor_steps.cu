#include "base/scalar/small_factors.hpp"
#include "cuda/linalg/factor_steps.hpp"
#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {
namespace {

/// Reflector i is I − w v vᴴ, where v is 1 in row i and column i of the factors below that.
template <class T>
void reflect_columns_of(const backend::Reflectors& qr, Reflection reflection,
                        const backend::Matrices& columns) {
  const auto* factors = static_cast<const T*>(qr.factors.data);
  const auto* weights = static_cast<const T*>(qr.weights);
  auto* first_column = static_cast<T*>(columns.data);
  const auto rows = static_cast<int>(columns.rows);
  const auto reflectors = static_cast<int>(std::min(qr.factors.rows, qr.factors.columns));
  const std::int64_t width = columns.columns;
  const std::int64_t elements = qr.factors.rows * qr.factors.columns;
  for_each_index(columns.count * width, [=] __device__(std::int64_t index) {
    const std::int64_t matrix = index / width;
    T* column = first_column + index * rows;
    if (reflection == Reflection::of_identity) {
      for (int row = 0; row < rows; ++row) column[row] = scalar::cast<T>(row == index % width ? 1 : 0);
    }
    const bool adjoint = reflection == Reflection::adjoint;
    for (int step = 0; step < reflectors; ++step) {
      const int i = adjoint ? step : reflectors - 1 - step;
      const T* v = factors + matrix * elements + i * rows;
      const T weight = weights[matrix * reflectors + i];
      T along = column[i];
      for (int row = i + 1; row < rows; ++row)
        along = scalar::multiply_add(scalar::conjugated(v[row]), column[row], along);
      along = scalar::negative(scalar::times(adjoint ? scalar::conjugated(weight) : weight, along));
      column[i] = scalar::add(column[i], along);
      for (int row = i + 1; row < rows; ++row) column[row] = scalar::multiply_add(along, v[row], column[row]);
    }
  });
}

template <class T, class Combine>
__device__ T across_warp(T value, Combine combine) {
#pragma unroll
  for (int bit = 1; bit < warp_size; bit *= 2) value = combine(value, from_partner(value, bit));
  return value;
}

/// Turns `column`, of `length` elements, into its entry of R and its reflector, and returns the weight. It is
/// divided by its largest element first, because the remainders of a deficient matrix are too small to
/// square. As in LAPACK, a column that is already a real entry above zeros is not reflected.
template <class T>
__device__ T make_reflector(T* column, int length, int lane) {
  using Real = scalar::RealOf<T>;
  Real below = 0;
  for (int row = 1 + lane; row < length; row += warp_size)
    below = fmax(below, scalar::scaling_size(column[row]));
  below = across_warp(below, [](Real a, Real b) { return fmax(a, b); });
  if (below == 0 && scalar::equal(column[0], scalar::conjugated(column[0]))) return T{};
  const Real size = fmax(below, scalar::scaling_size(column[0]));
  const auto shrunk = [&](int row) {
    if constexpr (scalar::is_complex_number<T>) {
      return T{column[row].re / size, column[row].im / size};
    } else {
      return column[row] / size;
    }
  };
  Real squares = 0;
  for (int row = lane; row < length; row += warp_size)
    squares += scalar::modulus(shrunk(row)) * scalar::modulus(shrunk(row));
  const T head = shrunk(0);
  const Real norm = sqrt(across_warp(squares, [](Real a, Real b) { return a + b; }));
  const Real diagonal = -copysign(norm, *reinterpret_cast<const Real*>(&head));
  const T gap = scalar::subtract(head, scalar::cast<T>(diagonal));
  __syncwarp();
  for (int row = lane; row < length; row += warp_size)
    column[row] = row == 0 ? scalar::cast<T>(diagonal * size) : scalar::divide(shrunk(row), gap);
  __syncwarp();
  return scalar::scaled(gap, -1 / diagonal);
}

/// A warp takes each matrix, with its lanes down the rows.
template <class T>
__global__ void __launch_bounds__(256)
    factor_by_warps(T* matrices, T* weights, std::int64_t count, int rows, int columns) {
  const std::int64_t matrix = (std::int64_t{blockIdx.x} * 256 + threadIdx.x) / warp_size;
  if (matrix >= count) return;
  const int lane = threadIdx.x % warp_size;
  for (int k = 0; k < min(rows, columns); ++k) {
    T* const v = matrices + (matrix * columns + k) * rows + k;
    const T weight = make_reflector(v, rows - k, lane);
    if (lane == 0) weights[matrix * min(rows, columns) + k] = weight;
    const auto entry = [&](int row) { return row == 0 ? scalar::cast<T>(1) : v[row]; };
    for (std::int64_t j = 1; j < columns - k; ++j) {
      T* const column = v + j * rows;
      T along = {};
      for (int row = lane; row < rows - k; row += warp_size)
        along = scalar::multiply_add(scalar::conjugated(entry(row)), column[row], along);
      along = across_warp(along, [](T a, T b) { return scalar::add(a, b); });
      along = scalar::negative(scalar::times(scalar::conjugated(weight), along));
      for (int row = lane; row < rows - k; row += warp_size)
        column[row] = scalar::multiply_add(along, entry(row), column[row]);
    }
    __syncwarp();
  }
}

template <class T>
void take_adjoints_of(T* matrices, std::int64_t count, std::int64_t n) {
  for_each_index(count * n * n, [=] __device__(std::int64_t index) {
    const std::int64_t row = index % n;
    const std::int64_t column = index / n % n;
    if (row < column) return;
    const std::int64_t mirror = index + (row - column) * (n - 1);
    const T below = matrices[index];
    const T above = matrices[mirror];
    matrices[index] = scalar::conjugated(above);
    matrices[mirror] = scalar::conjugated(below);
  });
}

/// Each place follows its row back through the interchanges, so that none waits for another. Those after its
/// own step cannot reach it. Its `Lanes` threads, one or a warp, look at that many steps at once.
template <int Lanes>
void trace_rows_by(const backend::LuFactors& lu, std::int64_t* rows) {
  const std::int32_t* all_pivots = lu.pivots;
  const auto n = static_cast<int>(lu.factors.rows);
  const auto steps = static_cast<int>(lu.factors.columns < n ? lu.factors.columns : n);
  for_each_index(lu.factors.count * n * Lanes, [=] __device__(std::int64_t thread) {
    const std::int64_t index = thread / Lanes;
    const auto lane = static_cast<int>(thread % Lanes);
    const auto place = static_cast<int>(index % n);
    const std::int32_t* pivots = all_pivots + (index - place);
    int row = place < steps ? pivots[place] - 1 : place;
    for (int latest = (place < steps ? place : steps) - 1; latest >= 0;) {
      const bool moved = lane <= latest && pivots[latest - lane] - 1 == row;
      const unsigned movers = Lanes == 1 ? moved : __ballot_sync(whole_warp, moved);
      latest -= movers != 0 ? __ffs(movers) : Lanes;
      if (movers != 0) row = latest + 1;
    }
    // Factors that overflowed may have any pivots.
    if (lane == 0) rows[index] = row < 0 || row >= n ? place : row;
  });
}

}  // namespace

void trace_rows(const backend::LuFactors& lu, std::int64_t* rows) {
  constexpr std::int64_t longest_lone_trace = 256;
  (lu.factors.rows <= longest_lone_trace ? trace_rows_by<1> : trace_rows_by<warp_size>)(lu, rows);
}

void factor_small_qr(const backend::Reflectors& qr) {
  const backend::Matrices& a = qr.factors;
  visit_floating(a.dtype, [&]<class T>(T) {
    launch(factor_by_warps<T>, {divide_up(a.count * warp_size, 256), 256}, static_cast<T*>(a.data),
           static_cast<T*>(qr.weights), a.count, static_cast<int>(a.rows), static_cast<int>(a.columns));
  });
}

void reflect_columns(const backend::Reflectors& qr, Reflection reflection, const backend::Matrices& columns) {
  visit_floating(columns.dtype, [&]<class T>(T) { reflect_columns_of<T>(qr, reflection, columns); });
}

void take_adjoints(const backend::Matrices& matrices) {
  visit_floating(matrices.dtype, [&]<class T>(T) {
    take_adjoints_of(static_cast<T*>(matrices.data), matrices.count, matrices.rows);
  });
}

}  // namespace ambidex::cuda
