// The most recently used plans of one kind.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace ambidex::backend {

/// Keeps a bounded number of plans, whose tables take a bounded amount of memory; the latest is always kept.
/// A `Plan` is made from its `Key`, and has `table_bytes`. One that is in use outlives its place here.
template <class Key, class Plan>
class PlanCache {
 public:
  static constexpr std::size_t most_plans = 32;
  static constexpr std::size_t most_table_bytes = std::size_t{256} << 20;

  std::shared_ptr<const Plan> find(const Key& key) {
    const auto found =
        std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) { return entry.key == key; });
    if (found != entries_.end()) {
      std::rotate(entries_.begin(), found, found + 1);
      return entries_.front().plan;
    }
    std::shared_ptr<const Plan> plan = std::make_shared<Plan>(key);
    entries_.insert(entries_.begin(), {key, plan});
    std::size_t bytes = 0;
    for (const Entry& entry : entries_) bytes += entry.plan->table_bytes;
    while (entries_.size() > most_plans || (entries_.size() > 1 && bytes > most_table_bytes)) {
      bytes -= entries_.back().plan->table_bytes;
      entries_.pop_back();
    }
    return plan;
  }

  std::size_t size() const { return entries_.size(); }
  void clear() noexcept { entries_.clear(); }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Plan> plan;
  };
  std::vector<Entry> entries_;  ///< From the most recently used.
};

}  // namespace ambidex::backend
