// Each matrix stays in the first-level cache from scaling to probes. Its rows are padded with zeros to a
// length that is fixed at compile time, and every inner loop runs along a row, so all of them vectorise.
#include "cpu/linalg/small_matrices.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/scalar/elimination.hpp"
#include "cpu/fused/simd/kernels.hpp"
#include "cpu/linalg/batch_simd.hpp"
#include "cpu/linalg/medium_simd.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::int64_t operations_per_task = 1 << 18;
constexpr std::int64_t most_lanes = 16;

template <class T, int Size>
class SmallSystem {
 public:
  using Real = scalar::RealOf<T>;

  /// Forms S = R A C.
  SmallSystem(const T* matrix, int n) : n_(n) {
    Sizes column_sizes = {};
    for (int i = 0; i < n; ++i) {
      Row row = {};
      for (int j = 0; j < Size; ++j) row[j] = j < n ? matrix[i * n + j] : T{};
      Real size = 0;
      for (const T value : row) size = std::max(size, scalar::scaling_size(value));
      row_scales_[i] = scalar::normaliser(size);
      moderate_ = moderate_ && scalar::is_moderate(size);
      for (int j = 0; j < Size; ++j) {
        scaled_[i][j] = scalar::scaled(row[j], row_scales_[i]);
        column_sizes[j] = std::max(column_sizes[j], scalar::scaling_size(scaled_[i][j]));
      }
    }
    for (int j = 0; j < n; ++j) {
      column_scales_[j] = scalar::normaliser(column_sizes[j]);
      moderate_ = moderate_ && scalar::is_moderate(column_sizes[j]);
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < Size; ++j) scaled_[i][j] = scalar::scaled(scaled_[i][j], column_scales_[j]);
    }
    norm_ = one_norm(scaled_);
  }

  /// Each returns whether the result is settled.
  bool invert(T* result, Real& rcond) {
    rcond = gauss_jordan();
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j)
        result[i * n_ + j] = scalar::scaled(work_[i][j], column_scales_[i] * row_scales_[j]);
    }
    const Real unit = static_cast<Real>(n_) * scalar::unit_roundoff<Real>() / rcond;
    return is_trusted(rcond) && probe(work_, scaled_) <= scalar::left_allowance * unit &&
           probe(scaled_, work_) <= scalar::right_allowance * unit;
  }

  bool solve(const T* rhs, T* result, std::int64_t columns, bool exact_rcond, Real& rcond) {
    factor();
    bool accurate = true;
    for (std::int64_t column = 0; column < columns; ++column)
      accurate = solve_column(rhs + column, result + column, columns) && accurate;
    rcond = exact_rcond ? 0 : 1 / (norm_ * bound_inverse_norm());
    if (!is_trusted(rcond)) rcond = gauss_jordan();
    return accurate && is_trusted(rcond);
  }

 private:
  using Row = std::array<T, Size>;
  using Square = std::array<Row, Size>;
  using Sizes = std::array<Real, Size>;

  /// Row k is all ones, but for a zero at k.
  static constexpr std::array<Sizes, Size> all_but = [] {
    std::array<Sizes, Size> rows = {};
    for (int k = 0; k < Size; ++k) {
      for (int j = 0; j < Size; ++j) rows[k][j] = j == k ? 0 : 1;
    }
    return rows;
  }();

  bool is_trusted(Real rcond) const { return moderate_ && rcond >= 2 * scalar::unit_roundoff<Real>(); }

  static void add_multiple(Row& target, T factor, const Row& source) {
    for (int j = 0; j < Size; ++j) target[j] = scalar::multiply_add(factor, source[j], target[j]);
  }

  /// NaN if any element is.
  Real one_norm(const Square& matrix) const {
    Sizes sums = {};
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < Size; ++j) sums[j] += scalar::modulus(matrix[i][j]);
    }
    Real largest = 0;
    for (const Real sum : sums) largest = scalar::maximum(largest, sum);
    return largest;
  }

  /// ‖vᵀ(I − first second)‖₁
  Real probe(const Square& first, const Square& second) const {
    static constexpr Sizes v = [] {
      Sizes entries = {};
      for (int i = 0; i < Size; ++i) entries[i] = scalar::probe_entry<Real>(i);
      return entries;
    }();
    Row once = {};
    Row twice = {};
    for (int i = 0; i < n_; ++i) add_multiple(once, scalar::cast<T>(v[i]), first[i]);
    for (int i = 0; i < n_; ++i) add_multiple(twice, once[i], second[i]);
    Real total = 0;
    for (int j = 0; j < n_; ++j) total += scalar::modulus(scalar::subtract(twice[j], scalar::cast<T>(v[j])));
    return total;
  }

  /// Brings the largest candidate for column `k` to row `k`, and returns its reciprocal.
  T take_pivot(int k) {
    int best = k;
    Real largest = scalar::pivot_size(work_[k][k]);
    for (int i = k + 1; i < n_; ++i) {
      const Real size = scalar::pivot_size(work_[i][k]);
      best = size > largest ? i : best;
      largest = std::max(largest, size);
    }
    pivots_[k] = best;
    const T inverse = scalar::inverse_of(work_[best][k]);
    std::swap(work_[k], work_[best]);
    return inverse;
  }

  /// Leaves S⁻¹ in `work_`, and returns rcond.
  Real gauss_jordan() {
    std::copy_n(scaled_.begin(), n_, work_.begin());
    for (int k = 0; k < n_; ++k) {
      const T inverse = take_pivot(k);
      Row pivot_row = work_[k];
      for (T& value : pivot_row) value = scalar::times(value, inverse);
      // Column k is cleared by a product, because a store to one element would stall the next load of its
      // row.
      const Sizes& keep = all_but[k];
      for (int j = 0; j < Size; ++j)
        pivot_row[j] =
            scalar::add(scalar::scaled(pivot_row[j], keep[j]), scalar::scaled(inverse, 1 - keep[j]));
      for (int i = 0; i < n_; ++i) {
        const T factor = scalar::negative(work_[i][k]);
        for (int j = 0; j < Size; ++j)
          work_[i][j] = scalar::multiply_add(factor, pivot_row[j], scalar::scaled(work_[i][j], keep[j]));
      }
      work_[k] = pivot_row;
    }
    for (int k = n_ - 1; k >= 0; --k) {
      for (int i = 0; i < n_; ++i) std::swap(work_[i][k], work_[i][pivots_[k]]);
    }
    return 1 / (norm_ * one_norm(work_));
  }

  /// Leaves L and U in `work_`, with the reciprocals of the pivots on the diagonal.
  void factor() {
    std::copy_n(scaled_.begin(), n_, work_.begin());
    for (int k = 0; k < n_; ++k) {
      const T inverse = take_pivot(k);
      Row beyond = work_[k];
      std::fill_n(beyond.begin(), k + 1, T{});
      work_[k][k] = inverse;
      for (int i = k + 1; i < n_; ++i) {
        const T multiplier = scalar::times(work_[i][k], inverse);
        add_multiple(work_[i], scalar::negative(multiplier), beyond);
        work_[i][k] = multiplier;
      }
    }
  }

  /// Substitutes forwards and backwards, with `off` applied to the factors off the diagonal and `on` on it.
  template <class Value, class Off, class On>
  void substitute(std::array<Value, Size>& x, Off off, On on) const {
    for (int k = 0; k < n_; ++k) {
      for (int i = k + 1; i < n_; ++i) x[i] = scalar::multiply_add(off(work_[i][k]), x[k], x[i]);
    }
    for (int k = n_ - 1; k >= 0; --k) {
      x[k] = scalar::times(x[k], on(work_[k][k]));
      for (int i = 0; i < k; ++i) x[i] = scalar::multiply_add(off(work_[i][k]), x[k], x[i]);
    }
  }

  bool solve_column(const T* side, T* result, std::int64_t step) const {
    Row residual = {};
    Real given_size = 0;
    for (int i = 0; i < n_; ++i) {
      given_size += scalar::pivot_size(side[i * step]);
      residual[i] = scalar::scaled(side[i * step], row_scales_[i]);
    }
    Row y = residual;
    for (int k = 0; k < n_; ++k) std::swap(y[k], y[pivots_[k]]);
    substitute(
        y, [](T value) { return scalar::negative(value); }, [](T value) { return value; });
    Real residual_size = 0;
    Real solution_size = 0;
    bool finite = true;
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j)
        residual[i] = scalar::multiply_add(scalar::negative(scaled_[i][j]), y[j], residual[i]);
      residual_size += scalar::pivot_size(residual[i]);
      solution_size += scalar::pivot_size(y[i]);
      result[i * step] = scalar::scaled(y[i], column_scales_[i]);
      finite = finite && scalar::isfinite(result[i * step]);
    }
    return finite && (given_size == 0 || scalar::is_moderate(given_size)) &&
           residual_size <= scalar::solve_allowance * scalar::unit_roundoff<Real>() * norm_ * solution_size;
  }

  /// At least ‖S⁻¹‖₁: the same substitution with no cancellation gives a bound on the sum of each row.
  Real bound_inverse_norm() const {
    Sizes bounds;
    bounds.fill(1);
    const auto size = [](T value) { return scalar::pivot_size(value); };
    substitute(bounds, size, size);
    Real total = 0;
    for (int i = 0; i < n_; ++i) total += bounds[i];
    return total;
  }

  int n_;
  bool moderate_ = true;
  Real norm_ = 0;
  Sizes row_scales_ = {};
  Sizes column_scales_ = {};
  std::array<int, Size> pivots_ = {};
  Square scaled_;  ///< Only the first n rows of these two are set.
  Square work_;
};

