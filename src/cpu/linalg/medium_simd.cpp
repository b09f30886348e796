// LAPACK between plain loops that scale and check. The general path does the same in a hundred steps, each of
// which costs more to launch than to run at these orders. Matrices are column-major here.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/linalg/medium_simd.cpp"
#include "cpu/linalg/medium_simd.hpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/scalar/elimination.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/fused/tiles.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/lapack_routines.hpp"
#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
constexpr int probe_count = scalar::condition_probes<Real<T>>;
template <class T>
constexpr double probe_margin = scalar::condition_margin<Real<T>>;

// For so few, packing the factors takes getrs longer than its arithmetic.
constexpr int most_substituted_columns = 4;

/// The sum of |re| + |im|, which is NaN if any element is.
template <class T>
Real<T> total_size(const T* elements, std::int64_t count) {
  constexpr std::int64_t lanes = 64 / sizeof(Real<T>);
  const auto* x = reinterpret_cast<const Real<T>*>(elements);
  count *= sizeof(T) / sizeof(Real<T>);
  Real<T> sums[lanes] = {};
  for (; count >= lanes; count -= lanes, x += lanes) {
    for (std::int64_t i = 0; i < lanes; ++i) sums[i] += std::abs(x[i]);
  }
  for (std::int64_t i = 0; i < count; ++i) sums[i] += std::abs(x[i]);
  return std::accumulate(sums, sums + lanes, Real<T>(0));
}

template <class T>
Real<T> larger_part(T x) {
  return std::is_floating_point_v<T> ? std::abs(std::real(x))
                                     : std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
}

/// Without the standard's care for infinities, which keeps a loop from vectorising.
template <class T>
T plain_product(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a * b;
  } else {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
}

template <class T>
void write_probes(T* probes, int n) {
  for (int i = 0; i < probe_count<T> * n; ++i) probes[i] = scalar::probe_entry<Real<T>>(i);
}

/// Whether a matrix of that norm is far from ill-conditioned, given its solutions for the probes.
template <class T>
bool is_plainly_well_conditioned(int n, double norm, const T* images) {
  const double limit = 1 / (probe_margin<T> * std::numeric_limits<Real<T>>::epsilon() * norm);
  for (int k = 0; k < probe_count<T>; ++k, images += n) {
    if (!(total_size(images, n) <= limit)) return false;
  }
  return true;
}

template <class T>
class MediumSystem {
 public:
  using Size = Real<T>;

  static std::size_t work_bytes(std::int64_t n, std::int64_t columns) {
    return static_cast<std::size_t>(n * (2 * n + 2 * columns + probe_count<T> + 4)) * sizeof(T);
  }

  /// Forms S = R A C from the row-major A.
  MediumSystem(const T* matrix, int n, T* work)
      : n_(n),
        scaled_(work),
        factors_(scaled_ + n * n),
        rows_(reinterpret_cast<Size*>(factors_ + n * n)),
        columns_(rows_ + n),
        rest_(factors_ + n * (n + 2)) {
    pack(scaled_, matrix, {n, n}, {1, n}, sizeof(T));
    std::fill_n(rows_, 2 * n, Size(0));
    for (const T* column = scaled_; column != factors_; column += n) {
      for (int i = 0; i < n; ++i) rows_[i] = std::max(rows_[i], larger_part(column[i]));
    }
    for (int i = 0; i < n; ++i) {
      const Size scale = rows_[i] = checked_normaliser(rows_[i]);
      for (int j = 0; j < n; ++j) columns_[j] = std::max(columns_[j], larger_part(matrix[i * n + j]) * scale);
    }
    for (int j = 0; j < n; ++j) {
      const Size scale = columns_[j] = checked_normaliser(columns_[j]);
      T* column = scaled_ + j * n;
      for (int i = 0; i < n; ++i) column[i] = column[i] * rows_[i] * scale;
      norm_ = scalar::maximum(norm_, total_size(column, n));
    }
  }

