// How a thread keeps the results of a reduction. It combines a short run of terms in their own type, and then
// adds the run to a total of unlimited range. A run that has left its type's range is done again, term by
// term, straight into the total. base/scalar/totals.hpp describes the rules.

using scalar::convert;

template <class Rule>
struct Checked : Rule {
  static constexpr bool is_checked = true;
  static int neutral() { return Rule::identity; }
};

/// For extremes and integers, which cannot leave their range. Generated code adds `combine` and `neutral`.
template <class T>
struct Unchecked {
  using Total = T;
  static constexpr bool is_checked = false;
  static T term(T x) { return x; }
  static T finish(T total, double) { return total; }
  static bool underflows(T, T) { return false; }
};

template <class T, class Rule>
struct Accumulator {
  using Total = typename Rule::Total;
  Pack<T> run;
  Pack<Total> total;

  __forceinline__ void restart_run() {
#pragma unroll
    for (int i = 0; i < lanes; ++i) run.lane[i] = convert<T>(Rule::neutral());
  }
  __forceinline__ void restart_total() {
#pragma unroll
    for (int i = 0; i < lanes; ++i) total.lane[i] = convert<Total>(Rule::neutral());
  }

  /// Sets `is_doubtful` if the run may have lost digits.
  __forceinline__ void extend_run(int lane, T element, bool& is_doubtful) {
    run.lane[lane] = Rule::combine(run.lane[lane], Rule::term(element));
    is_doubtful |= Rule::underflows(run.lane[lane], element);
  }

  /// Whether a run may have overflowed, to the harm of the total `to`.
  __forceinline__ bool may_have_overflowed(int lane, int to) const {
    if constexpr (Rule::is_checked) {
      return !scalar::isfinite(run.lane[lane]) && !scalar::has_nan(total.lane[to]);
    } else {
      return false;
    }
  }

  __forceinline__ void merge(int to, Total other) { total.lane[to] = Rule::combine(total.lane[to], other); }
  __forceinline__ void close_run(int lane, int to) { merge(to, convert<Total>(run.lane[lane])); }
  __forceinline__ void extend_total(int to, T element) { merge(to, Rule::term(convert<Total>(element))); }
};
