#include "engine/record/evaluate.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "engine/graph/lock.hpp"
#include "engine/graph/product.hpp"
#include "engine/graph/scaled_products.hpp"
#include "engine/record/limits.hpp"
#include "engine/record/loop.hpp"
#include "engine/runtime/job.hpp"
#include "engine/schedule/fusion.hpp"

namespace ambidex::engine {
namespace {

constexpr std::size_t most_results = 8;
// A value that a broadcast would compute this many times over is stored first.
constexpr std::int64_t wasteful_repeats = 4;
// Fewer than this stay in a second-level cache, where their order matters little.
constexpr std::int64_t cpu_cached_elements = 1 << 16;
constexpr std::int64_t gpu_cached_elements = 1 << 21;

/// Whether the pending `input` must be data before the kernel that computes `user` can run.
bool must_precede(const Graph& graph, const Node& user, const Node& input, bool is_root) {
  if (input.is_data() || input.varies) return false;
  if (input.kind() > Kind::map || user.kind() == Kind::product) return true;
  if (input.kind() != Kind::map) return false;
  if (input.pin != Device::automatic && input.pin != user.pin) return true;
  if (expands(input)) return false;
  const bool repeated = user.kind() == Kind::map && user.size / wasteful_repeats >= input.size;
  return repeated || (input.was_fused && !is_root && graph.is_held_outside(input));
}

/// A node to store, after every node of a lower level.
struct PlannedNode {
  int level;
  Array array;
};

std::vector<PlannedNode> plan(std::span<const Array> roots, bool store_root_maps) {
  const Graph graph(roots, Graph::Reach::pending);
  if (absorb_sums(graph)) return plan(roots, store_root_maps);
  struct Note {
    int level = 0;
    bool is_root = false;
    bool store = false;
  };
  std::vector<Note> notes(graph.nodes().size());
  for (const Array& root : roots) {
    const Node& node = node_of(root);
    notes[node.slot] = {0, true, store_root_maps || node.kind() > Kind::map};
  }
  for (const Node* node : graph.nodes()) {
    for (std::size_t i = 0; i < node->input_count(); ++i) {
      Note& input = notes[node_of(node->inputs[i]).slot];
      const bool precedes = must_precede(graph, *node, node_of(node->inputs[i]), input.is_root);
      input.store = input.store || precedes;
      notes[node->slot].level = std::max(notes[node->slot].level, input.level + (precedes ? 1 : 0));
    }
  }
  std::vector<PlannedNode> steps;
  for (Node* node : graph.nodes()) {
    if (notes[node->slot].store && !node->is_data()) steps.push_back({notes[node->slot].level, share(*node)});
  }
  std::stable_sort(steps.begin(), steps.end(),
                   [](const PlannedNode& a, const PlannedNode& b) { return a.level < b.level; });
  return steps;
}

const Shape& loop_shape(const Node& node) {
  return node.kind() == Kind::reduce ? node.inputs[0].shape() : node.shape();
}

/// The axes along which the inputs that fill the loop lie consecutively.
AxisMask memory_directions(const Array& array) {
  const Node& node = node_of(array);
  const Graph graph({node.kind() == Kind::reduce ? node.inputs.data() : &array, 1}, Graph::Reach::fused);
  AxisMask directions = 0;
  for (const Node* input : graph.nodes()) {
    if (!input->is_data() || input->shape() != loop_shape(node)) continue;
    for (std::size_t axis = 0; axis < input->shape().size(); ++axis) {
      if (input->shape()[axis] > 1 && input->layout.strides[axis] == 1) directions |= axis_bit(axis);
    }
  }
  return directions;
}

/// Whether only sharing a kernel would make it transpose, which costs more than a pass of its own.
bool run_crosswise(const Array& a, const Array& b) {
  const std::int64_t cached = node_of(a).pin == Device::gpu ? gpu_cached_elements : cpu_cached_elements;
  if (element_count(loop_shape(node_of(a))) < cached) return false;
  const AxisMask first = memory_directions(a);
  const AxisMask second = memory_directions(b);
  return first != 0 && second != 0 && (first & second) == 0;
}

bool can_share_kernel(const Array& first, const Array& second) {
  const Node& a = node_of(first);
  const Node& b = node_of(second);
  const bool same_kind = a.kind() == b.kind() && (a.kind() == Kind::map || a.kind() == Kind::reduce);
  return same_kind && a.pin == b.pin && a.reduced == b.reduced && loop_shape(a) == loop_shape(b) &&
         !run_crosswise(first, second);
}

/// Removes the step at `first` from the plan, with the later ones that can run in the same kernel.
std::vector<Array> take_group(std::vector<PlannedNode>& steps, std::size_t first) {
  std::vector<Array> group;
  group.push_back(std::move(steps[first].array));
  for (std::size_t i = first + 1; i < steps.size() && steps[i].level == steps[first].level; ++i) {
    if (group.size() == most_results) break;
    if (can_share_kernel(group.front(), steps[i].array)) group.push_back(std::move(steps[i].array));
  }
  return group;
}

/// An address with the alignment that the node will have on the GPU, from which its kernel can be compiled
/// before it has memory there.
char* placeholder_address(const Node& node) {
  constexpr std::uintptr_t gpu_alignment = 256;
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(node.buffer.get()) * gpu_alignment;
  return reinterpret_cast<char*>(start +
                                 static_cast<std::uintptr_t>(node.layout.offset) * itemsize(node.dtype));
}

void note_fused(const Graph& graph) {
  for (Node* node : graph.nodes()) {
    if (node->kind() == Kind::map) node->was_fused = true;
  }
}

void run_maps(std::span<const Array> group, bool wanted_on_host) {
  const Node& first = node_of(group.front());
  const Graph graph(group, Graph::Reach::fused);
  Fusion fusion = fuse(graph, group, first.shape());
  const std::vector<Strides> strides(group.size(), result_strides(fusion));
  std::vector<Array> results;
  if (Node* spare = group.size() == 1 ? find_spare_input(graph, fusion, strides.front()) : nullptr) {
    results.push_back(share(*spare));
    fusion.launch.interruptible = false;
  } else {
    for (const Array& array : group)
      results.push_back(blank_array(first.shape(), array.dtype(), strides.front()));
  }
  note_fused(graph);
  run_fusion(fusion, {"element-wise work", {}, {}, results, first.pin, wanted_on_host}, strides);
  for (std::size_t i = 0; i < group.size(); ++i) publish(node_of(group[i]), results[i]);
}

void run_reductions(std::span<const Array> group, bool wanted_on_host) {
  const Node& first = node_of(group.front());
  std::vector<Array> values;
  std::vector<Array> results;
  for (const Array& array : group) {
    values.push_back(node_of(array).inputs[0]);
    results.push_back(blank_array(array.shape(), array.dtype()));
  }
  const Graph graph(values, Graph::Reach::fused);
  Fusion fusion = fuse(graph, values, loop_shape(first));
  fusion.launch.reduced = first.reduced;
  for (std::size_t i = 0; i < group.size(); ++i)
    fusion.launch.program.results[i].combine = node_of(group[i]).op;
  const Shape kept = reduced_shape(loop_shape(first), first.reduced, true);
  const std::vector<Strides> strides(group.size(),
                                     broadcast_strides(kept, row_major_strides(kept), kept.size()));
  note_fused(graph);
  run_fusion(fusion, {"reduction", {}, {}, results, first.pin, wanted_on_host}, strides);
  for (std::size_t i = 0; i < group.size(); ++i) publish(node_of(group[i]), results[i]);
}

void run_plan(std::vector<PlannedNode> steps, bool wanted_on_host) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (node_of(steps[i].array).is_data()) continue;  // An earlier group took it.
    const bool is_final = wanted_on_host && steps[i].level == steps.back().level;
    const std::vector<Array> group = take_group(steps, i);
    switch (node_of(group.front()).kind()) {
      case Kind::product: run_product(node_of(group.front()), is_final); break;
      case Kind::reduce: run_reductions(group, is_final); break;
      default: run_maps(group, is_final);
    }
  }
}

}  // namespace

