// Tells whether arithmetic on this thread has left the range of its type. The processor notes that at no
// cost, and does not confuse it with a zero, Inf or NaN that was in the data.
#pragma once

#include <cfenv>

namespace ambidex::cpu {

/// Watches some of FE_OVERFLOW and FE_UNDERFLOW while it lives. Flags that the program had set stay set.
class RangeWatch {
 public:
  explicit RangeWatch(int flags) : flags_(flags), earlier_(take()) {}
  ~RangeWatch() {
    if (earlier_ != 0) std::fesetexceptflag(&saved_, earlier_);
  }
  RangeWatch(const RangeWatch&) = delete;
  RangeWatch& operator=(const RangeWatch&) = delete;

  /// The flags raised since the last call. The arithmetic must have stored its results, or the compiler may
  /// postpone it.
  int raised() const {
    const int found = flags_ == 0 ? 0 : std::fetestexcept(flags_);
    if (found != 0) std::feclearexcept(found);
    return found;
  }

 private:
  int take() {
    if (flags_ == 0 || std::fetestexcept(flags_) == 0) return 0;
    std::fegetexceptflag(&saved_, flags_);
    return raised();
  }

  int flags_;
  std::fexcept_t saved_ = {};
  int earlier_;
};

}  // namespace ambidex::cpu
