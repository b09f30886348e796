// LAPACK between plain loops that scale and check. The general path does the same in a hundred steps, each of
// which costs more to launch than to run at these orders. Matrices are column-major here.
#include "cpu/linalg/medium_matrices.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/scalar/elimination.hpp"
#include "cpu/fused/tiles.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/lapack_routines.hpp"

namespace ambidex::cpu {
namespace {

// For a vector without pattern, ‖A⁻¹v‖₁ falls short of ‖A⁻¹‖₁ by this margin with a chance of about 1 in the
// margin, and both of two vectors must.
constexpr double probe_margin = 0x1p12;
constexpr int probe_count = 2;

/// NaN if any element is.
template <class T>
T total_size(const T* x, std::int64_t count) {
  constexpr std::int64_t lanes = 8;
  T sums[lanes] = {};
  for (; count >= lanes; count -= lanes, x += lanes) {
    for (std::int64_t i = 0; i < lanes; ++i) sums[i] += std::abs(x[i]);
  }
  for (std::int64_t i = 0; i < count; ++i) sums[i] += std::abs(x[i]);
  return std::accumulate(sums, sums + lanes, T(0));
}

/// Whether a matrix of that norm is far from ill-conditioned. `solve` overwrites `probe_count` columns.
template <class T>
bool is_plainly_well_conditioned(int n, T norm, FunctionRef<void(T*)> solve) {
  std::vector<T> probes(static_cast<std::size_t>(probe_count * n));
  for (int i = 0; i < probe_count * n; ++i) probes[i] = scalar::probe_entry<T>(i);
  solve(probes.data());
  const double limit = 1 / (probe_margin * std::numeric_limits<T>::epsilon() * norm);
  return total_size(probes.data(), n) <= limit && total_size(probes.data() + n, n) <= limit;
}

template <class T>
class MediumSystem {
 public:
  static std::size_t work_bytes(std::int64_t n, std::int64_t columns) {
    return static_cast<std::size_t>(n * (2 * n + 2 * columns + 4)) * sizeof(T);
  }

  /// Forms S = R A C from the row-major A.
  MediumSystem(const T* matrix, int n, T* work)
      : n_(n),
        scaled_(work),
        factors_(scaled_ + n * n),
        rows_(factors_ + n * n),
        columns_(rows_ + n),
        rest_(columns_ + n) {
    pack(scaled_, matrix, {n, n}, {1, n}, sizeof(T));
    std::fill_n(rows_, n, T(0));
    for (const T* column = scaled_; column != factors_; column += n) {
      for (int i = 0; i < n; ++i) rows_[i] = std::max(rows_[i], std::abs(column[i]));
    }
    std::fill_n(columns_, n, T(0));
    for (int i = 0; i < n; ++i) {
      const T scale = rows_[i] = checked_normaliser(rows_[i]);
      for (int j = 0; j < n; ++j) columns_[j] = std::max(columns_[j], std::abs(matrix[i * n + j]) * scale);
    }
    for (int j = 0; j < n; ++j) {
      const T scale = columns_[j] = checked_normaliser(columns_[j]);
      T* column = scaled_ + j * n;
      for (int i = 0; i < n; ++i) column[i] = column[i] * rows_[i] * scale;
      norm_ = scalar::maximum(norm_, total_size(column, n));
    }
  }

  /// Returns whether the row-major `result` is settled.
  bool solve(auto getrf, auto getrs, const T* rhs, T* result, int count) {
    std::vector<std::int32_t> pivots(static_cast<std::size_t>(n_));
    std::copy(scaled_, factors_, factors_);
    if (!moderate_ || !std::isfinite(norm_) ||
        getrf(LAPACK_COL_MAJOR, n_, n_, factors_, n_, pivots.data()) != 0)
      return false;
    const auto substitute = [&](T* sides, int width) {
      getrs(LAPACK_COL_MAJOR, 'N', n_, width, factors_, n_, pivots.data(), sides, n_);
    };
    if (!is_plainly_well_conditioned<T>(n_, norm_, [&](T* probes) { substitute(probes, probe_count); }))
      return false;

    T* const residual = rest_;
    T* const mixed = residual + n_;
    T* const sides = mixed + n_;
    T* const solutions = sides + std::int64_t{n_} * count;
    pack(sides, rhs, {count, n_}, {1, count}, sizeof(T));
    for (T* side = sides; side != solutions; side += n_) {
      if (const T size = total_size(side, n_); size != 0 && !scalar::is_moderate(size)) return false;
      for (int i = 0; i < n_; ++i) side[i] *= rows_[i];
    }
    std::copy(sides, solutions, solutions);
    substitute(solutions, count);

    // One mixture of the columns is probed, in which each counts about alike.
    std::fill(residual, sides, T(0));
    T mixed_size = 0;
    for (std::int64_t k = 0; k < count; ++k) {
      T* const solution = solutions + k * n_;
      const T size = total_size(solution, n_);
      if (size != 0 && !scalar::is_moderate(size)) return false;
      const T weight = scalar::probe_entry<T>(static_cast<int>(k % n_)) * scalar::normaliser(size);
      mixed_size += size * std::abs(weight);
      for (int i = 0; i < n_; ++i) {
        residual[i] += weight * sides[k * n_ + i];
        mixed[i] += weight * solution[i];
        solution[i] *= columns_[i];
      }
    }
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) residual[i] -= scaled_[j * n_ + i] * mixed[j];
    }
    unpack(result, solutions, {count, n_}, {1, count}, sizeof(T));
    return total_size(residual, n_) <=
           scalar::solve_allowance * scalar::unit_roundoff<T>() * norm_ * mixed_size;
  }