void run_fusion(Fusion& fusion, Job job, std::span<const Strides> target_strides) {
  for (const std::vector<Node*>* nodes : {&fusion.inputs, &fusion.tables}) {
    for (Node* node : *nodes) {
      if (node != nullptr) job.reads.push_back(share(*node));
    }
  }
  job.work = fusion.work;
  job.launch = &fusion.launch;
  for (std::size_t i = 0; i < job.writes.size(); ++i) {
    fusion.launch.outputs.push_back({nullptr, 0, job.writes[i].dtype(), target_strides[i]});
    job.work.bytes += static_cast<double>(node_of(job.writes[i]).bytes());
  }
  backend::Launch& call = fusion.launch;
  const auto bind = [&](FunctionRef<char*(const Node&)> address) {
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      if (fusion.inputs[i] != nullptr) call.inputs[i].data = address(*fusion.inputs[i]);
    }
    for (std::size_t i = 0; i < call.tables.size(); ++i) call.tables[i].data = address(*fusion.tables[i]);
    for (std::size_t i = 0; i < call.outputs.size(); ++i)
      call.outputs[i].data = address(node_of(job.writes[i]));
  };
  bind([](const Node& node) { return placeholder_address(node); });
  bool simplified = false;
  execute(job, [&](const Site& site) {
    bind([&](const Node& node) { return node.address(site.device); });
    if (!std::exchange(simplified, true)) backend::simplify(call);
    return site.backend.run(call);
  });
}

