// From a Structure to its Plan.
#pragma once

#include <memory>
#include <unordered_map>

#include "engine/schedule/plan.hpp"

namespace ambidex::engine {

/// A pure function: equal structures give equal plans.
Plan schedule(const Structure& structure);

/// The plans of recent structures, in a bounded amount of memory. One that is in use outlives its place here.
class PlanCache {
 public:
  struct Entry {
    Structure structure;
    Plan plan;
    bool is_compiled = false;  ///< Whether its kernels have been sent for compiling.
  };

  std::shared_ptr<Entry> find(const Structure& structure);

  /// How many plans it has had to make.
  std::uint64_t misses() const { return misses_; }

 private:
  using Entries = std::unordered_map<std::uint64_t, std::shared_ptr<Entry>>;

  // When the newer generation is full, it replaces the older, so what is still in use is never lost.
  Entries newer_;
  Entries older_;
  std::size_t newer_nodes_ = 0;
  std::uint64_t misses_ = 0;
};

}  // namespace ambidex::engine
