#include "engine/runtime/explain.hpp"

#include <algorithm>

#include "engine/runtime/choice.hpp"

namespace ambidex::engine {
namespace {

using Action = PlanStep::Action;

/// Follows where each buffer of a plan would be.
class DryRun {
 public:
  DryRun(Runtime& runtime, const Capture& nodes)
      : runtime_(runtime), nodes_(nodes), graph_(nodes.structure()) {
    for (Slot slot = 0; slot < graph_.nodes.size(); ++slot) {
      const Node& node = nodes[slot];
      buffers_.push_back(node.is_data() ? residency_of(*node.buffer)
                                        : Residency{static_cast<double>(node.bytes())});
    }
  }

  Step play(const PlanStep& step) {
    const Job job = job_of(step);
    const std::vector<std::pair<Slot, bool>> used = storages_of(step);
    const Situation situation = survey(job, history_, [&](FunctionRef<void(const Residency&, bool)> visit) {
      for (const auto& [storage, written] : used) visit(buffers_[storage], written);
    });
    Step row = describe(runtime_, job, situation, history_);
    const Choice choice = foresee_choice(runtime_, job, situation, history_);
    const bool on_gpu = choice.device == Device::gpu;
    row.device = choice.device;
    row.uploaded_bytes = static_cast<std::int64_t>(on_gpu ? situation.upload_bytes : 0);
    row.downloaded_bytes = static_cast<std::int64_t>(on_gpu ? 0 : situation.download_bytes);
    for (const auto& [storage, written] : used) {
      Residency& buffer = buffers_[storage];
      buffer = {buffer.bytes, !on_gpu || (buffer.on_cpu && !written), on_gpu || (buffer.on_gpu && !written),
                choice.forgone_seconds};
    }
    for (const Slot result : step.results) {
      if (graph_[result].overwrites) buffers_[result] = buffers_[used.front().first];
    }
    return row;
  }

 private:
  /// Its arrays may be pending, which is enough to describe it.
  Job job_of(const PlanStep& step) const {
    Node& result = nodes_[step.results.front()];
    Job job = {"", step.kernel.work, {}, {share(result)}, result.pin};
    if (step.has_kernel()) {
      job.kernel = &step.kernel;
      job.launch = &step.kernel.launch;
      return job;
    }
    job.name = result.primitive->name();
    job.work = result.primitive->work();
    for (std::size_t i = 0; i < result.input_count; ++i) {
      if (&result.input(i) != overwritten_input(result)) job.reads.push_back(result.input(i));
    }
    return job;
  }

  /// Each buffer once, and whether it is written. A write counts as in place.
  std::vector<std::pair<Slot, bool>> storages_of(const PlanStep& step) const {
    std::vector<std::pair<Slot, bool>> used;
    const auto add = [&](Slot storage, bool written) {
      if (std::ranges::find(used, storage, &std::pair<Slot, bool>::first) == used.end())
        used.emplace_back(storage, written);
    };
    for (const Slot result : step.results)
      add(graph_[result].overwrites ? graph_[graph_.overwritten(result)].storage : result, true);
    for (std::size_t i = 0; i < step.kernel.inputs.size(); ++i) {
      if (step.kernel.launch.inputs[i].data != nullptr) add(graph_[step.kernel.inputs[i]].storage, false);
    }
    for (const Slot table : step.kernel.tables) add(graph_[table].storage, false);
    if (step.action != Action::primitive) return used;
    for (const Member& member : step.members) add(graph_[member.slot].storage, false);
    return used;
  }

  Runtime& runtime_;
  const Capture& nodes_;
  const Structure& graph_;
  GpuHistory history_ = runtime_.history;
  std::vector<Residency> buffers_;  ///< For each storage.
};

}  // namespace

std::vector<Step> explain_plan(Runtime& runtime, const Array& array) {
  // These may warn, and a handler must not change the graph once it is captured.
  runtime.gpu().find_card();
  runtime.profile();
  Capture nodes;
  nodes.take({.values = {&array, 1}}, runtime.reused_recipes);
  const std::shared_ptr<PlanCache::Entry> entry = runtime.plans.find(nodes.structure());
  DryRun run(runtime, nodes);
  std::vector<Step> rows;
  for (const PlanStep& step : entry->plan.steps) {
    if (step.action != Action::alias) rows.push_back(run.play(step));
  }
  return rows;
}

}  // namespace ambidex::engine