void evaluate_prerequisites(std::span<const Array> values) { run_plan(plan(values, false), false); }

void publish(Node& node, const Array& result) {
  if (node.is_data()) return;  // A signal handler may have evaluated it during an interrupt check.
  const Node& source = node_of(result);
  node.layout.strides = source.layout.strides;
  node.layout.offset = source.layout.offset;
  node.buffer = source.buffer;
  node.state.store(Kind::data, std::memory_order_release);
  node.inputs = {};
}

void evaluate(std::span<const Array> roots, bool wanted_on_host) {
  if (std::all_of(roots.begin(), roots.end(), [](const Array& root) { return node_of(root).is_data(); }))
    return;
  if (std::any_of(roots.begin(), roots.end(), [](const Array& root) { return node_of(root).varies; }))
    refuse_loop_variable();
  const Lock lock;
  run_plan(plan(roots, true), wanted_on_host);
}

void evaluate_into(const Array& target, const Array& value, bool wanted_on_host) {
  if (target.size() == 0) return;
  const Lock lock;
  const Node& source = node_of(value);
  if (source.varies) refuse_loop_variable();
  const bool repeated = source.kind() == Kind::map && target.size() / wasteful_repeats >= source.size;
  if (source.has_inputs()) run_plan(plan({&value, 1}, repeated), false);
  const Graph graph({&value, 1}, Graph::Reach::fused);
  Fusion fusion = fuse(graph, {&value, 1}, target.shape());
  const Node& destination = node_of(target);
  fusion.launch.interruptible = destination.buffer->is_blank();
  note_fused(graph);
  const Device pin = source.is_data() || source.pin == Device::automatic ? current_device() : source.pin;
  run_fusion(fusion, {"copy", {}, {}, {target}, pin, wanted_on_host}, {&destination.layout.strides, 1});
}

const Array& stored(const Array& x) {
  evaluate({&x, 1});
  return x;
}

Array packed_copy(const Array& x, const std::optional<Strides>& strides) {
  Array result = blank_array(x.shape(), x.dtype(), strides);
  evaluate_into(result, x);
  return result;
}

Array packed(const Array& x) {
  return is_row_major(x.shape(), node_of(stored(x)).layout.strides) ? x : packed_copy(x);
}

Array on_host(const Array& x) {
  evaluate({&x, 1}, true);
  const Node& node = node_of(x);
  const bool lies_elsewhere = node.buffer->is_exposed() && node.buffer->home() == Device::gpu;
  if (!lies_elsewhere && node.buffer->is_on(Device::cpu)) return x;
  const Lock lock;
  Array result = x;
  if (lies_elsewhere || node.bytes() < node.buffer->bytes() / 2) {
    // Only the elements that are asked for make the journey.
    const Use use(Device::gpu);
    result = packed_copy(x);
  }
  bring("read", result, Device::cpu);
  return result;
}

}  // namespace ambidex::engine