  /// Returns whether the row-major `result` is settled.
  bool solve(auto getrf, auto getrs, const T* rhs, T* result, int count) {
    if (!factor(getrf)) return false;
    T* const residual = rest_;
    T* const mixed = residual + n_;
    T* const sides = mixed + n_;
    T* const solutions = sides + std::int64_t{n_} * count;
    T* const probes = solutions + std::int64_t{n_} * count;
    pack(sides, rhs, {count, n_}, {1, count}, sizeof(T));
    for (T* side = sides; side != solutions; side += n_) {
      if (const Size size = total_size(side, n_); size != 0 && !scalar::is_moderate(size)) return false;
      for (int i = 0; i < n_; ++i) side[i] *= rows_[i];
    }
    std::copy(sides, solutions, solutions);
    write_probes(probes, n_);
    const int all_columns = blas_int(std::int64_t{count} + probe_count<T>);
    if (all_columns <= most_substituted_columns) {
      substitute(solutions, all_columns);
    } else {
      getrs(LAPACK_COL_MAJOR, 'N', n_, all_columns, factors_, n_, pivots_.data(), solutions, n_);
    }
    if (!is_plainly_well_conditioned(n_, norm_, probes)) return false;

    // One mixture of the columns is probed, in which each counts about alike.
    std::fill(residual, sides, T(0));
    Size mixed_size = 0;
    for (std::int64_t k = 0; k < count; ++k) {
      T* const solution = solutions + k * n_;
      const Size size = total_size(solution, n_);
      if (size != 0 && !scalar::is_moderate(size)) return false;
      const Size weight = scalar::probe_entry<Size>(static_cast<int>(k % n_)) * scalar::normaliser(size);
      mixed_size += size * std::abs(weight);
      for (int i = 0; i < n_; ++i) {
        residual[i] += weight * sides[k * n_ + i];
        mixed[i] += weight * solution[i];
        solution[i] *= columns_[i];
      }
    }
    subtract_product(residual, scaled_, mixed);
    unpack(result, solutions, {count, n_}, {1, count}, sizeof(T));
    return total_size(residual, n_) <=
           scalar::solve_allowance * scalar::unit_roundoff<Size>() * norm_ * mixed_size;
  }

  /// The same for the inverse. Solving Sᵀ Yᵀ = I makes the left residual the small one.
  bool invert(auto getrf, auto getrs, T* result) {
    constexpr int residual_probes = 2;
    // The norms are exact, apart from a factor of √2 in each complex one.
    constexpr double margin = 4;
    if (!factor(getrf)) return false;
    std::fill_n(result, n_ * n_, T(0));
    for (int i = 0; i < n_; ++i) result[i * n_ + i] = 1;
    getrs(LAPACK_COL_MAJOR, 'T', n_, n_, factors_, n_, pivots_.data(), result, n_);
    T* const inverse = factors_;
    pack(inverse, result, {n_, n_}, {1, n_}, sizeof(T));
    Size norms = 0;
    for (int j = 0; j < n_; ++j) norms = scalar::maximum(norms, norm_ * total_size(inverse + j * n_, n_));
    if (!(norms * margin * std::numeric_limits<Size>::epsilon() <= 1)) return false;

    T* const residual = rest_;
    T* const image = residual + n_;
    for (int k = 0; k < residual_probes; ++k) {
      for (int i = 0; i < n_; ++i) residual[i] = scalar::probe_entry<Size>(k * n_ + i);
      std::fill_n(image, n_, T(0));
      subtract_product(image, scaled_, residual);
      for (int i = 0; i < n_; ++i) image[i] = -image[i];
      subtract_product(residual, inverse, image);
      if (!(total_size(residual, n_) <= scalar::left_allowance * n_ * scalar::unit_roundoff<Size>() * norms))
        return false;
    }
    for (int i = 0; i < n_; ++i) {
      const Size scale = columns_[i];
      for (int j = 0; j < n_; ++j) result[i * n_ + j] = result[i * n_ + j] * scale * rows_[j];
    }
    return std::isfinite(total_size(result, n_ * n_));
  }

