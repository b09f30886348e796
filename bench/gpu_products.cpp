#include "gpu_products.hpp"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>

#include "gpu_support.hpp"
#include "report.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::DType;

namespace bench {
namespace {

cublasHandle_t blas_handle() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(cublasCreate(&handle));
  return handle;
}

struct Product {
  DType dtype;
  int m;
  int k;
  int n;
  int count = 1;
  bool a_transposed = false;
  bool b_transposed = false;

  double operations() const { return 2.0 * count * m * k * n; }
  /// Of an H100's arithmetic and memory, at their limits for float32.
  double arithmetic_seconds() const { return operations() / 50e12; }
  double memory_seconds() const {
    return static_cast<double>(ax::itemsize(dtype)) * count * (1.0 * m * k + 1.0 * k * n + 1.0 * m * n) /
           3e12;
  }

  std::string name() const {
    return std::string(ax::to_string(dtype)) + " " + (count > 1 ? std::to_string(count) + " x " : "") +
           ax::to_string(ax::Shape{m, k, n}) + (a_transposed ? " A'B" : "") + (b_transposed ? " AB'" : "");
  }
};

/// The routine that a user of cuBLAS would call, for a row-major result.
template <auto Gemv, auto Gemm, auto BatchedGemm, class T>
void call_cublas(const Product& p, const T* a, const T* b, T* c) {
  const T one = 1;
  const T zero = 0;
  const auto operation = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  const int a_leading = p.a_transposed ? p.m : p.k;
  const int b_leading = p.b_transposed ? p.k : p.n;
  if (p.count > 1) {
    check(BatchedGemm(blas_handle(), operation(p.b_transposed), operation(p.a_transposed), p.n, p.m, p.k,
                      &one, b, b_leading, std::int64_t{p.k} * p.n, a, a_leading, std::int64_t{p.m} * p.k,
                      &zero, c, p.n, std::int64_t{p.m} * p.n, p.count));
  } else if (p.n == 1) {
    check(Gemv(blas_handle(), operation(!p.a_transposed), a_leading, p.a_transposed ? p.k : p.m, &one, a,
               a_leading, b, 1, &zero, c, 1));
  } else if (p.m == 1) {
    check(Gemv(blas_handle(), operation(p.b_transposed), b_leading, p.b_transposed ? p.n : p.k, &one, b,
               b_leading, a, 1, &zero, c, 1));
  } else {
    check(Gemm(blas_handle(), operation(p.b_transposed), operation(p.a_transposed), p.n, p.m, p.k, &one, b,
               b_leading, a, a_leading, &zero, c, p.n));
  }
  check(cudaDeviceSynchronize());
}

struct Outcome {
  Product product;
  double seconds;
  double peer_seconds;
  double error = 0;
  double peer_error = 0;

  double speed() const { return peer_seconds / seconds; }

