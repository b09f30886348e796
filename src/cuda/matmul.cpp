#include "cuda/matmul.hpp"

#include "backend/blas_layout.hpp"
#include "cuda/blas.hpp"
#include "cuda/context.hpp"

namespace ambidex::cuda {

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
    vendor_gemm({p.dtype, p.m, p.n, p.k, matrix(p.left), matrix(p.right), matrix(p.result), 1, 0, count},
                context().stream);
  }
}

}  // namespace ambidex::cuda