template <class T, int Size>
void solve_range(const backend::SmallSystems& call, std::int64_t begin, std::int64_t end) {
  for (std::int64_t i = begin; i < end; ++i) {
    SmallSystem<T, Size> system(static_cast<const T*>(call.matrices.at(call.matrices.count == 1 ? 0 : i)),
                                static_cast<int>(call.matrices.rows));
    auto* result = static_cast<T*>(call.results.at(i));
    auto& rcond = static_cast<scalar::RealOf<T>*>(call.rcond)[i];
    const bool settled =
        call.rhs == nullptr
            ? system.invert(result, rcond)
            : system.solve(static_cast<const T*>(call.rhs) + (result - static_cast<T*>(call.results.data)),
                           result, call.results.columns, call.exact_rcond, rcond);
    call.unsettled[i] = settled ? 0 : 1;
  }
}

#ifdef __x86_64__
/// The same arithmetic, and so the same bits, in vectors twice as wide.
template <class T, int Size>
[[gnu::target("avx2"), gnu::flatten]] void solve_range_with_avx2(const backend::SmallSystems& call,
                                                                 std::int64_t begin, std::int64_t end) {
  solve_range<T, Size>(call, begin, end);
}
#endif

template <class T, int Size>
auto widest_solver() {
#ifdef __x86_64__
  if constexpr (!scalar::is_complex_number<T>) {
    if (active_simd() != Simd::baseline) return solve_range_with_avx2<T, Size>;
  }
#endif
  return solve_range<T, Size>;
}

}  // namespace

void solve_small(const backend::SmallSystems& call) {
  const std::int64_t n = call.matrices.rows;
  if (n > backend::largest_small_order) return solve_medium(call);
  const auto solve = visit_floating(call.matrices.dtype, [&]<class T>(T) {
    if (n <= 8) return n <= 4 ? solve_range<T, 4> : widest_solver<T, 8>();
    return n <= 16 ? widest_solver<T, 16>() : widest_solver<T, 32>();
  });
  const bool in_simd_lanes =
      call.rhs == nullptr && !is_complex(call.matrices.dtype) && n <= largest_simd_batch_order;
  const std::int64_t grain = divide_up(operations_per_task, n * n * (n + call.results.columns) + 256);
  parallel_ranges(call.results.count, round_up(grain, in_simd_lanes ? most_lanes : 1),
                  [&](std::int64_t begin, std::int64_t end) {
                    if (begin > 0) poll_interrupt_in_task();
                    solve(call, in_simd_lanes ? invert_simd_batch(active_simd(), call, begin, end) : begin,
                          end);
                  });
  *call.any_unsettled = std::memchr(call.unsettled, 1, call.results.count) != nullptr ? 1 : 0;
}

}  // namespace ambidex::cpu
