// The CPU back end beside Eigen and the BLAS underneath, and the cost of one small operation.
#include <cblas.h>

#include <cstdio>

#include "eigen_chain.hpp"
#include "report.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::DType;

namespace {

template <class T>
const T* elements(const Array& array) {
  return static_cast<const T*>(ax::inspect(array).data);
}

void time_chain() {
  constexpr std::int64_t count = 1 << 25;
  const Array x = bench::noise({count}, DType::float32, 1);
  const Array y = bench::noise({count}, DType::float32, 2);
  const Array z = bench::noise({count}, DType::float32, 3);
  const auto chain = [&] { return 2 * x + y * ax::exp(-z * z) - ax::sqrt(ax::abs(x * y)); };
  // The peer writes to reused huge pages too.
  Array theirs = ax::zeros_like(x);
  auto* out = static_cast<float*>(ax::lend(theirs).data);
  const auto times = bench::race(
      {[&] { ax::eval(chain()); },
       [&] { bench::eigen_chain(out, elements<float>(x), elements<float>(y), elements<float>(z), count); }},
      15);
  bench::verify("chain", bench::relative_error(chain(), theirs), 1e-6);
  bench::report("chain, 2^25 float32", times[0], "Eigen", times[1],
                bench::rate(16e-9 * count, times[0], "GB/s"));
}

template <class T, class Gemm>
void time_product(int n, Gemm gemm) {
  const Array a = bench::noise({n, n}, ax::dtype_of<T>, 4);
  const Array b = bench::noise({n, n}, ax::dtype_of<T>, 5);
  Array theirs = ax::zeros_like(a);
  T* out = static_cast<T*>(ax::lend(theirs).data);
  const auto direct = [&] {
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, elements<T>(a), n, elements<T>(b), n, 0, out,
         n);
  };
  const auto times = bench::race({[&] { ax::eval(ax::matmul(a, b)); }, direct}, 7);
  const std::string work = "product, " + std::to_string(n) + " " + std::string(ax::to_string(a.dtype()));
  bench::verify(work, bench::relative_error(ax::matmul(a, b), theirs),
                50 * std::numeric_limits<T>::epsilon());
  bench::report(work, times[0], "BLAS", times[1], bench::rate(2e-9 * n * n * n, times[0], "GFLOP/s"));
}

template <class Operation>
void time_small(const std::string& name, double expected_sum, Operation operation) {
  constexpr int repeats = 20'000;
  const auto times = bench::race({[&] {
                                   for (int i = 0; i < repeats; ++i) operation();
                                 }},
                                 31);
  bench::verify(name, std::abs(ax::sum(operation()).template item<double>() - expected_sum), 0);
  bench::report(name + ", 8 float64", times[0] / repeats, "", 0);
}

}  // namespace

int main() try {
  const ax::Info info = ax::info();
  std::printf("%s, %d threads, %s; %s, %s kernel for both sides\n", info.cpu.c_str(), info.threads,
              info.simd.c_str(), info.blas.c_str(), info.blas_kernel.c_str());
  const Array small = ax::asarray(std::vector<double>(8, 4));
  time_small("x + y", 64, [&] { return small + small; });
  time_small("2 * x", 64, [&] { return 2 * small; });
  time_small("sqrt(x)", 16, [&] { return ax::sqrt(small); });
  time_small("sum(x)", 32, [&] { return ax::sum(small); });
  const ax::Use use(ax::Device::cpu);
  time_chain();
  time_product<float>(3000, cblas_sgemm);
  time_product<double>(3000, cblas_dgemm);
  return bench::exit_status();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