 private:
  bool factor(auto getrf) {
    std::copy(scaled_, factors_, factors_);
    return moderate_ && std::isfinite(norm_) &&
           getrf(LAPACK_COL_MAJOR, n_, n_, factors_, n_, pivots_.data()) == 0;
  }

  /// Does the work of getrs. The columns take turns, so that none waits for its own last store.
  void substitute(T* columns, int count) const {
    T* const end = columns + count * n_;
    for (T* x = columns; x != end; x += n_) {
      for (int j = 0; j < n_; ++j) std::swap(x[j], x[pivots_[j] - 1]);
    }
    const auto eliminate = [&](T* x, int j, int first, int last) {
      const T* const column = factors_ + j * n_;
      const T weight = x[j];
      for (int i = first; i < last; ++i) x[i] -= plain_product(column[i], weight);
    };
    for (int j = 0; j < n_; ++j) {
      for (T* x = columns; x != end; x += n_) eliminate(x, j, j + 1, n_);
    }
    for (int j = n_; j-- > 0;) {
      for (T* x = columns; x != end; x += n_) {
        x[j] /= factors_[j * n_ + j];
        eliminate(x, j, 0, j);
      }
    }
  }

  void subtract_product(T* total, const T* matrix, const T* vector) const {
    for (int j = 0; j < n_; ++j, matrix += n_) {
      const T weight = vector[j];
      for (int i = 0; i < n_; ++i) total[i] -= plain_product(matrix[i], weight);
    }
  }

  Size checked_normaliser(Size size) {
    moderate_ = moderate_ && scalar::is_moderate(size);
    return scalar::normaliser(size);
  }

  int n_;
  T* scaled_;
  T* factors_;
  Size* rows_;
  Size* columns_;
  T* rest_;
  std::vector<std::int32_t> pivots_ = std::vector<std::int32_t>(static_cast<std::size_t>(n_));
  Size norm_ = 0;
  bool moderate_ = true;
};

/// ‖D⁻¹ A D⁻¹‖₁ or a little more, for the Hermitian A with that lower triangle, and `roots` on D's diagonal.
template <class T>
Real<T> scaled_hermitian_norm(const T* lower, int n, const std::vector<Real<T>>& roots) {
  std::vector<Real<T>> scales(roots.size());
  std::vector<Real<T>> sums(roots.size());
  std::vector<Real<T>> sizes(roots.size());
  for (int i = 0; i < n; ++i) scales[i] = 1 / roots[i];
  Real<T> norm = 0;
  for (int j = 0; j < n; ++j, lower += n) {
    const Real<T> scale = scales[j];
    for (int i = j + 1; i < n; ++i) {
      sizes[i] = (std::abs(std::real(lower[i])) + std::abs(std::imag(lower[i]))) * scales[i] * scale;
      sums[i] += sizes[i];
    }
    norm = std::max(norm, 1 + sums[j] + total_size(sizes.data() + j + 1, n - j - 1));
  }
  return norm;
}

