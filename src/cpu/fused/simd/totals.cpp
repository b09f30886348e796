// Kernels for floating sums, means and products: in the elements' own type, and in one of unlimited range.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/totals.cpp"
#include "base/scalar/totals.hpp"

#include <hwy/foreach_target.h>

#include <algorithm>
#include <cstring>

#include "cpu/fused/range_watch.hpp"
#include "cpu/fused/simd/accumulation.hpp"
#include "cpu/fused/simd/fold-inl.hpp"
#include "cpu/fused/simd/products.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

using scalar::convert;
using scalar::Wide;

/// Asks for memory to be brought into the second-level cache.
HWY_INLINE void fetch(const char* start, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += 64) __builtin_prefetch(start + done, 0, 2);
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

/// `Rule` for vectors of real numbers.
template <class Rule>
struct VectorRule {
  using T = typename Rule::Element;
  static constexpr bool multiplies = Rule::identity == 1;

  template <class V>
  static HWY_INLINE V term(V x) {
    return std::is_same_v<Rule, scalar::SumOfSquares<T>> ? hn::Mul(x, x) : x;
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return multiplies ? hn::Mul(a, b) : hn::Add(a, b);
  }

  template <class Tag, class V>
  static HWY_INLINE T across(Tag tag, V lanes) {
    if constexpr (hn::MaxLanes(tag) == 1) {
      return hn::GetLane(lanes);
    } else {
      const hn::Half<Tag> half;
      return across(half, combine(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
    }
  }

  /// The `count` elements before `end`, and then neutral ones. A whole vector before `end` must be readable.
  template <class Tag>
  static HWY_INLINE auto last_few(Tag tag, const T* end, std::size_t count) {
    constexpr std::size_t lanes = hn::MaxLanes(tag);
    const hn::RebindToSigned<Tag> places;
    const auto rotated =
        hn::And(hn::Add(hn::Iota(places, 0), hn::Set(places, lanes - count)), hn::Set(places, lanes - 1));
    const auto moved = hn::TableLookupLanes(hn::LoadU(tag, end - lanes), hn::IndicesFromVec(tag, rotated));
    return hn::IfThenElse(hn::FirstN(tag, count), moved, hn::Set(tag, multiplies ? T(1) : T(-0.0)));
  }

  /// `fold_in_lanes` with the partial results in registers to the end, which compilers do not manage.
  /// It fetches half as many bytes from `ahead` as it reads, unless that is null.
  template <std::size_t Width>
  static HWY_INLINE T fold(const T* values, std::size_t length, const char* ahead = nullptr) {
    constexpr hn::CappedTag<T, Width> tag;
    constexpr std::size_t lanes = hn::MaxLanes(tag);
    constexpr std::size_t count = Width / lanes;
    hn::Vec<decltype(tag)> partial[count];
    for (std::size_t i = 0; i < count; ++i) partial[i] = term(hn::LoadU(tag, values + i * lanes));
    std::size_t done = Width;
    for (; done + Width <= length; done += Width) {
      if (ahead != nullptr) fetch(ahead + (done - Width) * sizeof(T) / 2, Width * sizeof(T) / 2);
      for (std::size_t i = 0; i < count; ++i)
        partial[i] = combine(partial[i], term(hn::LoadU(tag, values + done + i * lanes)));
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i, done += lanes) {
      if (done >= length) break;
      const auto next = done + lanes <= length ? hn::LoadU(tag, values + done)
                                               : last_few(tag, values + length, length - done);
      partial[i] = combine(partial[i], term(next));
    }
#pragma GCC unroll 8
    for (std::size_t half = count / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) partial[i] = combine(partial[i], partial[i + half]);
    }
    return across(tag, partial[0]);
  }
};
#endif

/// The kernels of `Rule` for totals of type `Total`.
template <class Rule, class Total>
struct Steps {
  using T = typename Rule::Element;
  static constexpr bool is_plain = std::is_same_v<Total, T>;
  static constexpr bool is_real_product = scalar::Float<T> && std::is_same_v<Rule, scalar::Product<T>>;

  static HWY_INLINE Total term(T x) { return Rule::term(convert<Total>(x)); }

  static Total fold_pairwise(const T* run, std::size_t length) {
    constexpr std::size_t longest_serial_run = 16;
    if (length > longest_serial_run)
      return Rule::combine(fold_pairwise(run, length / 2),
                           fold_pairwise(run + length / 2, length - length / 2));
    Total total = term(run[0]);
    for (std::size_t i = 1; i < length; ++i) total = Rule::combine(total, term(run[i]));
    return total;
  }