  void print() const {
    std::string remark = rate(1e-12 * product.operations(), seconds, "TFLOP/s");
    if (product.dtype == DType::float32)
      remark += ", error " + rate(error, 1, "against ") + rate(peer_error, 1, "");
    report(product.name(), seconds, "cuBLAS", peer_seconds, remark);
  }
};

Array operand(const Product& p, int rows, int columns, bool transposed, int seed) {
  const Array stack = transposed ? ax::matrix_transpose(noise({p.count, columns, rows}, p.dtype, seed))
                                 : noise({p.count, rows, columns}, p.dtype, seed);
  return p.count > 1 ? stack : stack[0];
}

/// A call that writes cuBLAS's product into `result`. The arrays must outlive it.
auto direct_call(const Product& p, const Array& a, const Array& b, Array& result) {
  return [p, left = elements(a), right = elements(b), out = ax::lend(result).data] {
    if (p.dtype == DType::float32) {
      call_cublas<cublasSgemv, cublasSgemm, cublasSgemmStridedBatched>(
          p, static_cast<const float*>(left), static_cast<const float*>(right), static_cast<float*>(out));
    } else {
      call_cublas<cublasDgemv, cublasDgemm, cublasDgemmStridedBatched>(
          p, static_cast<const double*>(left), static_cast<const double*>(right), static_cast<double*>(out));
    }
  };
}

Array in_float64(const Array& a, const Array& b) {
  return ax::matmul(ax::astype(a, DType::float64), ax::astype(b, DType::float64));
}

/// A float32 product may be no further from the float64 one than cuBLAS's is, or than one rounding.
Outcome measure(const Product& p) {
  const int rounds = p.arithmetic_seconds() + p.memory_seconds() < 2e-4 ? 51 : 15;
  const Array a = operand(p, p.m, p.k, p.a_transposed, 5);
  const Array b = operand(p, p.k, p.n, p.b_transposed, 6);
  Array theirs = ax::zeros(ax::matmul(a, b).shape(), p.dtype);
  const auto times = race({[&] { ax::eval(ax::matmul(a, b)); }, direct_call(p, a, b, theirs)}, rounds);
  Outcome outcome = {p, times[0], times[1]};
  if (p.dtype == DType::float32) {
    const Array exact = in_float64(a, b);
    outcome.error = relative_error(ax::matmul(a, b), exact);
    outcome.peer_error = relative_error(theirs, exact);
    verify(p.name(), outcome.error, std::max(outcome.peer_error * 1.001, 0x1p-24));
  } else {
    outcome.error = relative_error(ax::matmul(a, b), theirs);
    verify(p.name(), outcome.error, 0x1p-52 * std::sqrt(p.k));
  }
  return outcome;
}

/// The listed shapes have neither a tiny result nor a very long float64 sum, so their bounds are tighter.
void time_listed(const Product& p) {
  const Outcome outcome = measure(p);
  verify(p.name(), outcome.error, p.dtype == DType::float32 ? outcome.peer_error * 1.001 : 1e-14);
  outcome.print();
}

/// Sides are log-uniform. A third each are any number, a multiple of four, and a power of two.
int random_side(std::mt19937_64& random) {
  constexpr double largest_exponent = 19;
  const double exponent = std::uniform_real_distribution<>(0, largest_exponent)(random);
  const auto side = static_cast<int>(std::exp2(exponent));
  return std::array{side, (side + 3) / 4 * 4, 1 << std::lround(exponent)}[random() % 3];
}

/// Most draws are tiny or bound by memory. They are thinned, so that the other kinds are common too.
Product random_product(DType dtype, std::mt19937_64& random) {
  constexpr double longest = 180e-6;
  constexpr double tiny = 1.5e-6;
  const auto chance = [&](double probability) { return std::bernoulli_distribution(probability)(random); };
  while (true) {
    Product p = {dtype, random_side(random), random_side(random), random_side(random)};
    if (chance(0.04)) p.count = random_side(random);
    const auto layout = random() % 4;
    p.a_transposed = layout == 0;
    p.b_transposed = layout == 1;
    const double seconds = p.arithmetic_seconds() + p.memory_seconds();
    if (seconds > longest || (p.m == 1 && p.n == 1) || (seconds < tiny && chance(0.9))) continue;
    if (p.arithmetic_seconds() > p.memory_seconds() || chance(0.4)) return p;
  }
}

void print_spread(const std::string& kind, std::vector<Outcome>& outcomes) {
  constexpr double floor = 0.95;
  constexpr std::size_t slowest_shown = 5;
  std::ranges::sort(outcomes, {}, &Outcome::speed);
  const auto speed_at = [&](std::size_t percent) {
    return outcomes[(outcomes.size() - 1) * percent / 100].speed();
  };
  const auto below = std::ranges::count_if(outcomes, [](const Outcome& o) { return o.speed() < floor; });
  std::printf("%s: %zu shapes, %td below %.2fx; lowest %.2fx, tenth %.2fx, median %.2fx, ninth tenth %.2fx\n",
              kind.c_str(), outcomes.size(), below, floor, speed_at(0), speed_at(10), speed_at(50),
              speed_at(90));
  for (std::size_t i = 0; i < std::min(slowest_shown, outcomes.size()); ++i) outcomes[i].print();
}

}  // namespace

