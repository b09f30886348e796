// The scheduler only orders the steps so that writes can be in place. Whether one is, is decided here from
// the reference counts, so no mistake in a plan can change an array that the program still sees.
#include "engine/runtime/run_plan.hpp"

#include <algorithm>

#include "engine/graph/overlap.hpp"
#include "engine/runtime/calls.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/frame.hpp"
#include "engine/runtime/tape.hpp"
#include "engine/schedule/fusion.hpp"

namespace ambidex::engine {
namespace {

using Action = PlanStep::Action;

// A launch of a loop takes about this many additions, so that an interrupt is seen and no display watchdog
// fires.
constexpr double operations_per_launch = 1e12;
constexpr double most_rounds_per_launch = 1 << 14;
constexpr double largest_batched_bytes = 32 << 20;

/// The data array whose buffer holds the elements of `node`, which is data or a view of data.
Node& stored_node(Node& node) { return node.kind() == Kind::view ? node_of(node.input(0)) : node; }

class PlanRun {
 public:
  PlanRun(Runtime& runtime, const Request& request, Workspace& workspace)
      : runtime_(runtime), request_(request), nodes_(workspace.capture), launch_(workspace.launch) {}

  /// Returns false if a signal or warning handler has evaluated something meanwhile, which leaves the rest of
  /// the plan out of date.
  bool run() {
    const std::uint64_t evaluation = ++runtime_.evaluations;
    nodes_.take(request_, runtime_.reused_recipes);
    const std::shared_ptr<PlanCache::Entry> entry = runtime_.plans.find(nodes_.structure());
    if (!entry->is_compiled && is_bound_for_gpu()) compile_later_steps(*entry);
    for (std::span<const PlanStep> steps = entry->plan.steps; !steps.empty();) {
      if (runtime_.evaluations != evaluation) return false;
      is_followed_ = steps.size() > 1 && steps[1].has_kernel();
      const std::size_t passes = steps[0].row_passes;
      const bool are_fused = passes > 0 && can_fuse_rows(steps.first(passes));
      are_fused ? run_row_passes(steps.first(passes)) : run_step(steps[0]);
      steps = steps.subspan(are_fused ? passes : 1);
      nodes_.release_stored_readers();
    }
    return true;
  }

 private:
  bool is_bound_for_gpu() const {
    return runtime_.gpu().running() != nullptr &&
           std::ranges::any_of(request_.values, [](const Array& x) { return node_of(x).bounds.is_near_gpu; });
  }

  /// While the first step compiles its own kernel, the background threads compile the others.
  void compile_later_steps(PlanCache::Entry& entry) {
    entry.is_compiled = true;
    for (std::size_t i = 1; i < entry.plan.steps.size(); ++i) {
      const PlanStep& step = entry.plan.steps[i];
      if (!step.has_kernel() || pin_of(step) == Device::cpu) continue;
      set_offsets(step);
      compile_ahead(runtime_, step.kernel, launch_);
    }
  }

  /// Readers that are still pending may outlast the program's own hold on the result.
  void finish(Node& node, const Array& written, const Strides& strides) {
    publish(node, node_of(written).buffer, strides);
    if (node.reader_count > 0) runtime_.watch(node.buffer);
  }

  Device pin_of(const PlanStep& step) const {
    return step.action == Action::store ? request_.target_pin : nodes_[step.results.front()].pin;
  }

  void set_offsets(const PlanStep& step) {
    launch_ = step.kernel.launch;
    // A large kernel should not keep the GPU waiting.
    launch_.is_followed =
        is_followed_ && step.kernel.work.bytes < largest_batched_bytes && Recorder::open() == nullptr;
    for (std::size_t i = 0; i < launch_.inputs.size(); ++i)
      launch_.inputs[i].origin = nodes_[step.kernel.inputs[i]].layout.offset;
    for (std::size_t i = 0; i < launch_.outputs.size(); ++i) {
      const Node& result = nodes_[step.results[i]];
      if (step.action == Action::update) launch_.outputs[i].origin = node_of(result.input(1)).layout.offset;
      if (step.action == Action::store) launch_.outputs[i].origin = result.layout.offset;
    }
    if (step.action == Action::store && request_.most_rounds > 0) {
      launch_.rounds = static_cast<std::int64_t>(
          std::min({std::max(operations_per_launch / step.kernel.work.operations, 1.0),
                    most_rounds_per_launch, static_cast<double>(request_.most_rounds)}));
    }
  }

