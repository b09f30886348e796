#include "cuda/linalg/planned_product.hpp"

#include <cublasLt.h>

#include <bit>
#include <memory>

#include "backend/plan_cache.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/memory.hpp"

namespace ambidex::cuda {
namespace {

// About 200 µs on an H100, beyond which the saving is lost in the noise.
constexpr double most_planned_multiplications = 5e9;
// What SGEMM has on Hopper, so that both choose among the same kernels.
constexpr std::uint64_t most_workspace_bytes = 32 << 20;
constexpr std::uintptr_t best_alignment = 256;
// The environment could otherwise switch on a lower precision.
constexpr std::uint64_t allowed_arithmetic = ~CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK;

/// cuBLAS loads cuBLASLt, and its handles serve both.
struct CublasLt {
  const Library& library = blas_library();
  cublasLtHandle_t handle = reinterpret_cast<cublasLtHandle_t>(blas_handle(context().stream));
  decltype(&cublasLtMatmul) multiply = AMBIDEX_IMPORT(library, cublasLtMatmul);
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose = AMBIDEX_IMPORT(library, cublasLtMatmulAlgoGetHeuristic);
  decltype(&cublasLtMatmulDescCreate) create_operation = AMBIDEX_IMPORT(library, cublasLtMatmulDescCreate);
  decltype(&cublasLtMatmulDescDestroy) destroy_operation = AMBIDEX_IMPORT(library, cublasLtMatmulDescDestroy);
  decltype(&cublasLtMatmulDescSetAttribute) set_operation =
      AMBIDEX_IMPORT(library, cublasLtMatmulDescSetAttribute);
  decltype(&cublasLtMatrixLayoutCreate) create_layout = AMBIDEX_IMPORT(library, cublasLtMatrixLayoutCreate);
  decltype(&cublasLtMatrixLayoutDestroy) destroy_layout =
      AMBIDEX_IMPORT(library, cublasLtMatrixLayoutDestroy);
  decltype(&cublasLtMatmulPreferenceCreate) create_preference =
      AMBIDEX_IMPORT(library, cublasLtMatmulPreferenceCreate);
  decltype(&cublasLtMatmulPreferenceDestroy) destroy_preference =
      AMBIDEX_IMPORT(library, cublasLtMatmulPreferenceDestroy);
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference =
      AMBIDEX_IMPORT(library, cublasLtMatmulPreferenceSetAttribute);
};

const CublasLt& cublas_lt() {
  static const auto* const functions = new CublasLt;
  return *functions;
}

template <class Opaque>
using Descriptor = std::unique_ptr<Opaque, cublasStatus_t (*)(Opaque*)>;

template <class Opaque, class... Arguments>
Descriptor<Opaque> make_descriptor(cublasStatus_t (*create)(Opaque**, Arguments...),
                                   cublasStatus_t (*destroy)(Opaque*),
                                   std::type_identity_t<Arguments>... arguments) {
  Opaque* made = nullptr;
  check(create(&made, arguments...), "a plan");
  return {made, destroy};
}

/// All about a matrix that the choice of kernel depends on. The sides are those of the stored matrix.
struct MatrixKey {
  MatrixKey(const BlasMatrix& matrix, std::int64_t used_rows, std::int64_t used_columns)
      : rows(matrix.transposed ? used_columns : used_rows),
        columns(matrix.transposed ? used_rows : used_columns),
        leading(matrix.leading),
        operation(matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N),
        alignment(1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(matrix.data) | best_alignment)) {}
  bool operator==(const MatrixKey&) const = default;

  Descriptor<cublasLtMatrixLayoutOpaque_t> layout() const {
    return make_descriptor(cublas_lt().create_layout, cublas_lt().destroy_layout, CUDA_R_32F, rows, columns,
                           leading);
  }

  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  std::int32_t operation;
  std::uint32_t alignment;
};

struct ProductKey {
  MatrixKey a;
  MatrixKey b;
  MatrixKey c;

  bool operator==(const ProductKey&) const = default;
};

Descriptor<cublasLtMatmulDescOpaque_t> operation_for(const ProductKey& key) {
  const CublasLt& lt = cublas_lt();
  auto operation = make_descriptor(lt.create_operation, lt.destroy_operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, std::int32_t value) {
    check(lt.set_operation(operation.get(), attribute, &value, sizeof(value)), "a plan");
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, key.a.operation);
  set(CUBLASLT_MATMUL_DESC_TRANSB, key.b.operation);
  return operation;
}

Descriptor<cublasLtMatmulPreferenceOpaque_t> preference_for(const ProductKey& key) {
  const CublasLt& lt = cublas_lt();
  auto preference = make_descriptor(lt.create_preference, lt.destroy_preference);
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check(lt.set_preference(preference.get(), attribute, &value, sizeof(value)), "a plan");
  };
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace_bytes);
  set(CUBLASLT_MATMUL_PREF_IMPL_MASK, allowed_arithmetic);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, key.a.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, key.b.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, key.c.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, key.c.alignment);
  return preference;
}

/// It has no workspace of its own: each run takes one from the pool.
struct ProductPlan {
  explicit ProductPlan(const ProductKey& key)
      : operation(operation_for(key)), a(key.a.layout()), b(key.b.layout()), c(key.c.layout()) {
    int found = 0;
    const cublasStatus_t status =
        cublas_lt().choose(cublas_lt().handle, operation.get(), a.get(), b.get(), c.get(), c.get(),
                           preference_for(key).get(), 1, &kernel, &found);
    has_kernel = status == CUBLAS_STATUS_SUCCESS && found == 1;
  }

  static constexpr std::size_t table_bytes = 0;
  Descriptor<cublasLtMatmulDescOpaque_t> operation;
  Descriptor<cublasLtMatrixLayoutOpaque_t> a;
  Descriptor<cublasLtMatrixLayoutOpaque_t> b;
  Descriptor<cublasLtMatrixLayoutOpaque_t> c;
  cublasLtMatmulHeuristicResult_t kernel = {};
  bool has_kernel = false;
};

bool is_worth_planning(const Gemm& call) {
  return call.dtype == DType::float32 && call.count == 1 && (call.m > 1 || call.n > 1) &&
         static_cast<double>(call.m * call.n) * static_cast<double>(call.k) <= most_planned_multiplications &&
         context().is_hopper() && context().enabled(Feature::planned_product);
}

}  // namespace

bool planned_product(const Gemm& call) {
  if (!is_worth_planning(call)) return false;
  static auto* const plans = new backend::PlanCache<ProductKey, ProductPlan>;
  const auto plan =
      plans->find({{call.a, call.m, call.k}, {call.b, call.k, call.n}, {call.c, call.m, call.n}});
  if (!plan->has_kernel) return false;
  const auto workspace = make_if_room<Scratch>(plan->kernel.workspaceSize);
  if (!workspace) return false;
  const auto alpha = static_cast<float>(call.alpha);
  const auto beta = static_cast<float>(call.beta);
  const cublasStatus_t status = cublas_lt().multiply(
      cublas_lt().handle, plan->operation.get(), &alpha, call.a.data, plan->a.get(), call.b.data,
      plan->b.get(), &beta, call.c.data, plan->c.get(), call.c.data, plan->c.get(), &plan->kernel.algo,
      workspace->data(), workspace->bytes(), context().stream);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  check(status, "a product");
  ++context().state.planned_products;
  return true;
}

}  // namespace ambidex::cuda
