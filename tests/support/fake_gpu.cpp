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
#include "engine/runtime/gpu.hpp"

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

Status copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return {};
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

backend::GpuBackend make_table() {
  backend::GpuBackend table = {};
  table.compute = cpu::table();
  table.compute.run = run;
  table.info = {"Stand-in", "9.0", "13.0", 132, std::size_t{80} << 30};
  table.rates = {3e12, 60e12, 60e12};
  table.allocate = allocate;
  table.release = release;
  table.trim = []() noexcept {};
  table.upload = [](void* address, backend::HostBytes source) noexcept {
    return copy(address, source.data, source.size);
  };
  table.download = [](backend::HostBytes target, const void* address) noexcept {
    return copy(target.data, address, target.size);
  };
  table.pin = [](void*, std::size_t) noexcept { return false; };
  table.unpin = [](void*) noexcept {};
  table.streamed_product = streamed_product;
  table.synchronize = []() noexcept { return Status{}; };
  table.order_streams = [](void*, void*) noexcept { return Status{}; };
  table.state = []() noexcept { return card().state; };
  table.begin_range = [](const char*) noexcept {};
  table.end_range = []() noexcept {};
  return table;
}

}  // namespace

FakeGpu::FakeGpu(std::size_t capacity) {
  static const auto* const table = new backend::GpuBackend(make_table());
  card().capacity = capacity;
  card().programs.clear();
  card().state = {true, true, true, 0, card().state.bytes_in_use, card().state.bytes_in_use};
  engine::substitute_gpu(table);
}

FakeGpu::~FakeGpu() { engine::substitute_gpu(nullptr); }

backend::GpuState& FakeGpu::state() { return card().state; }

}  // namespace ambidex::testing
