#include "cpu/runtime/memory.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <list>
#include <mutex>
#include <new>
#include <unordered_map>
#include <utility>

#include "backend/status.hpp"
#include "base/text.hpp"

namespace ambidex::cpu {
namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
// From here on malloc would map and unmap, or trim its heap, for every array.
constexpr std::size_t smallest_pooled = std::size_t{64} << 10;
constexpr std::size_t most_cached_blocks = 256;
constexpr std::size_t least_spare_room = std::size_t{32} << 20;

/// Eight sizes for each power of two, so that arrays of nearly equal size share blocks.
std::size_t block_size(std::size_t bytes) {
  const std::size_t step = std::max(std::bit_floor(bytes) / 8, bytes > huge_page ? huge_page : 0);
  return (bytes + step - 1) & ~(step - 1);
}

void* map_block(std::size_t size) {
  const std::size_t slack = size >= huge_page ? huge_page : 0;
  void* mapped = mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  char* start = static_cast<char*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + size, slack - lead);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

struct Block {
  void* data;
  std::size_t size;
  bool has_travelled = false;
  void (*unpin)(void*) noexcept = nullptr;  ///< Set while the block is pinned.
};

class Pool {
 public:
  void* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    auto block = closest_cached(size);
    if (block == cached_.end()) {
      if (!add_block(size)) return nullptr;
      block = cached_.begin();
    }
    index_.emplace(block->data, block);
    lent_.splice(lent_.begin(), cached_, block);
    use_.cached -= block->size;
    use_.in_use += block->size;
    most_in_use_ = std::max(most_in_use_, use_.in_use);
    use_.peak = std::max(use_.peak, use_.in_use);
    return block->data;
  }

  void give_back(void* data) {
    const std::scoped_lock lock(mutex_);
    const auto block = index_.extract(data).mapped();
    cached_.splice(cached_.begin(), lent_, block);
    use_.in_use -= block->size;
    use_.cached += block->size;
    shrink_cache(physical_memory() / 6);
  }

  void trim() {
    const std::scoped_lock lock(mutex_);
    shrink_cache(0);
    most_in_use_ = use_.in_use;
    spare_room_ = least_spare_room;
    pushed_out_ = {};
  }

  bool prepare_for_transfer(void* data, const Pinner& pinner) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(data);
    if (found == index_.end()) return false;
    Block& block = *found->second;
    const bool worthwhile = block.has_travelled && pinned_ + block.size <= physical_memory() / 3;
    if (block.unpin == nullptr && worthwhile && pinner.pin(block.data, block.size)) {
      block.unpin = pinner.unpin;
      pinned_ += block.size;
    }
    block.has_travelled = true;
    return block.unpin != nullptr;
  }

  MemoryUse use(bool reset_peak) {
    const std::scoped_lock lock(mutex_);
    if (reset_peak) use_.peak = use_.in_use;
    return use_;
  }

  void before_fork() { mutex_.lock(); }
  void after_fork() { mutex_.unlock(); }

 private:
  /// The newest of the smallest blocks that serve without wasting a third. A pinned block may waste three
  /// quarters, since a new one would have to be pinned too.
  std::list<Block>::iterator closest_cached(std::size_t size) {
    auto best = cached_.end();
    for (auto block = cached_.begin(); block != cached_.end(); ++block) {
      if (block->size == size) return block;
      const std::size_t too_large = block->unpin != nullptr ? 4 * size : size + size / 2;
      if (block->size > size && block->size < too_large &&
          (best == cached_.end() || block->size < best->size))
        best = block;
    }
    return best;
  }

  /// Arrays of ever new sizes would fill the cache with blocks that nothing asks for again. So a new block
  /// pushes old ones out, unless the pool is still about as small as the program's own greatest need. A loop
  /// that does come back for a size that was pushed out gets room for it.
  void make_way(std::size_t size) {
    if (const auto missed = std::ranges::find(pushed_out_, size); missed != pushed_out_.end())
      spare_room_ += std::exchange(*missed, 0);
    const std::size_t needed = use_.in_use + size;
    const std::size_t limit = std::max(most_in_use_, needed) - needed + spare_room_;
    std::size_t kept = use_.cached;
    for (auto block = cached_.rbegin(); kept > limit; kept -= (block++)->size)
      pushed_out_[pushes_++ % pushed_out_.size()] = block->size;
    shrink_cache(limit);
  }

  bool add_block(std::size_t size) {
    make_way(size);
    // The system promises memory that it does not have, so make way before it runs short.
    const std::size_t comfortable = physical_memory() / 2;
    shrink_cache(comfortable - std::min(comfortable, use_.in_use + size));
    std::list<Block> fresh = {{nullptr, size}};
    fresh.front().data = map_block(size);
    if (fresh.front().data == nullptr) {
      shrink_cache(0);
      fresh.front().data = map_block(size);
    }
    if (fresh.front().data == nullptr) return false;
    cached_.splice(cached_.begin(), fresh);
    use_.cached += size;
    return true;
  }

  void shrink_cache(std::size_t limit) {
    for (; use_.cached > limit || cached_.size() > most_cached_blocks; cached_.pop_back()) {
      const Block& oldest = cached_.back();
      if (oldest.unpin != nullptr) {
        oldest.unpin(oldest.data);
        pinned_ -= oldest.size;
      }
      munmap(oldest.data, oldest.size);
      use_.cached -= oldest.size;
    }
  }

  std::mutex mutex_;
  std::list<Block> cached_;  ///< Newest first. Blocks move between the lists, so freeing never allocates.
  std::list<Block> lent_;
  std::unordered_map<void*, std::list<Block>::iterator> index_;
  MemoryUse use_;
  std::size_t pinned_ = 0;
  std::size_t most_in_use_ = 0;
  std::size_t spare_room_ = least_spare_room;
  std::array<std::size_t, 32> pushed_out_ = {};  ///< The sizes of the latest blocks that made way.
  std::size_t pushes_ = 0;
};

