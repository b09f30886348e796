#include "engine/graph/host_queue.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "backend/status.hpp"
#include "cpu/fused/cone.hpp"
#include "cpu/fused/wavefront.hpp"
#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"

namespace ambidex::engine::host_queue {
namespace {

// The memory of dead buffers that the queue may hold while the program asks for more.
constexpr std::size_t most_dead_bytes = 16 << 20;
// It bounds the time that one run of the queue takes, to about a second.
constexpr std::int64_t most_elements = std::int64_t{1} << 29;
// A program that reads more often than this between two large launches is probably looping over elements.
constexpr int most_partial_runs = 8;

struct Block {
  HostCopy* owner;  ///< Null once that has let go of it.
  void* data;
  std::size_t bytes;
};

/// The QueueLock guards it.
struct Waiting {
  std::vector<backend::Launch> launches;
  std::vector<cpu::Rows> finished;  ///< For each launch.
  std::vector<Block> blocks;
  std::int64_t elements = 0;
  int partial_runs = 0;  ///< Since the last large launch joined.
};

Waiting* waiting = nullptr;  // Never destroyed, since arrays may be freed at any time.
std::atomic<std::size_t> dead_bytes = 0;
std::atomic<bool> is_empty = true;

}  // namespace

void add(const backend::Launch& launch, std::span<HostCopy* const> copies) {
  bool is_full = false;
  {
    const QueueLock lock;
    if (waiting == nullptr) waiting = new Waiting;
    is_full = waiting->launches.size() >= cpu::longest_wavefront || waiting->elements > most_elements;
  }
  // Before the launch joins, so that a failure leaves it undone.
  if (is_full) run();
  const QueueLock lock;
  waiting->blocks.reserve(std::bit_ceil(waiting->blocks.size() + copies.size()));
  waiting->finished.reserve(std::bit_ceil(waiting->finished.size() + 1));
  waiting->launches.emplace_back(launch).interruptible = false;
  waiting->finished.emplace_back();
  if (element_count(launch.shape) >= cpu::fewest_wavefront_elements) waiting->partial_runs = 0;
  waiting->elements += element_count(launch.shape);
  for (HostCopy* copy : copies) {
    if (!copy->is_queued.exchange(true)) waiting->blocks.push_back({copy, copy->data, copy->bytes});
  }
  is_empty = false;
}

void recycle_into(HostCopy& copy) {
  if (dead_bytes == 0) return;
  const QueueLock lock;
  const auto block = std::ranges::find_if(
      waiting->blocks, [&](const Block& each) { return each.owner == nullptr && each.bytes == copy.bytes; });
  if (block == waiting->blocks.end()) return;
  block->owner = &copy;
  dead_bytes -= block->bytes;
  copy.is_queued = true;
  copy.data = block->data;
}

void run() {
  if (is_empty) return;
  const QueueLock lock;
  std::size_t done = 0;
  const backend::Status status =
      backend::guarded<cpu::run_in_wavefronts, std::span<const backend::Launch>, std::span<cpu::Rows>,
                       std::size_t&>(waiting->launches, waiting->finished, done);
  const auto count = static_cast<std::ptrdiff_t>(done);
  waiting->launches.erase(waiting->launches.begin(), waiting->launches.begin() + count);
  waiting->finished.erase(waiting->finished.begin(), waiting->finished.begin() + count);
  if (!status.ok()) throw OutOfMemory("element-wise work: " + status.message);
  for (const Block& block : waiting->blocks) {
    if (block.owner != nullptr) {
      block.owner->is_queued = false;
    } else {
      cpu::release(block.data, block.bytes);
    }
  }
  waiting->blocks.clear();
  waiting->elements = 0;
  dead_bytes = 0;
  is_empty = true;
}

void run_for(std::span<const char> wanted) {
  if (is_empty) return;
  {
    const QueueLock lock;
    if (++waiting->partial_runs <= most_partial_runs &&
        cpu::run_dependence_cone(waiting->launches, waiting->finished, wanted))
      return;
  }
  run();
}

void make_room() {
  if (dead_bytes > most_dead_bytes) run();
}

bool keep_memory_of(HostCopy& copy) noexcept {
  const QueueLock lock;
  if (!copy.is_queued.exchange(false)) return false;
  std::ranges::find(waiting->blocks, &copy, &Block::owner)->owner = nullptr;
  dead_bytes += copy.bytes;
  return true;
}

}  // namespace ambidex::engine::host_queue
