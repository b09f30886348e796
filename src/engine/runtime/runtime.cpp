#include "engine/runtime/runtime.hpp"

#include <pthread.h>

#include "cpu/fused/simd/kernels.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/background.hpp"

namespace ambidex::engine {
namespace {

thread_local std::optional<Lock> lock_held_for_fork;

/// Tiny work takes no lock, so another thread may be halfway through making these. The child would wait for
/// it for ever.
void finish_lazy_initialisation() noexcept try {
  node_of(Array());
  cpu::kernels();
} catch (const std::exception&) {
  // No thread gets that far with a bad setting.
}

/// The child has no background threads, so none may be halfway through its work. The evaluation lock keeps
/// new ones from starting. A program that did not ask for the GPU must not lose arrays to it in its children.
void before_fork() {
  finish_lazy_initialisation();
  lock_held_for_fork.emplace();
  finish_background_work();
  if (runtime().history.was_chosen && runtime().gpu().running() != nullptr)
    Buffer::save_all([](Buffer& buffer) { static_cast<void>(buffer.copy_to_host()); });
}

void after_fork_in_parent() { lock_held_for_fork.reset(); }

void after_fork_in_child() {
  runtime().cuda.note_fork();
  if (runtime().stand_in != nullptr) runtime().stand_in->note_fork();
  lock_held_for_fork.reset();
}

/// A fork during the first call of `runtime` would leave the child waiting for it, so that call is made here.
[[maybe_unused]] const Runtime* const made_at_load = &runtime();

}  // namespace

void Runtime::substitute_gpu(std::unique_ptr<Gpu> replacement) {
  const Lock lock;
  finish_background_work();
  stand_in = std::move(replacement);
  history = {};
  machine.forget_estimates();
}

Runtime& runtime() {
  static Runtime* const instance = [] {
    Lock::guard_fork();  // First, so that its handler runs after ours, which copies.
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    return new Runtime;
  }();
  return *instance;
}

}  // namespace ambidex::engine