 private:
  T checked_normaliser(T size) {
    moderate_ = moderate_ && scalar::is_moderate(size);
    return scalar::normaliser(size);
  }

  int n_;
  T* scaled_;
  T* factors_;
  T* rows_;
  T* columns_;
  T* rest_;
  T norm_ = 0;
  bool moderate_ = true;
};

/// The factor of the row-major `matrix`. Scaling by powers of two would change no bit of it, so only the
/// probes are scaled, as if the diagonal were near 1.
template <class T>
bool factor_medium(auto potrf, auto potrs, const T* matrix, int n, bool upper, T* factor, T* work) {
  if (!std::isfinite(total_size(matrix, n * n))) return false;
  T* const lower = upper ? factor : work;
  pack(lower, matrix, {n, n}, upper ? Strides{n, 1} : Strides{1, n}, sizeof(T));
  std::vector<T> roots(static_cast<std::size_t>(n));
  for (int j = 0; j < n; ++j) {
    if (!scalar::is_moderate(lower[j * n + j])) return false;
    roots[j] = std::sqrt(lower[j * n + j]);
    std::fill_n(lower + j * n, j, T(0));
  }
  if (potrf(LAPACK_COL_MAJOR, 'L', n, lower, n) != 0) return false;
  if (!upper) pack(factor, lower, {n, n}, {1, n}, sizeof(T));
  return is_plainly_well_conditioned<T>(n, static_cast<T>(4 * n), [&](T* probes) {
    const auto rescale = [&] {
      for (int i = 0; i < probe_count * n; ++i) probes[i] *= roots[i < n ? i : i - n];
    };
    rescale();
    potrs(LAPACK_COL_MAJOR, 'L', n, probe_count, lower, n, probes, n);
    rescale();
  });
}

void note_any_unsettled(const std::uint8_t* unsettled, std::int64_t count, std::int32_t* any) {
  *any = std::memchr(unsettled, 1, static_cast<std::size_t>(count)) != nullptr ? 1 : 0;
}

}  // namespace

void solve_medium(const backend::SmallSystems& call) {
  const int n = blas_int(call.matrices.rows);
  const int count = blas_int(call.results.columns);
  const backend::Matrices batch = {nullptr, call.matrices.dtype, call.results.count, n, std::max(n, count)};
  const auto run = [&]<class T>(T, auto getrf, auto getrs) {
    for_each_matrix(batch, MediumSystem<T>::work_bytes(n, count), [&](std::int64_t i, void* work) {
      MediumSystem<T> system(static_cast<const T*>(call.matrices.at(call.matrices.count == 1 ? 0 : i)), n,
                             static_cast<T*>(work));
      const bool settled = system.solve(getrf, getrs, static_cast<const T*>(call.rhs) + i * n * count,
                                        static_cast<T*>(call.results.at(i)), count);
      static_cast<T*>(call.rcond)[i] = std::numeric_limits<T>::epsilon();
      call.unsettled[i] = settled ? 0 : 1;
    });
  };
  batch.dtype == DType::float32 ? run(float{}, LAPACKE_sgetrf_work, LAPACKE_sgetrs_work)
                                : run(double{}, LAPACKE_dgetrf_work, LAPACKE_dgetrs_work);
  note_any_unsettled(call.unsettled, batch.count, call.any_unsettled);
}

void medium_cholesky(const backend::SmallMatrices& batch, bool upper, void* factors) {
  const int n = blas_int(batch.matrices.rows);
  const auto run = [&]<class T>(T, auto potrf, auto potrs) {
    for_each_matrix(batch.matrices, sizeof(T) * static_cast<std::size_t>(n * n),
                    [&](std::int64_t i, void* work) {
                      const bool settled =
                          factor_medium(potrf, potrs, static_cast<const T*>(batch.matrices.at(i)), n, upper,
                                        static_cast<T*>(factors) + i * n * n, static_cast<T*>(work));
                      batch.unsettled[i] = settled ? 0 : 1;
                    });
  };
  batch.matrices.dtype == DType::float32 ? run(float{}, LAPACKE_spotrf_work, LAPACKE_spotrs_work)
                                         : run(double{}, LAPACKE_dpotrf_work, LAPACKE_dpotrs_work);
  note_any_unsettled(batch.unsettled, batch.matrices.count, batch.any_unsettled);
}

}  // namespace ambidex::cpu
