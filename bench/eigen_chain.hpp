// The CPU peer for fused work. Only this function is built with -march=native.
#pragma once

#include <cstdint>

namespace bench {

/// out = 2x + y exp(-z²) - sqrt(|x y|)
void eigen_chain(float* out, const float* x, const float* y, const float* z, std::int64_t count);

}  // namespace bench
