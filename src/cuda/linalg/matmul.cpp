#include "cuda/linalg/matmul.hpp"

#include "backend/blas_layout.hpp"
#include "cuda/linalg/emulation.hpp"
#include "cuda/linalg/planned_product.hpp"
#include "cuda/linalg/product_choice.hpp"
#include "cuda/linalg/split_product.hpp"
#include "cuda/runtime/context.hpp"

namespace ambidex::cuda {
namespace {

bool short_product(const Gemm& call) {
  const ProductChoice choice = choose_product(call);
  if (const auto* plan = std::get_if<SmallPlan>(&choice)) return small_product(call, *plan);
  if (const auto* plan = std::get_if<MediumPlan>(&choice)) return medium_product(call, *plan);
  return false;
}

}  // namespace

void gemm(const Gemm& call) {
  if (emulated_product(call)) return;
  // A batch of products that are each large enough for the split goes one by one.
  Gemm rest = call;
  for (; rest.count > 0; --rest.count) {
    Gemm one = rest;
    one.count = 1;
    if (!split_product(one)) break;
    for (BlasMatrix* matrix : {&rest.a, &rest.b, &rest.c})
      matrix->data = static_cast<float*>(matrix->data) + matrix->batch_stride;
  }
  if (rest.count > 0 && !short_product(rest) && !planned_product(rest)) vendor_gemm(rest, context().stream);
}

void matmul(const backend::Product& product) {
  const backend::BlasProduct p(product);
  // cuBLAS steps along one batch axis itself, forwards.
  const bool strided =
      !p.batch.empty() && p.left.batch_strides.back() >= 0 && p.right.batch_strides.back() >= 0;
  const std::int64_t count = strided ? p.batch.back() : 1;
  for (std::int64_t first = 0; first < element_count(p.batch); first += count) {
    const auto matrix = [&](const backend::BlasOperand& operand) {
      return BlasMatrix{p.matrix(operand, first), operand.leading, operand.transposed,
                        strided ? operand.batch_strides.back() : 0};
    };
    gemm({p.dtype, p.m, p.n, p.k, matrix(p.left), matrix(p.right), matrix(p.result), product.alpha,
          product.beta, count});
  }
}

}  // namespace ambidex::cuda