void time_products() {
  for (const int n : {64, 256, 512, 4000, 8192}) time_listed({DType::float64, n, n, n});
  for (const int n : {16, 64, 127, 256, 512, 640, 768, 1000, 1500, 2000, 3001, 4000, 8192})
    time_listed({DType::float32, n, n, n});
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
    time_listed({DType::float32, m, k, n});
  }
}

void time_random_shapes() {
  constexpr int draws = 1500;
  std::mt19937_64 random(2718);
  std::map<std::string, std::vector<Outcome>> kinds;
  for (int draw = 0; draw < draws; ++draw) {
    const Product p = random_product(draw % 3 == 0 ? DType::float64 : DType::float32, random);
    const char* kind = p.m == 1 || p.n == 1 ? " with a vector" : " matrices";
    kinds[std::string(ax::to_string(p.dtype)) + kind].push_back(measure(p));
  }
  for (auto& [kind, outcomes] : kinds) print_spread(kind, outcomes);
}

void compare_errors_of_one_sign() {
  constexpr int draws = 500;
  std::mt19937_64 random(3141);
  const auto side = [&](double lowest_exponent, double highest_exponent) {
    return static_cast<int>(
        std::exp2(std::uniform_real_distribution<>(lowest_exponent, highest_exponent)(random)));
  };
  std::vector<double> ratios;
  for (int draw = 0; draw < draws; ++draw) {
    const Product p = {DType::float32, side(9, 13), side(9, 15), side(9, 13)};
    const Array a = ax::abs(operand(p, p.m, p.k, false, 5));
    const Array b = ax::abs(operand(p, p.k, p.n, false, 6));
    Array theirs = ax::zeros({p.m, p.n}, p.dtype);
    direct_call(p, a, b, theirs)();
    const Array exact = in_float64(a, b);
    const double error = relative_error(ax::matmul(a, b), exact);
    ratios.push_back(error / relative_error(theirs, exact));
    if (ratios.back() > 1.001)
      std::printf("%s: %.2g, %.2f times cuBLAS's error\n", p.name().c_str(), error, ratios.back());
  }
  std::ranges::sort(ratios);
  std::printf("%d float32 products of positive operands: the median error is %.2f times cuBLAS's\n", draws,
              ratios[draws / 2]);
}

void time_tiled_product() {
  constexpr int n = 32768;
  constexpr std::size_t bytes = sizeof(double) * n * n;
  const auto on_host = [](int seed) {
    const ax::Use use(ax::Device::cpu);
    return noise({n, n}, DType::float64, seed);
  };
  const Array a = on_host(7);
  const Array b = on_host(8);
  void* memory = nullptr;
  check(cudaMalloc(&memory, 3 * bytes));
  auto* resident = static_cast<double*>(memory);
  const std::int64_t size = a.size();
  check(cudaMemcpy(resident, ax::inspect(a, ax::Device::cpu).data, bytes, cudaMemcpyHostToDevice));
  check(cudaMemcpy(resident + size, ax::inspect(b, ax::Device::cpu).data, bytes, cudaMemcpyHostToDevice));
  const auto direct = [&] {
    const double one = 1;
    const double zero = 0;
    check(cublasDgemm(blas_handle(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, resident + size, n, resident, n,
                      &zero, resident + 2 * size, n));
    check(cudaDeviceSynchronize());
  };
  Array c;
  const auto tiled = [&] {
    c = Array();
    c = ax::matmul(a, b);
    ax::inspect(c, ax::Device::cpu);
  };
  const auto times = race({tiled, direct}, 3);
  const ax::Use use(ax::Device::cpu);
  const Array theirs = ax::borrow({resident + 2 * size, DType::float64, {n, n}, {}, ax::Device::gpu});
  verify("tiled product", relative_error(c, ax::copy(theirs)), 1e-13);
  report("float64 product 32768, tiled", times[0], "resident", times[1],
         rate(2e-12 * n * n * n, times[0], "TFLOP/s"));
  check(cudaFree(memory));
}

}  // namespace bench
