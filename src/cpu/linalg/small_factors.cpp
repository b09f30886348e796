// Several matrices are interleaved, entry by entry, and go through the same steps together. So every inner
// loop has a fixed length and vectorises, square roots and divisions included, whatever the order.
#include "cpu/linalg/small_factors.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/scalar/small_factors.hpp"
#include "cpu/linalg/medium_simd.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"

namespace ambidex::cpu {
namespace {

/// Consecutive matrices of a batch, from `first`. The last one of the batch fills any lanes beyond it.
template <class T>
class Interleaved {
 public:
  using Real = scalar::RealOf<T>;
  static constexpr int lanes = 64 / sizeof(T);
  using Entry = std::array<T, lanes>;

  Interleaved(const backend::SmallMatrices& batch, std::int64_t first, void* work)
      : batch_(batch),
        first_(first),
        n_(static_cast<int>(batch.matrices.rows)),
        used_(static_cast<int>(std::min<std::int64_t>(lanes, batch.matrices.count - first))),
        entries_(static_cast<Entry*>(work)) {
    const T* matrices = static_cast<const T*>(batch.matrices.data) + first * n_ * n_;
    std::array<const T*, lanes> sources;
    for (int l = 0; l < lanes; ++l) sources[l] = matrices + std::int64_t{std::min(l, used_ - 1)} * n_ * n_;
    for (int place = 0; place < n_ * n_; ++place) {
      Entry entry;
      for (int l = 0; l < lanes; ++l) entry[l] = sources[l][place];
      for (int l = 0; l < lanes; ++l) doubts_[l] += scalar::pivot_size(entry[l]) * 0;
      entries_[place] = entry;
    }
  }

  /// Each returns whether all the matrices are settled.
  bool cholesky(bool upper, T* factors) {
    for (int i = 0; upper && i < n_; ++i) {
      for (int j = 0; j < i; ++j) at(i, j) = at(j, i);
    }
    std::array<Reals, backend::largest_small_order> diagonal;
    std::array<Reals, backend::largest_small_order> reciprocals;
    for (int j = 0; j < n_; ++j) {
      const Entry pivot = less_products(at(j, j), &at(j, 0), &at(j, 0), j);
      for (int l = 0; l < lanes; ++l) {
        const Real root = scalar::sqrt(scalar::cast<Real>(pivot[l]));
        diagonal[j][l] = scalar::cast<Real>(at(j, j)[l]);
        reciprocals[j][l] = 1 / root;
        at(j, j)[l] = scalar::cast<T>(root);
      }
      for (int i = j + 1; i < n_; ++i)
        at(i, j) = scaled(less_products(at(i, j), &at(i, 0), &at(j, 0), j), reciprocals[j]);
    }
    for (int j = 0; j < n_; ++j) {
      const Reals inverse = inverse_diagonal(j, reciprocals.data());
      for (int l = 0; l < lanes; ++l)
        doubts_[l] += scalar::is_well_conditioned(diagonal[j][l], inverse[l], n_) ? 0 : 1;
    }
    const int row_step = upper ? 1 : n_;
    const int column_step = upper ? n_ : 1;
    T* results = factors + first_ * n_ * n_;
    std::fill_n(results, used_ * n_ * n_, T{});
    for (int l = 0; l < used_; ++l, results += std::int64_t{n_} * n_) {
      for (int i = 0; i < n_; ++i) {
        for (int j = 0; j <= i; ++j) results[i * row_step + j * column_step] = at(i, j)[l];
      }
    }
    return report();
  }

  bool det(T* fractions, Real* exponents) {
    std::array<scalar::LongProduct<T>, lanes> products;
    products.fill({scalar::cast<T>(1), 0});
    for (int i = 0; i < n_; ++i) {
      const Reals scales = normalise_row(i);
      for (int l = 0; l < lanes; ++l)
        products[l] = scalar::extended(products[l], scalar::cast<T>(1 / scales[l]));
    }
    for (int k = 0; k < n_; ++k) {
      const std::array<bool, lanes> swapped = bring_pivots(k);
      const Reals sizes = largest_in_row(k, k);
      Entry inverse;
      for (int l = 0; l < lanes; ++l) {
        const T pivot = at(k, k)[l];
        const bool sound = scalar::is_moderate(scalar::pivot_size(pivot)) &&
                           sizes[l] <= static_cast<Real>(scalar::growth_allowance * n_);
        doubts_[l] += sound ? 0 : 1;
        products[l] = scalar::extended(products[l], swapped[l] ? scalar::negative(pivot) : pivot);
        inverse[l] = scalar::inverse_of(pivot);
      }
      eliminate_below(k, inverse);
    }
    for (int l = 0; l < used_; ++l) scalar::store(products[l], fractions, exponents, first_ + l);
    return report();
  }

 private:
  using Reals = std::array<Real, lanes>;

  Entry& at(int i, int j) const { return entries_[i * n_ + j]; }

  static Entry scaled(Entry entry, const Reals& factors) {
    for (int l = 0; l < lanes; ++l) entry[l] = scalar::scaled(entry[l], factors[l]);
    return entry;
  }

  /// total − Σ a[k] conj(b[k])
  static Entry less_products(Entry total, const Entry* a, const Entry* b, int count) {
    for (int k = 0; k < count; ++k) {
#pragma GCC unroll 16
      for (int l = 0; l < lanes; ++l)
        total[l] = scalar::subtract(total[l], scalar::times(a[k][l], scalar::conjugated(b[k][l])));
    }
    return total;
  }

