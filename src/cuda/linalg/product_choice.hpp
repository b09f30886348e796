// The cost model that gives a short real product to one of our kernels, or leaves it to cuBLAS.
#pragma once

#include <variant>

#include "cuda/linalg/medium_product.hpp"
#include "cuda/linalg/small_product.hpp"

namespace ambidex::cuda {

/// Empty for cuBLAS.
using ProductChoice = std::variant<std::monostate, SmallPlan, MediumPlan>;

/// Nothing is timed, so the same call on the same card always gives the same bits.
ProductChoice choose_product(const Gemm& call);

}  // namespace ambidex::cuda
