#include "engine/runtime/calls.hpp"

#include "cpu/fused/wavefront.hpp"
#include "engine/graph/product.hpp"
#include "engine/runtime/execute.hpp"
#include "engine/runtime/span.hpp"
#include "engine/runtime/streaming.hpp"
#include "engine/runtime/tape.hpp"
#include "engine/schedule/fusion.hpp"

namespace ambidex::engine {
namespace {

// Arrays that add up to less than this stay in the last-level cache from launch to launch.
constexpr std::size_t fewest_queued_bytes = 8 << 20;

void bind(backend::Launch& launch, const Job& job, const Site& site, bool is_queued) {
  const bool is_probe =
      site.device == Device::cpu && element_count(launch.shape) < cpu::fewest_wavefront_elements;
  const auto bind_stream = [&](backend::Stream& stream, const Array& array, bool reads_part) {
    const Buffer& buffer = *node_of(array).buffer;
    void* start = nullptr;
    if (is_queued) {
      start = buffer.queued_address();
    } else if (reads_part && buffer.is_queued()) {
      const auto [begin, end] = offset_range(launch.shape, stream.strides);
      start = buffer.address_for_reading({stream.origin + begin, stream.origin + end}, stream.dtype);
    } else {
      start = buffer.address(site.device);
    }
    stream.data =
        static_cast<char*>(start) + stream.origin * static_cast<std::int64_t>(itemsize(stream.dtype));
  };
  auto read = job.reads.begin();
  for (backend::Stream& input : launch.inputs) {
    if (input.data != nullptr) bind_stream(input, *read++, is_probe && input.shift.empty());
  }
  for (backend::Table& table : launch.tables) table.data = site.address(*read++);
  for (std::size_t i = 0; i < launch.outputs.size(); ++i)
    bind_stream(launch.outputs[i], job.writes[i], false);
}

/// A large launch starts a queue, and any other follows its arrays there. A profiler times each by itself.
bool may_queue(const Runtime& runtime, const Job& job, const backend::Launch& launch) {
  std::size_t bytes = 0;
  bool follows = false;
  bool is_possible = true;
  each_buffer(job, [&](const Buffer& buffer, bool) {
    bytes += buffer.bytes();
    follows = follows || buffer.is_queued();
    is_possible = is_possible && buffer.can_be_queued();
  });
  const bool starts =
      bytes >= fewest_queued_bytes && element_count(launch.shape) >= cpu::fewest_wavefront_elements;
  return (starts || follows) && is_possible && runtime.traces.empty() &&
         settings().enabled(Feature::wavefront) && cpu::can_join_wavefront(launch);
}

/// Returns false if the product is better run in one piece.
bool try_to_stream(Runtime& runtime, const MatrixProduct& product, Job& job) {
  if (product.overwrites_last_input() || !is_streamable(job)) return false;
  job.chosen = choose_device(job);
  const auto layout = [](const Array& x) {
    return backend::View{nullptr, x.dtype(), x.shape(), node_of(x).layout.strides};
  };
  return job.chosen->device == Device::gpu &&
         stream_product(
             runtime, job,
             product.describe(std::array{layout(job.reads[0]), layout(job.reads[1])}, layout(job.writes[0])));
}

}  // namespace

void run_kernel(Runtime& runtime, Job& job, const Kernel& kernel, backend::Launch& launch) {
  if (Recorder* recorder = Recorder::open()) recorder->note_kernel(job, kernel, launch);
  job.kernel = &kernel;
  job.launch = &launch;
  job.may_queue = may_queue(runtime, job, launch);
  execute(runtime, job, [&](const Site& site) {
    const bool is_queued = job.may_queue && site.device == Device::cpu;
    bind(launch, job, site, is_queued);
    if (!is_queued) return site.backend.run(launch);
    std::vector<HostCopy*> copies;
    each_buffer(job, [&](Buffer& buffer, bool) { copies.push_back(&buffer.host_copy()); });
    host_queue::add(launch, copies);
    return backend::Status();
  });
}

void run_rows(Runtime& runtime, std::span<RowPass> passes) {
  Job all = passes.front().job;
  for (const auto& [job, launch] : passes.subspan(1)) {
    all.reads.insert(all.reads.end(), job.reads.begin(), job.reads.end());
    all.writes.insert(all.writes.end(), job.writes.begin(), job.writes.end());
    all.work.bytes += job.work.bytes;
    all.work.skipped_bytes += job.work.skipped_bytes;
    all.work.operations += job.work.operations;
    all.wanted_on_host = job.wanted_on_host;
  }
  const Shape& shape = passes.front().launch.shape;
  execute(runtime, all, [&](const Site& site) {
    std::vector<backend::Launch> launches;
    for (const RowPass& pass : passes) bind(launches.emplace_back(pass.launch), pass.job, site, false);
    return site.backend.run_rows({element_count(shape) / shape.back(), launches, all.pin == Device::gpu});
  });
}

void copy_region(Runtime& runtime, const Array& source, const Layout& from, const Array& target,
                 const Layout& to, Device pin, bool is_followed) {
  Kernel kernel = copy_kernel(source.dtype(), from, to);
  kernel.launch.is_followed = is_followed && Recorder::open() == nullptr;
  kernel.launch.interruptible = node_of(target).buffer->is_blank();
  Job job = {"copy", kernel.work, {source}, {target}, pin};
  run_kernel(runtime, job, kernel, kernel.launch);
  runtime.counters.copied_bytes +=
      static_cast<std::uint64_t>(element_count(to.shape)) * itemsize(source.dtype());
}

Array copy_under(Runtime& runtime, const Array& x, const Strides& strides, Device pin) {
  Array copy = blank_array(x.shape(), x.dtype(), strides);
  copy_region(runtime, x, node_of(x).layout, copy, node_of(copy).layout, pin);
  return copy;
}

void run_primitive(Runtime& runtime, const Primitive& primitive, std::span<const Array> inputs,
                   const Array& result, Device pin, bool wanted_on_host) {
  if (Recorder* recorder = Recorder::open()) recorder->note_primitive(primitive, inputs, result, pin);
  const std::size_t read_count = inputs.size() - (primitive.overwrites_last_input() ? 1 : 0);
  Job job = {primitive.name(), primitive.work(), {inputs.begin(), inputs.begin() + read_count}, {result}, pin,
             wanted_on_host};
  Span span(runtime, job);
  const auto* product = dynamic_cast<const MatrixProduct*>(&primitive);
  if (product != nullptr && try_to_stream(runtime, *product, job)) return span.finish(Device::gpu);
  const std::optional<Device> device = execute(runtime, job, [&](const Site& site) {
    std::array<backend::View, most_inputs> views;
    for (std::size_t i = 0; i < inputs.size(); ++i) views[i] = site.view(inputs[i]);
    return primitive.run(site.backend, {views.data(), inputs.size()}, site.view(result));
  });
  span.finish(device.value_or(Device::cpu));
}

}  // namespace ambidex::engine
