#include "cuda/blas.hpp"

#include <map>

#include "base/text.hpp"
#include "cuda/context.hpp"

namespace ambidex::cuda {
namespace {

// The four types share each signature, apart from what the pointers point to.
using GemmRoutine = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, std::int64_t,
                                   std::int64_t, std::int64_t, const void* alpha, const void* a, std::int64_t,
                                   const void* b, std::int64_t, const void* beta, void* c, std::int64_t);
using BatchedGemmRoutine = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, std::int64_t,
                                          std::int64_t, std::int64_t, const void* alpha, const void* a,
                                          std::int64_t, long long, const void* b, std::int64_t, long long,
                                          const void* beta, void* c, std::int64_t, long long, std::int64_t);
using TrsmRoutine = cublasStatus_t(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                   cublasDiagType_t, std::int64_t, std::int64_t, const void* alpha,
                                   const void* a, std::int64_t, void* b, std::int64_t);

/// One routine for each floating type.
template <class Routine>
class Routines {
 public:
  explicit Routines(const char* name) {
    for (const DType dtype : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
      routines_[dtype] = blas_library().find<Routine>(text("cublas{}{}", type_letter(dtype), name));
    }
  }
  Routine* operator[](DType dtype) const { return routines_.at(dtype); }

 private:
  std::map<DType, Routine*> routines_;
};

struct alignas(16) Factor {
  Factor(double value, DType dtype)
      : bits(real_type(dtype) == DType::float32 ? ElementBits::of(static_cast<float>(value))
                                                : ElementBits::of(value)) {}
  ElementBits bits;
};

cublasOperation_t operation_of(const BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

const Library& blas_library() {
  static const auto* const library = new Library("libcublas.so.13");
  return *library;
}

void check(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  using Code = backend::Status::Code;
  throw backend::Failure{
      {status == CUBLAS_STATUS_ALLOC_FAILED ? Code::out_of_memory : Code::failed,
       text("{} failed in cuBLAS: {}", what, AMBIDEX_IMPORT(blas_library(), cublasGetStatusString)(status))}};
}

cublasHandle_t blas_handle(cudaStream_t stream) {
  // A handle owns a workspace, which two streams must not share.
  static auto* const handles = new std::map<cudaStream_t, cublasHandle_t>;
  if (const auto found = handles->find(stream); found != handles->end()) return found->second;
  const Library& library = blas_library();
  cublasHandle_t handle = nullptr;
  check(AMBIDEX_IMPORT(library, cublasCreate_v2)(&handle), "start-up");
  check(AMBIDEX_IMPORT(library, cublasSetStream_v2)(handle, stream), "start-up");
  // The environment could otherwise switch on emulation at a lower precision.
  check(AMBIDEX_IMPORT(library, cublasSetMathMode)(handle, CUBLAS_DEFAULT_MATH), "start-up");
  context().state.blas_loaded = true;
  return (*handles)[stream] = handle;
}

cublasOperation_t blas_operation(backend::Transpose transpose) {
  if (transpose == backend::Transpose::none) return CUBLAS_OP_N;
  return transpose == backend::Transpose::plain ? CUBLAS_OP_T : CUBLAS_OP_C;
}

void vendor_gemm(const Gemm& g, cudaStream_t stream) {
  static const auto* const single = new Routines<GemmRoutine>("gemm_v2_64");
  static const auto* const batched = new Routines<BatchedGemmRoutine>("gemmStridedBatched_64");
  const Factor alpha(g.alpha, g.dtype);
  const Factor beta(g.beta, g.dtype);
  if (g.count == 1) {
    check((*single)[g.dtype](blas_handle(stream), operation_of(g.a), operation_of(g.b), g.m, g.n, g.k, &alpha,
                             g.a.data, g.a.leading, g.b.data, g.b.leading, &beta, g.c.data, g.c.leading),
          "a product");
  } else {
    check((*batched)[g.dtype](blas_handle(stream), operation_of(g.a), operation_of(g.b), g.m, g.n, g.k,
                              &alpha, g.a.data, g.a.leading, g.a.batch_stride, g.b.data, g.b.leading,
                              g.b.batch_stride, &beta, g.c.data, g.c.leading, g.c.batch_stride, g.count),
          "a batch of products");
  }
}

void solve_triangular(const TriangularSolve& call) {
  static const auto* const routines = new Routines<TrsmRoutine>("trsm_v2_64");
  const Factor one(1, call.dtype);
  check((*routines)[call.dtype](
            blas_handle(context().stream), CUBLAS_SIDE_LEFT,
            call.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER, blas_operation(call.transpose),
            call.upper ? CUBLAS_DIAG_NON_UNIT : CUBLAS_DIAG_UNIT, call.order, call.columns, &one,
            call.factors.data, call.factors.leading, call.sides.data, call.sides.leading),
        "a triangular solve");
}

}  // namespace ambidex::cuda
