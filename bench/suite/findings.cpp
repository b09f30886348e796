#include "findings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace bench {

std::vector<std::string> distinct(const std::vector<Row>& rows, std::string Row::*field) {
  std::vector<std::string> values;
  for (const Row& row : rows) {
    if (std::find(values.begin(), values.end(), row.*field) == values.end()) values.push_back(row.*field);
  }
  return values;
}

std::optional<std::int64_t> crossover(const std::vector<Row>& holder, const std::vector<Row>& challenger) {
  std::optional<std::int64_t> size;
  for (const Row& row : holder) {
    const auto rival =
        std::find_if(challenger.begin(), challenger.end(), [&](const Row& r) { return r.n == row.n; });
    if (rival == challenger.end()) continue;
    size = rival->seconds < row.seconds ? std::optional(size.value_or(row.n)) : std::nullopt;
  }
  return size;
}

std::string crossover_sentence(const Results& machine, const std::string& work, const std::string& dtype) {
  const std::vector<Row> cpu = machine.select({size_group, work, dtype, on_cpu});
  if (cpu.empty() || machine.select({size_group, work, dtype, on_gpu}).empty()) return "";
  const auto clause = [&](const char* way) {
    const std::optional<std::int64_t> size = crossover(cpu, machine.select({size_group, work, dtype, way}));
    return size ? "wins from n = " + std::to_string(*size)
                : "still loses at n = " + std::to_string(cpu.back().n);
  };
  return "For " + work + " in " + dtype + ", the GPU with copies " + clause(with_copies) +
         "; with the data already there, it " + clause(on_gpu) + ".";
}

std::optional<double> serial_fraction(const std::vector<Row>& by_threads) {
  if (by_threads.size() < 2 || by_threads.front().n != 1) return std::nullopt;
  double covariance = 0;
  double variance = 0;
  for (const Row& row : by_threads) {
    const double ideal = 1 / static_cast<double>(row.n);
    covariance += (row.seconds / by_threads.front().seconds - ideal) * (1 - ideal);
    variance += (1 - ideal) * (1 - ideal);
  }
  return variance > 0 ? std::optional(std::clamp(covariance / variance, 0.0, 1.0)) : std::nullopt;
}

std::vector<Gain> product_gains(const Results& machine) {
  const std::vector<Row> by_threads = machine.select({thread_group, "matmul"});
  if (by_threads.empty() || by_threads.front().operations == 0) return {};
  const double one_thread = by_threads.front().gflops();
  std::vector<Gain> gains;
  if (by_threads.size() > 1)
    gains.push_back(
        {std::to_string(by_threads.back().n) + " threads", by_threads.back().gflops() / one_thread});
  for (const char* way : {with_copies, on_gpu}) {
    const std::vector<Row> rows = machine.select({size_group, "matmul", "float64", way});
    if (!rows.empty()) gains.push_back({way, rows.back().gflops() / one_thread});
  }
  return gains;
}

std::string rounded(double number) {
  std::array<char, 32> digits = {};
  std::snprintf(digits.data(), digits.size(), "%.3g", number);
  // Thousands read better in full.
  if (std::abs(number) >= 999.5 && std::abs(number) < 1e7)
    std::snprintf(digits.data(), digits.size(), "%.0f", std::strtod(digits.data(), nullptr));
  return digits.data();
}

std::string duration(double seconds) {
  if (seconds < 0.9995e-6) return rounded(seconds * 1e9) + " ns";
  if (seconds < 0.9995e-3) return rounded(seconds * 1e6) + " us";
  return seconds < 0.9995 ? rounded(seconds * 1e3) + " ms" : rounded(seconds) + " s";
}

}  // namespace bench
