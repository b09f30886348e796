// CUB's routines are called twice: to learn the size of their workspace, and to run.
#pragma once

#include "cuda/runtime/common.cuh"

namespace ambidex::cuda {

/// `routine(workspace, bytes)` makes the call.
template <class Routine>
void call_cub(const char* what, Routine routine) {
  std::size_t bytes = 0;
  check(routine(nullptr, bytes), what);
  const Scratch workspace(std::max<std::size_t>(bytes, 1));
  check(routine(workspace.data(), bytes), what);
}

}  // namespace ambidex::cuda