  static HWY_INLINE Total total_of(const T* run, std::size_t length,
                                   [[maybe_unused]] const char* ahead = nullptr) {
    if constexpr (is_plain) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
      if constexpr (scalar::Float<T>) {
        constexpr std::size_t wide = partial_bytes / sizeof(T);
        if (length >= 2 * wide) return VectorRule<Rule>::template fold<wide>(run, length, ahead);
        if (length >= narrow_lanes) return VectorRule<Rule>::template fold<narrow_lanes>(run, length);
      }
#endif
      return fold_run<Rule>(run, length);
    } else if constexpr (is_real_product) {
      Wide product;
      fold(&product, run, 1, length);
      return product;
    } else {
      return fold_pairwise(run, length);
    }
  }

  /// A length that is known here lets the compiler work on several short rows at once.
  template <std::size_t Length>
  static void fold_short_rows(T* HWY_RESTRICT out, const T* HWY_RESTRICT values, std::size_t rows,
                              std::size_t length) {
    if constexpr (Length > 2) {
      if (length < Length) return fold_short_rows<Length - 1>(out, values, rows, length);
    }
    for (std::size_t row = 0; row < rows; ++row) out[row] = fold_run<Rule>(values + row * Length, Length);
  }

  static void fold(void* out, const void* values, std::size_t rows, std::size_t length) {
    if constexpr (is_plain && scalar::Float<T>) {
      if (length > 1 && length < narrow_lanes)
        return fold_short_rows<narrow_lanes - 1>(static_cast<T*>(out), static_cast<const T*>(values), rows,
                                                 length);
    }
    if constexpr (is_real_product && !is_plain) {
      scaled_products(storage_dtype<T>)->fold(out, values, rows, length);
    } else {
      for (std::size_t row = 0; row < rows; ++row)
        static_cast<Total*>(out)[row] = total_of(static_cast<const T*>(values) + row * length, length);
    }
  }

  struct Start {
    static HWY_INLINE Total apply(T x) { return term(x); }
  };
  struct Absorb {
    static HWY_INLINE Total apply(Total total, T x) { return Rule::combine(total, term(x)); }
  };
  struct Merge {
    static HWY_INLINE Total apply(Total a, Total b) { return Rule::combine(a, b); }
  };

  static void finish(void* results, const void* totals, std::size_t count, double terms) {
    if constexpr (is_plain) {
      AMBIDEX_INDEPENDENT_ITERATIONS
      for (std::size_t i = 0; i < count; ++i)
        static_cast<T*>(results)[i] = Rule::finish(static_cast<const T*>(totals)[i], terms);
      return;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const T result = Rule::finish(static_cast<const Total*>(totals)[i], terms);
      std::memcpy(static_cast<T*>(results) + i, &result, sizeof result);
    }
  }

  static Accumulation accumulation() {
    Accumulation steps = {.total_bytes = sizeof(Total),
                          .fold = fold,
                          .start = loop<Start, 1, T>,
                          .absorb = loop<Absorb, 2, T, Total, scalar::Float<Total>>,
                          .merge = loop<Merge, 2, Total, Total, scalar::Float<Total>>,
                          .finish = finish};
    const auto identity = convert<Total>(Rule::identity);
    std::memcpy(steps.identity.data(), &identity, sizeof identity);
    return steps;
  }
};

/// The second pass of a variance, with the bits that its two reductions would have apart.
template <scalar::Float T>
struct SquaresWithSum {
  using Squares = Steps<scalar::SumOfSquares<T>, T>;
  using Sums = Steps<scalar::Sum<T>, T>;

  template <std::size_t Length>
  static void fold_short_rows(T* HWY_RESTRICT squares, T* HWY_RESTRICT sums, const T* HWY_RESTRICT values,
                              std::size_t rows, std::size_t length) {
    if constexpr (Length > 1) {
      if (length < Length) return fold_short_rows<Length - 1>(squares, sums, values, rows, length);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      squares[row] = fold_run<scalar::SumOfSquares<T>>(values + row * Length, Length);
      sums[row] = fold_run<scalar::Sum<T>>(values + row * Length, Length);
    }
  }

