// Loads one file, for compare.py. Prints the seconds, the process's peak bytes and the sum of the elements.
#include <sys/resource.h>

#include <ambidex/ambidex.hpp>
#include <chrono>
#include <cstdio>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const ambidex::Use use(ambidex::Device::cpu);
  const auto start = std::chrono::steady_clock::now();
  const ambidex::Array array = ambidex::load(arguments[1]);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%.6f %ld %.17g\n", taken.count(), usage.ru_maxrss * 1024, ambidex::sum(array).item<double>());
}
