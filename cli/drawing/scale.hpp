// Placing values along an axis or a colour bar, and choosing its ticks.
#pragma once

#include <string>
#include <vector>

namespace ambidex::cli {

struct Tick {
  double share;
  std::string label;
};

/// It works in long double, in which no range of doubles overflows.
class Scale {
 public:
  enum class Kind { linear, whole, logarithmic };

  /// A range of one value is widened. `margin` is a share of the range to add at each end.
  Scale(double first, double last, Kind kind, double margin = 0);

  /// 0 at the first end and 1 at the last.
  double share(double value) const;
  /// At round values, and no more than about `most`.
  std::vector<Tick> ticks(double most) const;

 private:
  Kind kind_;
  long double first_;
  long double last_;
};

}  // namespace ambidex::cli
