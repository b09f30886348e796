// Multiplies and inverts a matrix on each device present, and prints the times and residuals.
//
//   example_demo [ORDER]
#include <ambidex/ambidex.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>

namespace ax = ambidex;

namespace {

constexpr double unit_roundoff = 0x1p-53;
constexpr double ratio_limit = 30;  // As in LAPACK's own tests.

ax::Array random_matrix(std::int64_t rows, std::int64_t columns, unsigned seed) {
  std::mt19937_64 generator(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  return ax::generate({rows, columns}, ax::DType::float64, [&](void* data) {
    std::generate_n(static_cast<double*>(data), rows * columns, [&] { return uniform(generator); });
  });
}

/// The 1-norm: the largest sum of magnitudes in a column.
double norm(const ax::Array& matrix) { return ax::max(ax::sum(ax::abs(matrix), 0)).item<double>(); }

struct Timed {
  ax::Array result;
  double seconds;
};

/// Times the second run, since the first also starts libraries and copies the input to the device.
Timed timed(const std::function<ax::Array()>& work) {
  ax::eval(work());
  const auto start = std::chrono::steady_clock::now();
  const ax::Array result = work();
  ax::eval(result);
  return {result, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
}

/// Both operations take 2n³ additions and multiplications.
bool report(const char* operation, const Timed& run, double residual, double scale) {
  const auto n = static_cast<double>(run.result.shape()[0]);
  const double ratio = residual / (n * scale * unit_roundoff);
  std::printf("%-7s %-7s %10.2f %9.0f %10.1e %8.1e  %s\n",
              std::string(to_string(ax::current_device())).c_str(), operation, 1e3 * run.seconds,
              2e-9 * n * n * n / run.seconds, residual, ratio, ratio < ratio_limit ? "ok" : "WRONG");
  return ratio < ratio_limit;
}

bool run_on(ax::Device device, const ax::Array& a, const ax::Array& b) {
  const ax::Use use(device);
  const std::int64_t n = a.shape()[0];

  const Timed product = timed([&] { return ax::matmul(a, b); });
  const ax::Array v = random_matrix(n, 1, 3);
  const double product_residual = norm(ax::matmul(product.result, v) - ax::matmul(a, ax::matmul(b, v)));
  const bool product_is_right = report("matmul", product, product_residual, norm(a) * norm(b) * norm(v));

  const Timed inverse = timed([&] { return ax::linalg::inv(a); });
  const double inverse_residual = norm(ax::eye(n) - ax::matmul(inverse.result, a));
  return report("inv", inverse, inverse_residual, norm(a) * norm(inverse.result)) && product_is_right;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::int64_t n = count > 1 ? std::atoll(arguments[1]) : 3000;
  if (n < 1) throw ax::ValueError("the order must be a positive whole number");

  const ax::Info machine = ax::info();
  std::printf("CPU: %s, %d threads, %s\n", machine.cpu.c_str(), machine.threads, machine.blas.c_str());
  std::printf("GPU: %s\n\n",
              (machine.gpu ? machine.gpu->name : "none in use: " + machine.no_gpu_reason).c_str());
  std::printf("Random float64 matrices of order %lld\n", static_cast<long long>(n));
  std::printf("%-7s %-7s %10s %9s %10s %8s\n", "device", "", "ms", "GFLOP/s", "residual", "ratio");

  const ax::Array a = random_matrix(n, n, 1);
  const ax::Array b = random_matrix(n, n, 2);
  bool right = run_on(ax::Device::cpu, a, b);
  if (machine.gpu) right = run_on(ax::Device::gpu, a, b) && right;

  std::printf(
      "\nThe residuals are |(AB)v - A(Bv)| and |I - XA|. A ratio sets one against what rounding explains,\n"
      "and passes below %.0f.\n",
      ratio_limit);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const ax::Error& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return EXIT_FAILURE;
}
