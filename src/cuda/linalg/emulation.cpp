// cuBLAS looks at the operands and takes as many bits as match native float64, or else runs natively.
#include "cuda/linalg/emulation.hpp"

#include <algorithm>

#include "cuda/runtime/context.hpp"

namespace ambidex::cuda {
namespace {

// Cutting up the operands costs n², which smaller products do not repay.
constexpr std::int64_t smallest_emulated = 512;
// CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH, which the headers have only from CUDA 13.0 update 2 on.
constexpr int fixed_point_mode = 8;
constexpr int first_emulating_version = 130100;

class Emulating {
 public:
  explicit Emulating(cublasHandle_t handle) : handle_(handle) {
    using SetStrategy = cublasStatus_t(cublasHandle_t, cublasEmulationStrategy_t);
    check(blas_library().find<SetStrategy>("cublasSetEmulationStrategy")(handle,
                                                                         CUBLAS_EMULATION_STRATEGY_EAGER),
          "switching on emulation");
    check(set_mode_(handle, static_cast<cublasMath_t>(fixed_point_mode)), "switching on emulation");
  }
  ~Emulating() { set_mode_(handle_, CUBLAS_DEFAULT_MATH); }
  Emulating(const Emulating&) = delete;
  Emulating& operator=(const Emulating&) = delete;

 private:
  cublasHandle_t handle_;
  decltype(&cublasSetMathMode) set_mode_ = AMBIDEX_IMPORT(blas_library(), cublasSetMathMode);
};

}  // namespace

bool emulated_product(const Gemm& call) {
  if (context().knob(Knob::float64_emulation) == 0 || real_type(call.dtype) != DType::float64 ||
      std::min({call.m, call.n, call.k}) < smallest_emulated || context().properties.major < 8) {
    return false;
  }
  cublasHandle_t handle = blas_handle(context().stream);
  int version = 0;
  check(AMBIDEX_IMPORT(blas_library(), cublasGetVersion_v2)(handle, &version), "start-up");
  if (version < first_emulating_version) return false;
  const Emulating scope(handle);
  vendor_gemm(call, context().stream);
  ++context().state.emulated_products;
  return true;
}

}  // namespace ambidex::cuda