  /// Whether nothing but one result of the step needs the buffer of the data node `owner`. It must be asked
  /// before the step takes references of its own. The other results must not read the buffer, since a back
  /// end may compute them after it has stored this one.
  bool has_exclusive_use(const PlanStep& step, const Node& owner, std::size_t result = 0) const {
    const Buffer* buffer = owner.buffer.get();
    if (buffer->is_exposed()) return false;
    std::vector<bool> reads_it(step.members.size());
    long arrays = 0;
    for (std::size_t i = 0; i < step.members.size(); ++i) {
      const Member& member = step.members[i];
      const Node& node = nodes_[member.slot];
      const bool is_in_it = node.is_data() && node.buffer.get() == buffer;
      arrays += is_in_it ? 1 : 0;
      reads_it[i] = is_in_it || std::any_of(member.inputs.begin(), member.inputs.begin() + member.input_count,
                                            [&](std::uint32_t input) { return reads_it[input]; });
      if (member.slot == step.results[result]) reads_it[i] = false;  // Its readers will find it stored.
      if (reads_it[i] && (node.references.load(std::memory_order_acquire) != member.uses ||
                          std::ranges::count(step.results, member.slot) > 0))
        return false;
    }
    const bool is_alone = owner.buffer.use_count() == arrays;
    std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the last other owner's release.
    return is_alone;
  }

  /// Whether the launch can write an output into `buffer` while it reads its inputs. All outputs walk alike.
  bool can_write_into(const PlanStep& step, const Buffer& buffer) const {
    const auto lies_in_it = [&](Slot slot) { return stored_node(nodes_[slot]).buffer.get() == &buffer; };
    const backend::Stream& output = launch_.outputs.front();
    for (std::size_t i = 0; i < launch_.inputs.size(); ++i) {
      const backend::Stream& input = launch_.inputs[i];
      if (input.data != nullptr && lies_in_it(step.kernel.inputs[i]) &&
          (!input.shift.empty() || !can_read_while_writing(launch_.shape, {input.origin, input.strides},
                                                           {output.origin, output.strides}))) {
        return false;
      }
    }
    return std::ranges::none_of(step.kernel.tables, lies_in_it);
  }

  /// Reads from the nodes all that the launch needs. After this a handler may run, and free them.
  /// Within passes over rows, the arrays that are read may still be pending.
  Job prepare_job(const PlanStep& step, std::string_view name) {
    const Kernel& kernel = step.kernel;
    Job job = {name, kernel.work, {}, {}, pin_of(step), request_.wanted_on_host && step.is_final};
    job.work.operations *= static_cast<double>(std::max<std::int64_t>(launch_.rounds, 1));
    job.reads.reserve(kernel.inputs.size() + kernel.tables.size());
    for (std::size_t i = 0; i < kernel.inputs.size(); ++i) {
      if (launch_.inputs[i].data != nullptr)
        job.reads.push_back(share(stored_node(nodes_[kernel.inputs[i]])));
    }
    for (const Slot table : kernel.tables) job.reads.push_back(share(nodes_[table]));
    for (std::size_t i = 0; i < kernel.constants.size(); ++i) {
      Node& node = nodes_[kernel.constants[i]];
      launch_.constants[i] = node.is_data() ? ElementBits() : node.value;
      if (!node.is_data()) continue;
      const std::int64_t offset = node.layout.offset;
      const void* start = node.buffer->address_for_reading({offset, offset + 1}, node.dtype);
      std::memcpy(launch_.constants[i].bytes, static_cast<const char*>(start) + offset * itemsize(node.dtype),
                  itemsize(node.dtype));
      if (Recorder* recorder = Recorder::open()) recorder->note_constant(i, node);
    }
    for (const Member& member : step.members) {
      if (member.input_count > 0) nodes_[member.slot].was_fused = true;
    }
    return job;
  }

