#include "cuda/linalg/solver_calls.hpp"

namespace ambidex::cuda {

const Solver& solver() {
  static const auto* const instance = [] {
    blas_library();  // cuSOLVER needs it, and may not know where to look.
    const Stopwatch stopwatch = time_loading();
    Solver made;
    check(AMBIDEX_IMPORT(made.library, cusolverDnCreate)(&made.handle), "start-up");
    check(AMBIDEX_IMPORT(made.library, cusolverDnSetStream)(made.handle, context().stream), "start-up");
    check(AMBIDEX_IMPORT(made.library, cusolverDnCreateParams)(&made.defaults), "start-up");
    context().note_loaded(backend::GpuLibrary::solver);
    return new Solver(made);
  }();
  return *instance;
}

void check(cusolverStatus_t status, std::string_view what) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  using Code = backend::Status::Code;
  throw backend::Failure{{status == CUSOLVER_STATUS_ALLOC_FAILED ? Code::out_of_memory : Code::failed,
                          text("{} failed in cuSOLVER with status {}", what, static_cast<int>(status))}};
}

int solver_int(std::int64_t value) {
  if (value > most_solver_elements) {
    backend::fail(
        text("a size of {} is beyond cuSOLVER's limit of {}. Use the CPU", value, most_solver_elements));
  }
  return static_cast<int>(value);
}

cudaDataType solver_type(DType dtype) {
  if (is_complex(dtype)) return dtype == DType::complex64 ? CUDA_C_32F : CUDA_C_64F;
  return dtype == DType::float32 ? CUDA_R_32F : CUDA_R_64F;
}

}  // namespace ambidex::cuda
