// What a profiler has recorded.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ambidex/profiling.hpp"
#include "engine/graph/work.hpp"

namespace ambidex::engine {

/// The steps that ended while it was among the runtime's traces. Reading it needs the evaluation lock.
class Trace {
 public:
  /// Repeats of one step on one device share a row.
  void add(const Step& step, const Work& work);

  std::vector<Step> steps;
  Work largest_work;  ///< By operations.

 private:
  std::unordered_map<std::string, std::size_t> rows_;
};

}  // namespace ambidex::engine
