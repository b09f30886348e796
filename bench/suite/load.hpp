// How much of the processors other programs take while the benchmark runs.
#pragma once

#include <optional>

namespace bench {

class LoadMeter {
 public:
  /// Since construction, and of the processors that this process may run on. Absent if the system does not
  /// say.
  std::optional<double> share_of_others() const;

 private:
  /// In seconds.
  struct Usage {
    double available = 0;
    double busy = 0;
    double own = 0;
  };
  static Usage usage_so_far();

  Usage start_ = usage_so_far();
};

}  // namespace bench
