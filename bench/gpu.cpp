// The GPU back end beside the card's copy rate, cudaMemcpy and cuBLAS.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <stdexcept>

#include "report.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::DType;

namespace {

constexpr int rounds = 15;

void check(int status) {
  if (status != 0) throw std::runtime_error("a CUDA call failed with status " + std::to_string(status));
}

template <class T = void>
const T* elements(const Array& array) {
  return static_cast<const T*>(ax::inspect(array, ax::Device::gpu).data);
}

/// Compares the values of `expression` with those that the CPU gives.
void verify_on_cpu(const std::string& work, const std::function<Array()>& expression) {
  const Array actual = expression();
  const ax::Use use(ax::Device::cpu);
  bench::verify(work, bench::relative_error(actual, expression()), 1e-5);
}

void time_streaming() {
  constexpr std::int64_t count = 1 << 27;
  const Array x = bench::noise({count}, DType::float32, 1);
  const Array y = bench::noise({count}, DType::float32, 2);
  const Array z = bench::noise({count}, DType::float32, 3);
  const Array square = ax::reshape(x, {1 << 13, 1 << 14});
  Array target = ax::zeros_like(x);
  void* out = ax::lend(target).data;
  const auto device_copy = [&, in = elements(x)] {
    check(cudaMemcpy(out, in, count * sizeof(float), cudaMemcpyDeviceToDevice));
    check(cudaDeviceSynchronize());
  };
  const auto time = [&](const std::string& name, int passes, const std::function<Array()>& expression) {
    const auto times = bench::race({[&] { ax::eval(expression()); }, device_copy}, rounds);
    verify_on_cpu(name, expression);
    bench::report(name + ", 2^27 float32", times[0], "copy rate", times[1] * passes / 2,
                  bench::rate(4e-9 * count * passes, times[0], "GB/s"));
  };
  time("chain", 4, [&] { return 2 * x + y * ax::exp(-z * z) - ax::sqrt(ax::abs(x * y)); });
  time("saxpy", 3, [&] { return 2.5 * x + y; });
  time("sum", 1, [&] { return ax::sum(x + 1); });
  time("sum along rows", 1, [&] { return ax::sum(square, 1); });
  time("sum along columns", 1, [&] { return ax::sum(square, 0); });
  time("transposed copy", 2, [&] { return ax::copy(ax::transpose(square)); });
}

void time_upload() {
  constexpr std::int64_t bytes = 1 << 30;
  // Borrowed memory is never pinned, and travels again for each use.
  std::vector<float> pageable = bench::noise({bytes / 4}, DType::float32, 4).to_vector<float>();
  const Array source = ax::borrow({pageable.data(), DType::float32, {bytes / 4}});
  Array theirs = ax::zeros_like(source);
  const auto plain = [&, out = ax::lend(theirs).data] {
    check(cudaMemcpy(out, pageable.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  };
  const auto times = bench::race({[&] { ax::eval(ax::copy(source)); }, plain}, 7);
  bench::verify("upload", bench::relative_error(ax::copy(source), theirs), 0);
  bench::report("1 GiB of pageable memory to the GPU", times[0], "cudaMemcpy", times[1],
                bench::rate(1e-9 * bytes, times[0], "GB/s"));
}

template <class T, class Gemm>
void time_product(cublasHandle_t handle, Gemm gemm, int m, int k, int n) {
  const Array a = bench::noise({m, k}, ax::dtype_of<T>, 5);
  const Array b = bench::noise({k, n}, ax::dtype_of<T>, 6);
  Array theirs = ax::zeros({m, n}, a.dtype());
  const auto direct = [&, out = static_cast<T*>(ax::lend(theirs).data), left = elements<T>(a),
                       right = elements<T>(b)] {
    const T one = 1;
    const T zero = 0;
    check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, right, n, left, k, &zero, out, n));
    check(cudaDeviceSynchronize());
  };
  const auto times = bench::race({[&] { ax::eval(ax::matmul(a, b)); }, direct}, rounds);
  const std::string work =
      std::string(ax::to_string(a.dtype())) + " product " + ax::to_string(ax::Shape{m, k, n});
  std::string remark = bench::rate(2e-12 * m * n * k, times[0], "TFLOP/s");
  if (a.dtype() == DType::float32) {
    const Array exact = ax::matmul(ax::astype(a, DType::float64), ax::astype(b, DType::float64));
    const double ours = bench::relative_error(ax::matmul(a, b), exact);
    const double peer = bench::relative_error(theirs, exact);
    bench::verify(work, ours, peer * 1.001);
    remark += ", error " + bench::rate(ours, 1, "against ") + bench::rate(peer, 1, "");
  } else {
    bench::verify(work, bench::relative_error(ax::matmul(a, b), theirs), 1e-14);
  }
  bench::report(work, times[0], "cuBLAS", times[1], remark);
}

void time_products() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  for (const int n : {64, 256, 512, 4000, 8192}) time_product<double>(handle, cublasDgemm, n, n, n);
  for (const int n : {16, 64, 127, 256, 512, 640, 768, 1000, 1500, 2000, 3001, 4000, 8192})
    time_product<float>(handle, cublasSgemm, n, n, n);
  for (const auto [m, k, n] : {std::array{8192, 256, 8192},
                               {8192, 512, 8192},
                               {8192, 8192, 128},
                               {8192, 8192, 512},
                               {256, 8192, 16384},
                               {1024, 65536, 1024},
                               {512, 65536, 512},
                               {100'000, 1024, 300},
                               {100'000, 32, 32},
                               {1024, 64, 1024},
                               {20, 2000, 2000},
                               {64, 16384, 64},
                               {2048, 128, 2048},
                               {2048, 64, 2048},
                               {4096, 16, 4096},
                               {1'000'000, 8, 8},
                               {3001, 100, 2999}}) {
    time_product<float>(handle, cublasSgemm, m, k, n);
  }
  check(cublasDestroy(handle));
}

/// A product from host arrays to a host array, beside the same one on resident data. Run it with a small
/// AMBIDEX_GPU_MEMORY_LIMIT; the peer allocates outside that limit.
void time_tiled_product() {
  constexpr int n = 32768;
  constexpr std::size_t bytes = sizeof(double) * n * n;
  const auto on_host = [](int seed) {
    const ax::Use use(ax::Device::cpu);
    return bench::noise({n, n}, DType::float64, seed);
  };
  const Array a = on_host(7);
  const Array b = on_host(8);
  void* memory = nullptr;
  check(cudaMalloc(&memory, 3 * bytes));
  auto* resident = static_cast<double*>(memory);
  const std::int64_t size = a.size();
  check(cudaMemcpy(resident, ax::inspect(a, ax::Device::cpu).data, bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(resident + size, ax::inspect(b, ax::Device::cpu).data, bytes, cudaMemcpyHostToDevice));
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const auto direct = [&] {
    const double one = 1;
    const double zero = 0;
    check(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, resident + size, n, resident, n, &zero,
                      resident + 2 * size, n));
    check(cudaDeviceSynchronize());
  };
  Array c;
  const auto tiled = [&] {
    c = Array();
    c = ax::matmul(a, b);
    ax::inspect(c, ax::Device::cpu);
  };
  const auto times = bench::race({tiled, direct}, 3);
  const ax::Use use(ax::Device::cpu);
  const Array theirs = ax::borrow({resident + 2 * size, DType::float64, {n, n}, {}, ax::Device::gpu});
  bench::verify("tiled product", bench::relative_error(c, ax::copy(theirs)), 1e-13);
  bench::report("float64 product 32768, tiled", times[0], "resident", times[1],
                bench::rate(2e-12 * n * n * n, times[0], "TFLOP/s"));
  check(cublasDestroy(handle));
  check(cudaFree(memory));
}

}  // namespace

int main(int count, char** arguments) try {
  const ax::Use use(ax::Device::gpu);
  const ax::Info info = ax::info();
  std::printf("%s; %s, %d threads\n", info.gpu.value_or(ax::GpuInfo()).name.c_str(), info.cpu.c_str(),
              info.threads);
  const auto wanted = [&](std::string_view section) {
    return count == 1 || std::find(arguments + 1, arguments + count, section) != arguments + count;
  };
  if (wanted("streaming")) time_streaming();
  if (wanted("upload")) time_upload();
  if (wanted("products")) time_products();
  if (count > 1 && wanted("tiled")) time_tiled_product();
  return bench::exit_status();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
