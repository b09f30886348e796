#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/linalg/batch_simd.cpp"
#include "cpu/linalg/batch_simd.hpp"

#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <utility>

#include "base/scalar/elimination.hpp"
#include "cpu/runtime/simd_targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
class SimdBatch {
 public:
  using Tag = hn::ScalableTag<T>;
  static constexpr int lanes = hn::MaxLanes(Tag());

  explicit SimdBatch(int n) : n_(n) {}

  void invert(const T* matrices, const T* next_matrices, T* results, T* rconds, std::uint8_t* unsettled) {
    load(matrices);
    const Mask moderate = scale();
    eliminate(next_matrices, results);
    const Vector rcond = all(1) / (one_norm(scaled_) * one_norm(work_));
    const T roundoff = scalar::unit_roundoff<T>();
    const Vector unit = all(static_cast<T>(n_) * roundoff) / rcond;
    const Mask accurate = hn::And(probe(work_, scaled_) <= all(scalar::left_allowance) * unit,
                                  probe(scaled_, work_) <= all(scalar::right_allowance) * unit);
    const Mask settled = hn::And(hn::And(moderate, accurate), rcond >= all(2 * roundoff));
    store(results);
    hn::StoreU(rcond, Tag(), rconds);
    T flags[lanes];
    hn::StoreU(hn::IfThenZeroElse(settled, all(1)), Tag(), flags);
    for (int lane = 0; lane < lanes; ++lane) unsettled[lane] = flags[lane] != 0 ? 1 : 0;
  }

 private:
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  using Line = Vector[largest_simd_batch_order];
  using Square =
      Vector[largest_simd_batch_order * largest_simd_batch_order];  ///< Row-major, without padding.

  static HWY_INLINE Vector all(T value) { return hn::Set(Tag(), value); }

  void load(const T* matrices) {
    const hn::RebindToSigned<Tag> whole;
    alignas(64) hn::TFromD<decltype(whole)> starts[lanes];
    for (int lane = 0; lane < lanes; ++lane) starts[lane] = lane * n_ * n_;
    for (int e = 0; e < n_ * n_; ++e)
      scaled_[e] = hn::GatherIndex(Tag(), matrices + e, hn::Load(whole, starts));
  }