  /// Entry (j, j) of A⁻¹, which is the squared length of column j of L⁻¹.
  Reals inverse_diagonal(int j, const Reals* reciprocals) const {
    std::array<Entry, backend::largest_small_order> conjugates;
    Reals total = {};
    for (int i = j; i < n_; ++i) {
      Entry side;
      side.fill(scalar::cast<T>(i == j ? 1 : 0));
      conjugates[i] = scaled(less_products(side, &conjugates[j], &at(i, j), i - j), reciprocals[i]);
      for (int l = 0; l < lanes; ++l) total[l] += scalar::squared_modulus(conjugates[i][l]);
    }
    return total;
  }

  Reals largest_in_row(int i, int from) const {
    Reals sizes = {};
    for (int j = from; j < n_; ++j) {
      for (int l = 0; l < lanes; ++l) sizes[l] = std::max(sizes[l], scalar::scaling_size(at(i, j)[l]));
    }
    return sizes;
  }

  Reals normalise_row(int i) {
    Reals scales = largest_in_row(i, 0);
    for (int l = 0; l < lanes; ++l) {
      doubts_[l] += scalar::is_moderate(scales[l]) ? 0 : 1;
      scales[l] = scalar::normaliser(scales[l]);
    }
    for (int j = 0; j < n_; ++j) at(i, j) = scaled(at(i, j), scales);
    return scales;
  }

  /// Brings each matrix's largest candidate to row `k`, and says which had to move.
  std::array<bool, lanes> bring_pivots(int k) {
    Reals largest = {};
    Reals best;  // Row numbers, in the sizes' type so that the search vectorises.
    best.fill(static_cast<Real>(k));
    for (int i = k; i < n_; ++i) {
      for (int l = 0; l < lanes; ++l) {
        const Real size = scalar::pivot_size(at(i, k)[l]);
        best[l] = std::max(best[l], size > largest[l] ? static_cast<Real>(i) : 0);
        largest[l] = std::max(largest[l], size);
      }
    }
    std::array<bool, lanes> swapped;
    for (int l = 0; l < lanes; ++l) {
      const auto row = static_cast<int>(best[l]);
      swapped[l] = row != k;
      for (int j = k; j < n_; ++j) std::swap(at(k, j)[l], at(row, j)[l]);
    }
    return swapped;
  }

  void eliminate_below(int k, const Entry& inverse) {
    for (int i = k + 1; i < n_; ++i) {
      Entry multiplier;
      for (int l = 0; l < lanes; ++l) multiplier[l] = scalar::times(at(i, k)[l], inverse[l]);
      Entry* __restrict row = &at(i, 0);
      const Entry* __restrict pivot_row = &at(k, 0);
      for (int j = k + 1; j < n_; ++j) {
        for (int l = 0; l < lanes; ++l)
          row[j][l] = scalar::subtract(row[j][l], scalar::times(multiplier[l], pivot_row[j][l]));
      }
    }
  }

  bool report() const {
    for (int l = 0; l < used_; ++l) batch_.unsettled[first_ + l] = doubts_[l] == 0 ? 0 : 1;
    return std::all_of(doubts_.begin(), doubts_.begin() + used_, [](Real doubt) { return doubt == 0; });
  }

  const backend::SmallMatrices& batch_;
  std::int64_t first_;
  int n_;
  int used_;
  Entry* entries_;
  Reals doubts_ = {};  ///< Stays 0 for a matrix that is finite and passes every test.
};

/// Calls `settle` on each group of the batch.
template <class T, class Settle>
void for_each_interleaved(const backend::SmallMatrices& batch, const Settle& settle) {
  constexpr std::int64_t operations_per_range = 1 << 19;
  constexpr int lanes = Interleaved<T>::lanes;
  const std::int64_t n = batch.matrices.rows;
  std::atomic<bool> any_unsettled = false;
  parallel_ranges(batch.matrices.count, round_up(divide_up(operations_per_range, n * n * n + 64), lanes),
                  [&](std::int64_t begin, std::int64_t end) {
                    if (begin > 0) poll_interrupt_in_task();
                    const Scratch work(n * n * lanes, sizeof(T));
                    for (std::int64_t first = begin; first < end; first += lanes) {
                      if (!settle(Interleaved<T>(batch, first, work.data()))) any_unsettled = true;
                    }
                  });
  *batch.any_unsettled = any_unsettled ? 1 : 0;
}

}  // namespace

void small_cholesky(const backend::SmallMatrices& batch, bool upper, void* factors) {
  if (batch.matrices.rows > backend::largest_small_order) return medium_cholesky(batch, upper, factors);
  visit_floating(batch.matrices.dtype, [&]<class T>(T) {
    for_each_interleaved<T>(
        batch, [&](Interleaved<T> group) { return group.cholesky(upper, static_cast<T*>(factors)); });
  });
}

void small_det(const backend::SmallMatrices& batch, void* fractions, void* exponents) {
  visit_floating(batch.matrices.dtype, [&]<class T>(T) {
    for_each_interleaved<T>(batch, [&](Interleaved<T> group) {
      return group.det(static_cast<T*>(fractions), static_cast<scalar::RealOf<T>*>(exponents));
    });
  });
}

}  // namespace ambidex::cpu
