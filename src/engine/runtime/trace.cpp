#include "engine/runtime/trace.hpp"

#include "base/text.hpp"

namespace ambidex::engine {

void Trace::add(const Step& step, const Work& work) {
  if (work.operations > largest_work.operations) largest_work = work;
  const std::string key = text("{} {} {}", to_string(step.device), step.pinned, step.description);
  if (!rows_.contains(key)) {
    steps.push_back(step);
    rows_[key] = steps.size() - 1;
    return;
  }
  Step& row = steps[rows_[key]];
  ++row.calls;
  row.uploaded_bytes += step.uploaded_bytes;
  row.downloaded_bytes += step.downloaded_bytes;
  for (const auto part : {&Step::cpu_seconds, &Step::gpu_seconds}) {
    if (row.*part) *(row.*part) += (step.*part).value_or(0);
  }
  for (const auto part : {&Times::starting, &Times::copying, &Times::compiling, &Times::computing})
    row.measured.*part += step.measured.*part;
}

}  // namespace ambidex::engine
