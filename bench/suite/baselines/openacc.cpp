// The product's OpenACC rung. It is a program, because GCC's offloading needs a fixed address. Given n, it
// prints the seconds, the error and whether that passed.
#include <openacc.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../verify.hpp"

namespace {

void multiply(const float* a, const float* b, float* c, int n) {
#pragma acc parallel loop gang present(a[:n * n], b[:n * n], c[:n * n]) vector_length(128)
  for (int i = 0; i < n; ++i) {
#pragma acc loop vector
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int l = 0; l < n; ++l) sum += a[i * n + l] * b[l * n + j];
      c[i * n + j] = sum;
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  const int n = count == 2 ? std::atoi(arguments[1]) : 0;
  if (n <= 0 || n > 1 << 14 || acc_get_num_devices(acc_device_nvidia) == 0) return 1;
  const std::size_t size = static_cast<std::size_t>(n) * n;
  std::vector<float> all(3 * size);
  for (std::size_t i = 0; i < 2 * size; ++i)
    all[i] = static_cast<float>(std::sin(static_cast<double>(i * i)));
  const float* a = all.data();
  const float* b = a + size;
  float* c = all.data() + 2 * size;
  double best = 1e30;
#pragma acc data copyin(a[:size], b[:size]) copyout(c[:size])
  for (int round = 0; round < 3; ++round) {
    const auto start = std::chrono::steady_clock::now();
    multiply(a, b, c, n);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  const bench::Verdict verdict = bench::check_product<float>({a, n, n}, {b, n, n}, c);
  std::printf("%.9g %.9g %d\n", best, verdict.error, verdict.passed ? 1 : 0);
}
