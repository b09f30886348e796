// Your own CUDA kernel and a direct cuBLAS call, on the memory of an Array.
#include <cublas_v2.h>

#include <ambidex/ambidex.hpp>
#include <iostream>

namespace ax = ambidex;

/// Replaces each x by the number of steps that the Collatz sequence takes from it to 1.
__global__ void count_collatz_steps(float* values, std::int64_t count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  int steps = 0;
  for (auto x = static_cast<std::uint64_t>(values[i]); x > 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  values[i] = static_cast<float>(steps);
}

void require(bool succeeded, const char* what) {
  if (!succeeded) throw std::runtime_error(std::string(what) + " failed");
}

int main() try {
  const ax::Use use(ax::Device::gpu);
  constexpr int count = 1'000'000;
  ax::Array x = ax::contiguous(ax::arange(count, ax::DType::float32));

  // `lend` gives the memory for writing. Work that is queued on its stream needs no other synchronisation.
  {
    const ax::Memory memory = ax::lend(x);
    count_collatz_steps<<<(count + 255) / 256, 256, 0, static_cast<cudaStream_t>(memory.stream)>>>(
        static_cast<float*>(memory.data), count);
    require(cudaGetLastError() == cudaSuccess, "the launch");
  }
  const int slowest = ax::argmax(x).item<int>();
  std::cout << "Below a million, " << slowest << " takes the most steps: " << x[slowest].item<int>() << '\n';

  // `inspect` gives it for reading, and `borrow` makes an Array of memory that is yours.
  const ax::Memory memory = ax::inspect(x);
  float* norm = nullptr;
  require(cudaMalloc(&norm, sizeof *norm) == cudaSuccess, "cudaMalloc");
  const ax::Array theirs = ax::borrow({.data = norm,
                                       .dtype = ax::DType::float32,
                                       .shape = {},
                                       .device = ax::Device::gpu,
                                       .stream = memory.stream,
                                       .owner = std::shared_ptr<void>(norm, cudaFree)});
  cublasHandle_t blas = nullptr;
  require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cublasCreate");
  cublasSetStream(blas, static_cast<cudaStream_t>(memory.stream));
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  require(cublasSnrm2(blas, count, static_cast<const float*>(memory.data), 1, norm) == CUBLAS_STATUS_SUCCESS,
          "cublasSnrm2");
  const ax::Array ours = ax::sqrt(ax::sum(x * x));
  std::cout << "The norm of the counts is " << theirs << " by cuBLAS and " << ours << " by Ambidex\n";
  cublasDestroy(blas);
  return (ax::abs(theirs / ours - 1) < 1e-5).item<bool>() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
