#include "support/fake_gpu.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/runtime/cpu_backend.hpp"
#include "engine/runtime/runtime.hpp"
#include "prebuild/host_memory_gpu.hpp"

namespace ambidex::testing {
namespace {

using backend::Status;

struct Card {
  std::mutex mutex;
  std::size_t capacity = 0;
  backend::GpuState state;
  std::map<const char*, std::size_t> blocks;
  std::set<std::vector<int>> programs;
};

Card& card() {
  static auto* const instance = new Card;
  return *instance;
}

bool is_device_memory(const void* address) {
  const std::scoped_lock lock(card().mutex);
  const auto* byte = static_cast<const char*>(address);
  auto block = card().blocks.upper_bound(byte);
  if (block == card().blocks.begin()) return false;
  --block;
  return byte < block->first + block->second;
}

Status allocate(std::size_t bytes, void** address) noexcept {
  const std::scoped_lock lock(card().mutex);
  backend::GpuState& state = card().state;
  std::int64_t& left = FakeGpu::allocations_left;
  if (left > 0) --left;
  if (left == 0 || bytes > card().capacity - state.bytes_in_use) {
    return {Status::Code::out_of_memory,
            text("no GPU memory for {} bytes beside {} in use", bytes, state.bytes_in_use)};
  }
  *address = std::malloc(bytes + 1);
  std::memset(*address, 0x7f, bytes);
  card().blocks[static_cast<char*>(*address)] = bytes;
  state.bytes_in_use += bytes;
  state.peak_bytes = std::max(state.peak_bytes, state.bytes_in_use);
  return {};
}

void release(void* address, std::size_t bytes) noexcept {
  const std::scoped_lock lock(card().mutex);
  card().blocks.erase(static_cast<char*>(address));
  card().state.bytes_in_use -= bytes;
  std::free(address);
}

Status run(const backend::Launch& launch) noexcept {
  for (const auto* streams : {&launch.inputs, &launch.outputs}) {
    for (const backend::Stream& stream : *streams) {
      if (stream.data != nullptr && !is_device_memory(stream.data))
        return {Status::Code::failed, "given host memory"};
    }
  }
  std::vector<int> key;
  for (const backend::Instruction& step : launch.program.code) {
    key.insert(key.end(), {static_cast<int>(step.op), static_cast<int>(step.dtype), step.operands[0],
                           step.operands[1], step.operands[2]});
  }
  for (const backend::Result& result : launch.program.results) key.push_back(result.value);
  card().programs.insert(key);
  card().state.compilations = card().programs.size();
  return cpu::table().run(launch);
}

/// Fills whatever room was reserved, multiplies from there, and delivers the result to each side that asks.
Status streamed_product(const backend::StreamedProduct& call) noexcept {
  const auto bytes = [&](std::int64_t rows, std::int64_t columns) {
    return static_cast<std::size_t>(rows * columns) * itemsize(call.dtype);
  };
  const auto lying = [](const backend::StreamedMatrix& matrix) {
    return cpu::BlasMatrix{matrix.device != nullptr ? matrix.device : matrix.host, matrix.leading,
                           matrix.transposed};
  };
  const auto is_on_both = [](const backend::StreamedMatrix& matrix) {
    return matrix.host != nullptr && matrix.device != nullptr;
  };
  if (is_on_both(call.a)) std::memcpy(call.a.device, call.a.host, bytes(call.m, call.k));
  if (is_on_both(call.b)) std::memcpy(call.b.device, call.b.host, bytes(call.k, call.n));
  cpu::gemm({call.dtype, call.m, call.n, call.k, lying(call.a), lying(call.b), lying(call.c), call.alpha});
  if (is_on_both(call.c)) std::memcpy(call.c.host, call.c.device, bytes(call.m, call.n));
  return {};
}

const backend::GpuBackend& stand_in_table() {
  static const auto* const instance = [] {
    auto* table = new backend::GpuBackend(backend::host_memory_gpu());
    table->compute.run = run;
    table->allocate = allocate;
    table->release = release;
    table->streamed_product = streamed_product;
    table->state = []() noexcept { return card().state; };
    return table;
  }();
  return *instance;
}

void reset_card(std::size_t capacity, bool has_libraries) {
  card().capacity = capacity;
  card().programs.clear();
  card().state = {
      has_libraries, has_libraries, has_libraries, 0, card().state.bytes_in_use, card().state.bytes_in_use};
}

ColdGpu* cold = nullptr;

/// Like the module's functions, a step is done once, and a second caller waits for the first.
void take_step(ColdGpu::Step& step) {
  std::call_once(step.once, [&] {
    step.has_begun = true;
    step.ran_in_background = std::this_thread::get_id() != cold->own_thread;
    std::this_thread::sleep_for(cold->delay);
    step.has_ended = true;
  });
}

constexpr backend::GpuModule cold_module = {
    [](const char**) noexcept {
      take_step(cold->start);
      return &stand_in_table();
    },
    [](backend::GpuLibrary library) noexcept {
      take_step(cold->start);
      take_step(cold->libraries[static_cast<std::size_t>(library)]);
      return library == cold->missing ? Status{Status::Code::unavailable, "libmissing.so: not found"}
                                      : Status{};
    },
    [](const backend::Launch&, int) noexcept {
      take_step(cold->compilation);
      ++cold->compilations;
      return Status{};
    },
    []() noexcept { return cold->start.has_begun.load(); }};

}  // namespace

FakeGpu::FakeGpu(std::size_t capacity) {
  reset_card(capacity, true);
  engine::runtime().substitute_gpu(std::make_unique<engine::Gpu>(stand_in_table()));
}

FakeGpu::~FakeGpu() { engine::runtime().substitute_gpu(nullptr); }

backend::GpuState& FakeGpu::state() { return card().state; }

ColdGpu::ColdGpu(backend::Card described) : description(std::move(described)) {
  reset_card(std::numeric_limits<std::size_t>::max(), false);
  cold = this;
  const engine::GpuSource source = {[]() -> const backend::Card* {
                                      take_step(cold->inquiry);
                                      return &cold->description;
                                    },
                                    [](const char**) { return &cold_module; }};
  engine::runtime().substitute_gpu(std::make_unique<engine::Gpu>(source));
}

ColdGpu::~ColdGpu() { engine::runtime().substitute_gpu(nullptr); }

}  // namespace ambidex::testing