  /// For each result, the input whose memory it takes, or null.
  std::array<Node*, most_results> find_spare_inputs(const PlanStep& step) const {
    std::array<Node*, most_results> spares = {};
    for (const auto& [slot, result] : step.spare_inputs) {
      Node& input = nodes_[slot];
      if (spares[result] == nullptr && input.bytes() == input.buffer->bytes() &&
          has_exclusive_use(step, input, result) && can_write_into(step, *input.buffer))
        spares[result] = &input;
    }
    return spares;
  }

  void run_map_or_reduction(const PlanStep& step) {
    for (const Slot slot : step.results) {
      if (nodes_[slot].was_fused && nodes_[slot].recipe != 0)
        runtime_.reused_recipes.add(nodes_[slot].recipe);
    }
    const auto spares = find_spare_inputs(step);
    Job job = prepare_job(step, step.action == Action::map ? "element-wise work" : "reduction");
    launch_.interruptible = std::ranges::all_of(spares, [](const Node* spare) { return spare == nullptr; });
    std::vector<Array> results;
    for (const Slot slot : step.results) {
      Node* spare = spares[results.size()];
      const Node& node = node_of(results.emplace_back(share(nodes_[slot])));
      const Strides& strides = step.action == Action::map ? step.strides : node.layout.strides;
      job.writes.push_back(spare != nullptr ? share(*spare) : blank_array(node.shape(), node.dtype, strides));
    }
    run_kernel(runtime_, job, step.kernel, launch_);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Node& written = node_of(job.writes[i]);
      finish(node_of(results[i]), job.writes[i],
             spares[i] != nullptr ? step.strides : written.layout.strides);
    }
  }

  /// Only the GPU gains, so the rows must be there already, or be pinned there.
  bool can_fuse_rows(std::span<const PlanStep> steps) const {
    const Device pin = pin_of(steps[0]);
    const auto fills_gpu = [&](Slot slot) {
      const Node& node = stored_node(nodes_[slot]);
      return node.is_data() && node.buffer->is_on(Device::gpu) &&
             nodes_[slot].size == element_count(steps[0].kernel.shape);
    };
    return settings().enabled(Feature::row_fusion) && Recorder::open() == nullptr && pin != Device::cpu &&
           std::ranges::all_of(steps, [&](const PlanStep& step) { return pin_of(step) == pin; }) &&
           (pin == Device::gpu || std::ranges::any_of(steps[0].kernel.inputs, fills_gpu));
  }

  void run_row_passes(std::span<const PlanStep> steps) {
    std::vector<Array> results;
    std::vector<Array> written;
    std::vector<RowPass> passes;
    for (const PlanStep& step : steps) {
      set_offsets(step);
      Job job = prepare_job(step, "passes over rows");
      for (Array& read : job.reads) {
        for (std::size_t i = 0; i < results.size(); ++i) {
          if (&node_of(read) == &node_of(results[i])) read = written[i];
        }
      }
      for (const Slot slot : step.results) {
        const Node& node = node_of(results.emplace_back(share(nodes_[slot])));
        const Strides& strides = step.action == Action::map ? step.strides : node.layout.strides;
        job.writes.push_back(written.emplace_back(blank_array(node.shape(), node.dtype, strides)));
      }
      passes.push_back({std::move(job), launch_});
    }
    run_rows(runtime_, passes);
    for (std::size_t i = 0; i < results.size(); ++i)
      finish(node_of(results[i]), written[i], node_of(written[i]).layout.strides);
  }

  /// A write that cannot be in place, and replaces all but a frame, goes to new memory and takes the frame
  /// along.
  void run_update_afresh(const PlanStep& step, const Array& result, const std::vector<Layout>& frame) {
    Job job = prepare_job(step, "assignment");
    const Array old = node_of(result).input(0);
    const Array target = job.writes.emplace_back(blank_array(old.shape(), old.dtype()));
    launch_.interruptible = true;
    run_kernel(runtime_, job, step.kernel, launch_);
    if (node_of(result).is_data()) return;  // A handler has evaluated it, perhaps over the old version.
    for (const Layout& box : frame)
      copy_region(runtime_, old, box, target, box, job.pin, launch_.is_followed || &box != &frame.back());
    finish(node_of(result), target, node_of(target).layout.strides);
  }

