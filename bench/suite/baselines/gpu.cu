#include <cublas_v2.h>
#include <cusolverDn.h>

#include "cuda_status.hpp"
#include "gpu.hpp"

namespace bench {
namespace {

constexpr int line_threads = 256;

void finish(const char* what) {
  check(cudaGetLastError(), what);
  check(cudaDeviceSynchronize(), what);
}

/// Workspace that is kept, so that allocation is not timed.
double* workspace(std::size_t count) {
  static double* data = nullptr;
  static std::size_t capacity = 0;
  if (count <= capacity) return data;
  cudaFree(data);
  capacity = 0;
  check(cudaMalloc(&data, count * sizeof(double)), "allocation");
  capacity = count;
  return data;
}

dim3 grid_for(int rows, int columns, dim3 block) {
  return {(columns + block.x - 1) / block.x, (rows + block.y - 1) / block.y};
}

template <class Body>
__global__ void each_element(int rows, int columns, Body body) {
  const int i = blockIdx.y * blockDim.y + threadIdx.y;
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows && j < columns) body(i, j);
}

template <class Body>
void for_each_element(int rows, int columns, Body body, dim3 block = dim3(32, 8)) {
  each_element<<<grid_for(rows, columns, block), block>>>(rows, columns, body);
}

void multiply_plainly(const PlainProduct& p, int rows, int columns) {
  const auto element = [p] __device__(int i, int j) {
    float sum = 0;
    for (int l = 0; l < p.k; ++l) sum += p.a[i * p.k + l] * p.b[l * p.n + j];
    p.c[i * p.n + j] = sum;
  };
  for_each_element(p.m, p.n, element, dim3(columns, rows));
  finish("the plain product");
}

void multiply_with_cublas(const PlainProduct& p) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle), "starting cuBLAS");
  const float one = 1;
  const float zero = 0;
  check(
      cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b, p.n, p.a, p.k, &zero, p.c, p.n),
      "cuBLAS");
  finish("cuBLAS");
}

/// One block finds the largest candidate in column k, and swaps its row with row k.
__global__ void swap_in_pivot(double* wide, int n, int k) {
  __shared__ int best[line_threads];
  const auto larger = [&](int x, int y) {
    return fabs(wide[y * 2 * n + k]) > fabs(wide[x * 2 * n + k]) ? y : x;
  };
  int own = k;
  for (int i = k + threadIdx.x; i < n; i += line_threads) own = larger(own, i);
  best[threadIdx.x] = own;
  for (int half = line_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) best[threadIdx.x] = larger(best[threadIdx.x], best[threadIdx.x + half]);
  }
  __syncthreads();
  for (int j = threadIdx.x; j < 2 * n; j += line_threads) {
    const double upper = wide[k * 2 * n + j];
    wide[k * 2 * n + j] = wide[best[0] * 2 * n + j];
    wide[best[0] * 2 * n + j] = upper;
  }
}

void invert_plainly(const double* a, double* inverse, int n, bool pivoting) {
  double* const wide = workspace(2 * std::size_t(n) * n + 3 * n);
  double* const pivot_row = wide + 2 * n * n;
  double* const factors = pivot_row + 2 * n;
  for_each_element(n, 2 * n,
                   [=] __device__(int i, int j) { wide[i * 2 * n + j] = j < n ? a[i * n + j] : j - n == i; });
  for (int k = 0; k < n; ++k) {
    if (pivoting) swap_in_pivot<<<1, line_threads>>>(wide, n, k);
    // The row and the column are set aside, because the next kernel overwrites them as it reads.
    const auto set_aside = [=] __device__(int, int j) {
      pivot_row[j] = wide[k * 2 * n + j] / wide[k * 2 * n + k];
      if (j < n) factors[j] = wide[j * 2 * n + k];
    };
    for_each_element(1, 2 * n, set_aside, dim3(line_threads));
    for_each_element(n, 2 * n, [=] __device__(int i, int j) {
      double& element = wide[i * 2 * n + j];
      element = i == k ? pivot_row[j] : element - factors[i] * pivot_row[j];
    });
  }
  for_each_element(n, n, [=] __device__(int i, int j) { inverse[i * n + j] = wide[i * 2 * n + n + j]; });
  finish("the plain inverse");
}

/// cuSOLVER sees Aᵀ, and solves Aᵀ Y = I for the Y that reads as A⁻¹ row by row.
void invert_with_cusolver(const double* a, double* inverse, int n) {
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) check(cusolverDnCreate(&handle), "starting cuSOLVER");
  int spare = 0;
  check(cusolverDnDgetrf_bufferSize(handle, n, n, inverse, n, &spare), "cuSOLVER");
  double* const factors = workspace(std::size_t(n) * n + spare + n + 1);
  int* const pivots = reinterpret_cast<int*>(factors + n * n + spare);
  for_each_element(n, n, [=] __device__(int i, int j) {
    factors[i * n + j] = a[i * n + j];
    inverse[i * n + j] = i == j;
  });
  check(cusolverDnDgetrf(handle, n, n, factors, n, factors + n * n, pivots, pivots + n), "cuSOLVER");
  check(cusolverDnDgetrs(handle, CUBLAS_OP_N, n, n, factors, n, pivots, inverse, n, pivots + n), "cuSOLVER");
  finish("cuSOLVER");
}

}  // namespace
}  // namespace bench

extern "C" const bench::GpuBaselines ambidex_gpu_baselines = {
    bench::multiply_plainly, bench::multiply_with_cublas, bench::invert_plainly, bench::invert_with_cusolver};
