// Prints the median seconds of an n × n float64 product in C++, timed as gputimeit does it.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "ambidex/linalg.hpp"
#include "ambidex/random.hpp"

namespace ax = ambidex;

int main(int count, char** words) try {
  if (count != 2) throw ax::ValueError("usage: bench_product_time N");
  const std::int64_t n = std::stoll(words[1]);
  ax::random::Generator generator(0);
  const ax::Array a = generator.uniform({n, n});
  const ax::Array b = generator.uniform({n, n});
  ax::eval(a, b);
  ax::eval(ax::matmul(a, b));
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || (total < 0.2 && times.size() < 100); total += times.back()) {
    const auto start = std::chrono::steady_clock::now();
    ax::eval(ax::matmul(a, b));
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::cout << times[times.size() / 2] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