  static void fold(void* squares, void* sums, const void* values, std::size_t rows, std::size_t length,
                   const char* ahead) {
    if (length < narrow_lanes)
      return fold_short_rows<narrow_lanes - 1>(static_cast<T*>(squares), static_cast<T*>(sums),
                                               static_cast<const T*>(values), rows, length);
    const std::size_t bytes = length * sizeof(T);
    for (std::size_t row = 0; row < rows; ++row, ahead += bytes) {
      const T* run = static_cast<const T*>(values) + row * length;
      if (bytes < 2 * partial_bytes) fetch(ahead, bytes);
      const T own_squares = Squares::total_of(run, length, ahead);
      static_cast<T*>(sums)[row] = Sums::total_of(run, length, ahead + bytes / 2);
      static_cast<T*>(squares)[row] = own_squares;
    }
  }

  static void absorb(void* squares, void* sums, const void* values, std::size_t count, const char* ahead) {
    constexpr std::size_t stretch = partial_bytes / sizeof(T);
    const auto absorb_range = [&](std::size_t first, std::size_t length) HWY_ATTR {
      AMBIDEX_INDEPENDENT_ITERATIONS
      for (std::size_t i = 0; i < length; ++i) {
        const T x = static_cast<const T*>(values)[first + i];
        static_cast<T*>(squares)[first + i] += x * x;
        static_cast<T*>(sums)[first + i] += x;
      }
    };
    std::size_t done = 0;
    for (; done + stretch <= count; done += stretch) {
      fetch(ahead + done * sizeof(T), partial_bytes);
      absorb_range(done, stretch);
    }
    absorb_range(done, count - done);
  }
};

template <class Rule>
struct Reduction {
  using T = typename Rule::Element;
  using Plain = Steps<Rule, T>;
  using Careful = Steps<Rule, typename Rule::Total>;
  static constexpr bool is_product = std::is_same_v<Rule, scalar::Product<T>>;
  static constexpr int range_flags = FE_OVERFLOW | (Rule::can_underflow ? FE_UNDERFLOW : 0);

  static HWY_INLINE bool is_harmed(const void* results, std::size_t count, int raised_flags) {
    const auto* values = static_cast<const T*>(results);
    unsigned found = 0;
    for (std::size_t i = 0; i < count; ++i) {
      found |= scalar::isfinite(values[i]) ? 0 : FE_OVERFLOW;
      if constexpr (Rule::can_underflow) found |= scalar::is_tiny(values[i]) ? FE_UNDERFLOW : 0;
    }
    return (found & raised_flags) != 0;
  }

  /// A sum is first tried without a watch, which would cost a small one a tenth of its time.
  static void fold(void* out, const void* values, std::size_t rows, std::size_t length) {
    const auto terms = static_cast<double>(length);
    const auto run_plainly = [&]() HWY_ATTR {
      Plain::fold(out, values, rows, length);
      if constexpr (std::is_same_v<Rule, scalar::Mean<T>>) Plain::finish(out, out, rows, terms);
    };
    if constexpr (!is_product) {
      run_plainly();
      if (!is_harmed(out, rows, range_flags)) return;
    }
    const RangeWatch watch(range_flags);
    run_plainly();
    if (watch.raised() == 0) return;
    for (std::size_t row = 0; row < rows; ++row) {
      static_cast<T*>(out)[row] =
          Rule::finish(Careful::total_of(static_cast<const T*>(values) + row * length, length), terms);
    }
  }

  static void enter(Kernels& table, Op op) {
    static const Accumulation wide = Careful::accumulation();
    static const Accumulation plain = [] {
      Accumulation steps = Plain::accumulation();
      if (!std::is_same_v<Rule, scalar::SumOfSquares<T>>) steps.start = nullptr;
      if constexpr (scalar::Float<T> && std::is_same_v<Rule, scalar::SumOfSquares<T>>) {
        steps.fold_with_sum = SquaresWithSum<T>::fold;
        steps.absorb_with_sum = SquaresWithSum<T>::absorb;
      }
      steps.wide = &wide;
      steps.range_flags = range_flags;
      if (!is_product) steps.is_harmed = is_harmed;
      return steps;
    }();
    table.fold[static_cast<std::size_t>(op)][static_cast<std::size_t>(storage_dtype<T>)] = fold;
    table.accumulation[static_cast<std::size_t>(op)][static_cast<std::size_t>(storage_dtype<T>)] = &plain;
  }
};

void fill(Kernels& table) {
  for_each_storage_type([&]<class T>(T) {
    if constexpr (is_floating(storage_dtype<T>)) {
      Reduction<scalar::Sum<T>>::enter(table, Op::add);
      Reduction<scalar::Mean<T>>::enter(table, Op::mean);
      Reduction<scalar::SumOfSquares<T>>::enter(table, Op::sum_of_squares);
      Reduction<scalar::Product<T>>::enter(table, Op::multiply);
    }
  });
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_total_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
