// Prints the nanoseconds of a 2 × 2 product in the BLAS. python/drop_in.py runs it with and without the
// drop-in.
#include <cblas.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

int main() {
  constexpr int calls = 100'000;
  const std::array<double, 4> a = {1, 2, 3, 4};
  std::array<double, 4> c = {};
  std::chrono::duration<double, std::nano> least = std::chrono::hours(1);
  for (int round = 0; round < 30; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a.data(), 2, a.data(), 2, 0,
                  c.data(), 2);
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  std::printf("%.1f\n", least.count() / calls);
  return c == std::array<double, 4>{7, 10, 15, 22} ? 0 : 1;
}