  void run_update(const PlanStep& step) {
    const Array result = share(nodes_[step.results.front()]);
    const Node& old = node_of(node_of(result).input(0));
    const bool is_in_place = has_exclusive_use(step, old);
    const bool overlaps = is_in_place && !can_write_into(step, *old.buffer);
    const Strides& strides = node_of(result).layout.strides;
    if ((overlaps || !is_in_place) && strides == old.layout.strides) {
      if (const auto frame = thin_frame(old, node_of(node_of(result).input(1)).layout))
        return run_update_afresh(step, result, *frame);
    }
    Job job = prepare_job(step, "assignment");
    Array target = node_of(result).input(0);
    if (!is_in_place) target = copy_under(runtime_, target, strides, job.pin);
    backend::Stream& output = launch_.outputs.front();
    const Layout region = {launch_.shape, output.strides, output.origin};
    job.writes.push_back(overlaps ? blank_array(region.shape, output.dtype) : target);
    if (overlaps) output = {output.data, 0, output.dtype, row_major_strides(region.shape)};
    launch_.interruptible = overlaps || !is_in_place;
    run_kernel(runtime_, job, step.kernel, launch_);
    if (overlaps && !node_of(result).is_data())
      copy_region(runtime_, job.writes[0], node_of(job.writes[0]).layout, target, region, job.pin,
                  launch_.is_followed);
    finish(node_of(result), target, strides);
  }

  void run_store(const PlanStep& step) {
    Job job = prepare_job(step, launch_.rounds > 0 ? "iterate" : "copy");
    job.writes.assign(request_.targets.begin(), request_.targets.end());
    launch_.interruptible = launch_.rounds > 0 || node_of(job.writes.front()).buffer->is_blank();
    run_kernel(runtime_, job, step.kernel, launch_);
  }

  void run_primitive_node(const PlanStep& step) {
    const Array result = share(nodes_[step.results.front()]);
    Node& node = node_of(result);
    const Primitive& primitive = *node.primitive;
    const Array* old = overwritten_input(node);
    const bool is_in_place = old != nullptr && fills_buffer(node_of(*old)) &&
                             walk_alike(node.shape(), node_of(*old).layout.strides, node.layout.strides) &&
                             has_exclusive_use(step, node_of(*old));
    std::array<Array, most_inputs> storage;
    const std::span<Array> inputs(storage.data(), node.input_count);
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = node.input(i);
    if (old != nullptr && !is_in_place)
      inputs.back() = copy_under(runtime_, inputs.back(), node.layout.strides, node.pin);
    const Array target = old != nullptr ? inputs.back() : blank_array(node.shape(), node.dtype);
    for (std::size_t i = 0; i < inputs.size() - (old != nullptr ? 1 : 0); ++i) {
      const Node& input = node_of(inputs[i]);
      if (input.buffer == node_of(target).buffer ||
          !primitive.accepts(i, input.shape(), input.layout.strides))
        inputs[i] = copy_under(runtime_, inputs[i], row_major_strides(input.shape()), node.pin);
    }
    if (node.is_data()) return;  // A handler has evaluated it during a copy.
    run_primitive(runtime_, primitive, inputs, target, node.pin, request_.wanted_on_host && step.is_final);
    finish(node, target, node.layout.strides);
  }

  void run_alias(const PlanStep& step) const {
    Node& view = nodes_[step.results.front()];
    publish(view, stored_node(view).buffer, view.layout.strides, view.layout.offset);
  }

  void run_step(const PlanStep& step) {
    if (step.has_kernel()) set_offsets(step);
    switch (step.action) {
      case Action::update: return run_update(step);
      case Action::store: return run_store(step);
      case Action::primitive: return run_primitive_node(step);
      case Action::alias: return run_alias(step);
      default: return run_map_or_reduction(step);
    }
  }

  Runtime& runtime_;
  const Request& request_;
  Capture& nodes_;
  backend::Launch& launch_;
  bool is_followed_ = false;  ///< Of the step that runs.
};

}  // namespace

void run_request(Runtime& runtime, const Request& request) {
  std::unique_ptr<Workspace> workspace = std::move(runtime.spare_workspace);
  if (workspace == nullptr) workspace = std::make_unique<Workspace>();
  while (!PlanRun(runtime, request, *workspace).run()) continue;
  workspace->capture.release_readers();
  runtime.spare_workspace = std::move(workspace);
}

}  // namespace ambidex::engine
