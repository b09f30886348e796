// The engine's two locks. `fork` waits for both.
#pragma once

namespace ambidex::engine {

/// Holds the evaluation lock, which guards every pending node, every buffer's copies and both back ends.
/// One thread may take it repeatedly.
class [[nodiscard]] Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

/// Guards the lists that a node or buffer leaves when it dies, so that freeing an array need not wait for
/// another thread's evaluation. It is taken after `Lock`, never before.
class [[nodiscard]] ListLock {
 public:
  ListLock() noexcept;
  ~ListLock();
  ListLock(const ListLock&) = delete;
  ListLock& operator=(const ListLock&) = delete;
};

}  // namespace ambidex::engine