Pool& pool() {
  static Pool* const instance = [] {
    const auto after_fork = [] { pool().after_fork(); };
    pthread_atfork([] { pool().before_fork(); }, after_fork, after_fork);
    return new Pool;
  }();
  return *instance;
}

/// `fork` takes locks in the reverse order of their registration, and the pool's must follow the engine's.
/// Nor can a thread then be halfway through these initialisations, which would leave the child waiting.
[[gnu::constructor(101)]] void make_pool_at_load() {
  pool();
  physical_memory();
}

bool is_pooled([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return bytes >= 32 * huge_page;  // The sanitizer only guards what comes from malloc.
#else
  return bytes >= smallest_pooled;
#endif
}

std::size_t small_block_size(std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return std::max<std::size_t>(bytes, 1);  // Spare room would hide an overrun.
#else
  return block_size(std::max(bytes, alignment));
#endif
}

/// The blocks below the pool's sizes that this thread freed last. A loop over small arrays asks for the same
/// sizes again and again, and malloc is slow for aligned blocks of a few kilobytes.
class RecentBlocks {
 public:
  ~RecentBlocks() {
    for (Entry& entry : entries_) std::free(std::exchange(entry, {}).data);
    has_ended = true;
  }

  void* take(std::size_t bytes) {
    const auto found = std::ranges::find(entries_, bytes, &Entry::bytes);
    return found != entries_.end() ? std::exchange(*found, {}).data : nullptr;
  }

  void keep(void* data, std::size_t bytes) {
    auto place = std::ranges::find(entries_, nullptr, &Entry::data);
    if (place == entries_.end()) place = entries_.begin() + evictions_++ % entries_.size();
    std::free(std::exchange(*place, {data, bytes}).data);
  }

  /// Arrays may be freed after a thread's variables are gone. The sanitizer must see every free.
#ifdef __SANITIZE_ADDRESS__
  static inline thread_local bool has_ended = true;
#else
  static inline thread_local bool has_ended = false;
#endif

 private:
  struct Entry {
    void* data = nullptr;
    std::size_t bytes = 0;
  };
  std::array<Entry, 8> entries_;
  std::size_t evictions_ = 0;
};

thread_local RecentBlocks recent_blocks;

}  // namespace

void* allocate(std::size_t bytes) noexcept {
  if (!is_pooled(bytes)) {
    void* data = RecentBlocks::has_ended ? nullptr : recent_blocks.take(small_block_size(bytes));
    if (data != nullptr) return data;
    return posix_memalign(&data, alignment, small_block_size(bytes)) == 0 ? data : nullptr;
  }
  try {
    return pool().take(block_size(bytes));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void release(void* data, std::size_t bytes) noexcept {
  if (data != nullptr && is_pooled(bytes)) {
    pool().give_back(data);
  } else if (data != nullptr && !RecentBlocks::has_ended) {
    recent_blocks.keep(data, small_block_size(bytes));
  } else {
    std::free(data);
  }
}

void trim_cache() noexcept { pool().trim(); }

bool prepare_for_transfer(void* data, const Pinner& pinner) noexcept {
  return pool().prepare_for_transfer(data, pinner);
}

MemoryUse memory_use() noexcept { return pool().use(false); }

void reset_peak_memory() noexcept { pool().use(true); }

std::size_t physical_memory() noexcept {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

Scratch::Scratch(std::size_t bytes) : data_(allocate(bytes)), bytes_(bytes) {
  if (data_ != nullptr) return;
  throw backend::Failure{
      {backend::Status::Code::out_of_memory,
       text("no host memory for {} of workspace", describe_bytes(static_cast<double>(bytes)))}};
}

}  // namespace ambidex::cpu
