// Products on the GPU, beside direct calls of cuBLAS.
#pragma once

namespace bench {

/// A list of shapes, one line each.
void time_products();

/// Short products of random shapes and layouts: the spread of their speeds, and the slowest.
void time_random_shapes();

/// Large float32 products of positive operands, which are the split's worst case: those whose error is above
/// cuBLAS's.
void compare_errors_of_one_sign();

/// A product from host arrays to a host array, beside the same one on resident data. Run it with a small
/// AMBIDEX_GPU_MEMORY_LIMIT; the peer allocates outside that limit.
void time_tiled_product();

}  // namespace bench
