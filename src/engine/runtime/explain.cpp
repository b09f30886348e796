#include "engine/runtime/explain.hpp"

#include <map>

#include "engine/graph/graph.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/machine.hpp"

namespace ambidex::engine {
namespace {

class DryRun {
 public:
  DryRun() {
    history_.is_dry_run = true;
    current = this;
  }
  ~DryRun() { current = nullptr; }
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;

  void play(const Job& job) {
    const auto find = [&](const Buffer& buffer) {
      const auto found = imagined_.find(&buffer);
      return found != imagined_.end() ? found->second : residency_of(buffer);
    };
    const Situation situation = survey(job, find);
    Step& step = steps.emplace_back(describe(job, situation, history_));
    const Choice choice = choose(job, find, history_);
    const bool on_gpu = choice.device == Device::gpu;
    step.device = choice.device;
    step.uploaded_bytes = static_cast<std::int64_t>(on_gpu ? situation.upload_bytes : 0);
    step.downloaded_bytes = static_cast<std::int64_t>(on_gpu ? 0 : situation.download_bytes);
    each_buffer(job, [&](const Buffer& buffer, bool written) {
      const Residency old = find(buffer);
      if (buffer.is_exposed()) return;
      imagined_[&buffer] = {!on_gpu || (old.on_cpu && !written), on_gpu || (old.on_gpu && !written),
                            choice.forgone_seconds};
    });
    // A new buffer must not take the address of one that has died.
    kept_.insert(kept_.end(), job.writes.begin(), job.writes.end());
  }

  static inline DryRun* current = nullptr;
  std::vector<Step> steps;

 private:
  GpuHistory history_ = gpu_history();
  std::map<const Buffer*, Residency> imagined_;
  std::vector<Array> kept_;
};

Array copy_of_pending(const Node& node, const std::vector<Array>& copies) {
  Array array = Access::adopt(new Node(node.kind(), node.dtype, node.shape()));
  Node& copy = node_of(array);
  copy.op = node.op;
  copy.pin = node.pin;
  copy.layout = node.layout;
  copy.value = node.value;
  copy.reduced = node.reduced;
  copy.weight = node.weight;
  copy.held_bytes = node.held_bytes;
  copy.varies = node.varies;
  copy.was_fused = node.was_fused;
  for (std::size_t i = 0; i < node.input_count(); ++i) copy.inputs[i] = copies[node_of(node.inputs[i]).slot];
  return array;
}

/// Handles on the copies of the nodes that the program holds, since the plan depends on that. The root is
/// last.
std::vector<Array> copy_graph(const Array& root) {
  const Graph graph({&root, 1}, Graph::Reach::pending);
  std::vector<Array> copies;
  std::vector<Array> held;
  for (Node* node : graph.nodes()) {
    const bool is_held = graph.is_held_outside(*node);
    copies.push_back(node->is_data() ? share(*node) : copy_of_pending(*node, copies));
    if (is_held) held.push_back(copies.back());
  }
  return held;
}

}  // namespace

std::vector<Step> dry_run(const Array& array) {
  const Lock lock;
  current_profile();  // It may warn, and a handler's own work must not be part of the dry run.
  const std::vector<Array> held = copy_graph(array);
  DryRun run;
  evaluate({&held.back(), 1});
  return std::move(run.steps);
}

bool play_in_dry_run(const Job& job) {
  if (DryRun::current != nullptr) DryRun::current->play(job);
  return DryRun::current != nullptr;
}

}  // namespace ambidex::engine
