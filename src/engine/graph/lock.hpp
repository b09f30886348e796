// The engine's locks, in the order in which they are taken. `fork` waits for them all.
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

  /// Whether this thread holds it.
  static bool is_held();

  /// Registers the handlers for `fork`, if no Lock has done so yet.
  static void guard_fork();
};

/// Guards the list of buffers that own GPU memory, so that freeing an array need not wait for another
/// thread's evaluation.
class [[nodiscard]] ListLock {
 public:
  ListLock() noexcept;
  ~ListLock();
  ListLock(const ListLock&) = delete;
  ListLock& operator=(const ListLock&) = delete;
};

/// Guards the host queue, which any thread may have to run.
class [[nodiscard]] QueueLock {
 public:
  QueueLock() noexcept;
  ~QueueLock();
  QueueLock(const QueueLock&) = delete;
  QueueLock& operator=(const QueueLock&) = delete;
};

/// Guards the lists of readers, which a node leaves when it dies. It is held only for moments, so it spins.
/// No array may be freed under it.
class [[nodiscard]] ReaderLock {
 public:
  ReaderLock() noexcept;
  ~ReaderLock();
  ReaderLock(const ReaderLock&) = delete;
  ReaderLock& operator=(const ReaderLock&) = delete;
};

}  // namespace ambidex::engine
