// The ladders' rungs on the GPU. They are a module, so that the program runs where CUDA's libraries are
// absent.
#pragma once

#include "loops.hpp"

namespace bench {

/// Matrices are row-major and in GPU memory. Each call waits for its work, and throws std::runtime_error.
struct GpuBaselines {
  /// One thread for each element, in blocks of `rows` × `columns` threads.
  void (*multiply_plainly)(const PlainProduct& product, int rows, int columns);
  void (*multiply_with_cublas)(const PlainProduct& product);
  /// Gauss-Jordan elimination of [A I], with one thread for each element and a few kernels for each column.
  void (*invert_plainly)(const double* a, double* inverse, int n, bool pivoting);
  void (*invert_with_cusolver)(const double* a, double* inverse, int n);
};

inline constexpr const char* gpu_baselines_symbol = "ambidex_gpu_baselines";

}  // namespace bench
