#include "io/access/progress.hpp"

#include <algorithm>

#include "base/notify.hpp"

namespace ambidex::io {

void Progress::begin(std::int64_t units, double share) {
  from_ = to_;
  to_ = std::min(1.0, from_ + share * (1 - from_));
  total_ = std::max<std::int64_t>(units, 1);
  done_ = 0;
}

void Progress::advance(std::int64_t units) {
  const std::int64_t done = done_ += units;
  if (std::this_thread::get_id() != owner_) return;
  poll_interrupt();
  if (report_)
    report_(std::min(to_, from_ + (to_ - from_) * static_cast<double>(done) / static_cast<double>(total_)));
}

void Progress::finish() const {
  if (report_) report_(1);
}

}  // namespace ambidex::io