  void store(T* results) const {
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) {
        T values[lanes];
        hn::StoreU(work_[i * n_ + j] * (column_scales_[i] * row_scales_[j]), Tag(), values);
        for (int lane = 0; lane < lanes; ++lane) results[(lane * n_ + i) * n_ + j] = values[lane];
      }
    }
  }

  /// Brings the largest of a row or column between 1 and 2, and returns the factor.
  HWY_INLINE Vector normalise(Vector* line, int step, Mask& moderate) const {
    Vector size = all(0);
    for (int i = 0; i < n_; ++i) size = hn::Max(size, hn::Abs(line[i * step]));
    const T limit = scalar::power_of_two<T>(scalar::moderate_reach<T>);
    moderate = hn::And(moderate, hn::And(size >= all(1 / limit), size <= all(limit)));
    const Vector factor = all(1) / hn::And(size, all(scalar::infinity<T>()));  // The exponent's bits.
    for (int i = 0; i < n_; ++i) line[i * step] *= factor;
    return factor;
  }

  Mask scale() {
    Mask moderate = hn::FirstN(Tag(), lanes);
    for (int i = 0; i < n_; ++i) row_scales_[i] = normalise(scaled_ + i * n_, 1, moderate);
    for (int j = 0; j < n_; ++j) column_scales_[j] = normalise(scaled_ + j, n_, moderate);
    return moderate;
  }

  /// Exchanges row or column `k` with the later one that `partners` names in each lane.
  HWY_INLINE void exchange(int k, Vector partners, int between_lines, int step) {
    for (int other = k + 1; other < n_; ++other) {
      const Mask chosen = partners == all(static_cast<T>(other));
      Vector* first = work_ + k * between_lines;
      Vector* second = work_ + other * between_lines;
      for (int i = 0; i < n_; ++i, first += step, second += step) {
        const Vector a = *first;
        const Vector b = *second;
        *first = hn::IfThenElse(chosen, b, a);
        *second = hn::IfThenElse(chosen, a, b);
      }
    }
  }

  Vector find_pivots(int k) const {
    Vector best = all(static_cast<T>(k));
    Vector largest = hn::Abs(work_[k * n_ + k]);
    for (int i = k + 1; i < n_; ++i) {
      const Vector size = hn::Abs(work_[i * n_ + k]);
      best = hn::IfThenElse(size > largest, all(static_cast<T>(i)), best);
      largest = hn::Max(largest, size);
    }
    return best;
  }

  /// The products with zero give zeros the signs that they have in a lone matrix. The processor does not
  /// foresee reads and writes that hop between matrices, so this fetches their memory, a little at each step.
  void eliminate(const T* next_matrices, const T* results) {
    const int n = n_;
    for (int e = 0; e < n * n; ++e) work_[e] = scaled_[e];
    Line pivots;
    for (int k = 0; k < n; ++k) {
      exchange(k, pivots[k] = find_pivots(k), n, 1);
      Vector* const pivot_row = work_ + k * n;
      const Vector inverse = all(1) / pivot_row[k];
      for (int j = 0; j < n; ++j) pivot_row[j] = pivot_row[j] * inverse + inverse * all(0);
      pivot_row[k] = inverse;
      for (Vector* row = work_; row < work_ + n * n; row += n) {
        __builtin_prefetch(std::exchange(next_matrices, next_matrices + lanes));
        __builtin_prefetch(std::exchange(results, results + lanes), 1);
        if (row == pivot_row) continue;
        const Vector factor = hn::Neg(row[k]);
        row[k] *= all(0);
        for (int j = 0; j < n; ++j) row[j] = factor * pivot_row[j] + row[j];
      }
    }
    for (int k = n - 1; k >= 0; --k) exchange(k, pivots[k], 1, n);
  }

  /// It may drop a NaN, which the probes keep.
  Vector one_norm(const Square& matrix) const {
    Vector largest = all(0);
    for (int j = 0; j < n_; ++j) {
      Vector sum = all(0);
      for (int i = 0; i < n_; ++i) sum += hn::Abs(matrix[i * n_ + j]);
      largest = hn::Max(largest, sum);
    }
    return largest;
  }

  HWY_INLINE void multiply_row(const Line& row, const Square& matrix, Line& product) const {
    for (int j = 0; j < n_; ++j) {
      Vector sum = all(0);
      for (int i = 0; i < n_; ++i) sum += row[i] * matrix[i * n_ + j];
      product[j] = sum;
    }
  }

  /// ‖vᵀ(I − first second)‖₁
  Vector probe(const Square& first, const Square& second) const {
    Line v;
    Line once;
    Line twice;
    for (int i = 0; i < n_; ++i) v[i] = all(scalar::probe_entry<T>(i));
    multiply_row(v, first, once);
    multiply_row(once, second, twice);
    Vector total = all(0);
    for (int j = 0; j < n_; ++j) total += hn::Abs(twice[j] - v[j]);
    return total;
  }

  const int n_;
  Line row_scales_;
  Line column_scales_;
  Square scaled_;
  Square work_;
};

template <class T>
std::int64_t invert_vectors(const backend::SmallSystems& call, std::int64_t begin, std::int64_t end) {
  constexpr int lanes = SimdBatch<T>::lanes;
  SimdBatch<T> group(static_cast<int>(call.matrices.rows));
  for (; begin + lanes <= end; begin += lanes) {
    const std::int64_t next = begin + 2 * lanes <= end ? begin + lanes : begin;
    group.invert(static_cast<const T*>(call.matrices.at(begin)),
                 static_cast<const T*>(call.matrices.at(next)), static_cast<T*>(call.results.at(begin)),
                 static_cast<T*>(call.rcond) + begin, call.unsettled + begin);
  }
  return begin;
}
#else
template <class T>
std::int64_t invert_vectors(const backend::SmallSystems& /*call*/, std::int64_t begin, std::int64_t /*end*/) {
  return begin;
}
#endif

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
std::int64_t ambidex::cpu::invert_simd_batch(Simd simd, const backend::SmallSystems& call, std::int64_t begin,
                                             std::int64_t end) {
  const auto invert = call.matrices.dtype == DType::float32
                          ? AMBIDEX_FOR_TARGET(simd, invert_vectors<float>)
                          : AMBIDEX_FOR_TARGET(simd, invert_vectors<double>);
  return invert(call, begin, end);
}
#endif