/// The factor of the row-major `matrix`. Scaling by powers of two would change no bit of it, so only the
/// probes are scaled, as if the diagonal were 1. The general path leaves it between 1 and 4.
template <class T>
bool factor_medium(auto potrf, auto potrs, const T* matrix, int n, bool upper, T* factor, T* work) {
  if (!std::isfinite(total_size(matrix, n * n))) return false;
  T* const lower = upper ? factor : work;
  pack(lower, matrix, {n, n}, upper ? Strides{n, 1} : Strides{1, n}, sizeof(T));
  std::vector<Real<T>> roots(static_cast<std::size_t>(n));
  for (int j = 0; j < n; ++j) {
    const Real<T> diagonal = std::real(lower[j * n + j]);
    if (!scalar::is_moderate(diagonal)) return false;
    lower[j * n + j] = diagonal;
    roots[j] = std::sqrt(diagonal);
    std::fill_n(lower + j * n, j, T(0));
  }
  // No element of a definite matrix exceeds its diagonal. Only double precision has room for so rough a
  // bound.
  const double norm = std::is_same_v<Real<T>, float> ? scaled_hermitian_norm(lower, n, roots) : n;
  if (potrf(LAPACK_COL_MAJOR, 'L', n, lower, n) != 0) return false;
  if (!upper) pack(factor, lower, {n, n}, {1, n}, sizeof(T));
  std::vector<T> probes(static_cast<std::size_t>(probe_count<T> * n));
  const auto rescale = [&] {
    for (T* probe = probes.data(); probe != probes.data() + probes.size(); probe += n) {
      for (int i = 0; i < n; ++i) probe[i] *= roots[i];
    }
  };
  write_probes(probes.data(), n);
  rescale();
  potrs(LAPACK_COL_MAJOR, 'L', n, probe_count<T>, lower, n, probes.data(), n);
  rescale();
  return is_plainly_well_conditioned(n, 4 * norm, probes.data());
}

void note_any_unsettled(const std::uint8_t* unsettled, std::int64_t count, std::int32_t* any) {
  *any = std::memchr(unsettled, 1, static_cast<std::size_t>(count)) != nullptr ? 1 : 0;
}

void solve_batch(const backend::SmallSystems& call) {
  const int n = blas_int(call.matrices.rows);
  const int count = blas_int(call.results.columns);
  const backend::Matrices batch = {nullptr, call.matrices.dtype, call.results.count, n, std::max(n, count)};
  with_routine(batch.dtype, AMBIDEX_LAPACK(getrf), [&]<class T>(auto getrf, T) {
    const auto getrs = routine_for<T>(AMBIDEX_LAPACK(getrs));
    for_each_matrix(
        batch, MediumSystem<T>::work_bytes(n, call.rhs != nullptr ? count : 0),
        [&](std::int64_t i, void* work) {
          MediumSystem<T> system(static_cast<const T*>(call.matrices.at(call.matrices.count == 1 ? 0 : i)), n,
                                 static_cast<T*>(work));
          const auto* rhs = static_cast<const T*>(call.rhs);
          auto* result = static_cast<T*>(call.results.at(i));
          const bool settled = rhs != nullptr ? system.solve(getrf, getrs, rhs + i * n * count, result, count)
                                              : system.invert(getrf, getrs, result);
          static_cast<Real<T>*>(call.rcond)[i] = std::numeric_limits<Real<T>>::epsilon();
          call.unsettled[i] = settled ? 0 : 1;
        });
  });
  note_any_unsettled(call.unsettled, batch.count, call.any_unsettled);
}

void factor_batch(const backend::SmallMatrices& batch, bool upper, void* factors) {
  const int n = blas_int(batch.matrices.rows);
  with_routine(batch.matrices.dtype, AMBIDEX_LAPACK(potrf), [&]<class T>(auto potrf, T) {
    const auto potrs = routine_for<T>(AMBIDEX_LAPACK(potrs));
    for_each_matrix(batch.matrices, sizeof(T) * static_cast<std::size_t>(n * n),
                    [&](std::int64_t i, void* work) {
                      const bool settled =
                          factor_medium(potrf, potrs, static_cast<const T*>(batch.matrices.at(i)), n, upper,
                                        static_cast<T*>(factors) + i * n * n, static_cast<T*>(work));
                      batch.unsettled[i] = settled ? 0 : 1;
                    });
  });
  note_any_unsettled(batch.unsettled, batch.matrices.count, batch.any_unsettled);
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::solve_medium(const backend::SmallSystems& call) {
  AMBIDEX_FOR_TARGET(active_simd(), solve_batch)(call);
}

void ambidex::cpu::medium_cholesky(const backend::SmallMatrices& batch, bool upper, void* factors) {
  AMBIDEX_FOR_TARGET(active_simd(), factor_batch)(batch, upper, factors);
}
#endif
