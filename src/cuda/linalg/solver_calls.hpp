// Loading cuSOLVER, and calling its routines and cuBLAS's by type.
#pragma once

#include <cusolverDn.h>

#include <limits>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "cuda/linalg/blas.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/memory.hpp"

namespace ambidex::cuda {

/// cuSOLVER's offsets are 32-bit, so no call is given more elements than this.
inline constexpr std::int64_t most_solver_elements = std::numeric_limits<std::int32_t>::max() - (1 << 20);

struct Solver {
  Library library{"libcusolver.so.12"};
  cusolverDnHandle_t handle = nullptr;
  cusolverDnParams_t defaults = nullptr;  ///< For the 64-bit routines.
};
const Solver& solver();

void check(cusolverStatus_t status, std::string_view what);

/// `value` for a 32-bit routine. Throws when it does not fit.
int solver_int(std::int64_t value);

cudaDataType solver_type(DType dtype);

/// Calls the routine for `dtype`. The arguments must have exactly its types, with any pointer for an array.
template <class... Arguments>
void call_solver(DType dtype, std::string_view name, Arguments... arguments) {
  using Routine = cusolverStatus_t(cusolverDnHandle_t, Arguments...);
  check(solver().library.find<Routine>(text("cusolverDn{}{}", type_letter(dtype), name))(solver().handle,
                                                                                         arguments...),
        name);
}

template <class... Arguments>
void call_blas(DType dtype, const char* name, Arguments... arguments) {
  using Routine = cublasStatus_t(cublasHandle_t, Arguments...);
  check(blas_library().find<Routine>(text("cublas{}{}", type_letter(dtype), name))(
            blas_handle(context().stream), arguments...),
        name);
}

/// What a 64-bit routine asks for.
struct WorkspaceBytes {
  std::size_t device = 0;
  std::size_t host = 0;
};

class SolverWorkspace {
 public:
  explicit SolverWorkspace(WorkspaceBytes bytes) : device_(bytes.device), host_(bytes.host) {}
  ~SolverWorkspace() {
    if (!host_.empty()) cudaStreamSynchronize(context().stream);  // Queued copies may still read it.
  }
  SolverWorkspace(const SolverWorkspace&) = delete;
  SolverWorkspace& operator=(const SolverWorkspace&) = delete;

  void* device() const { return device_.data(); }
  void* host() { return host_.data(); }

 private:
  Scratch device_;
  std::vector<char> host_;
};

}  // namespace ambidex::cuda

/// Calls the 64-bit routine `name`, whose first two arguments are always the same, and gives its status.
#define AMBIDEX_SOLVER(name, ...) \
  AMBIDEX_IMPORT(solver().library, name)(solver().handle, solver().defaults, __VA_ARGS__)
