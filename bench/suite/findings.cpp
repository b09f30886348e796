#include "findings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>

namespace bench {
namespace {

// Beyond these shares, a machine counts as busy, and a time or a fit as noise.
constexpr double most_other_load = 0.1;
constexpr double most_spread = 0.1;
constexpr double most_misfit = 0.25;

}  // namespace

bool is_beside_power_of_two(std::int64_t n) {
  const auto size = static_cast<std::uint64_t>(n);
  return n > 5 && (std::has_single_bit(size - 1) || std::has_single_bit(size + 1));
}

std::string disturbance(const Results& machine) {
  const auto percent = [](double share) { return std::to_string(std::lround(100 * share)) + "%"; };
  if (const double load = machine.other_load.value_or(0); load > most_other_load)
    return "other programs took " + percent(std::min(load, 1.0)) + " of its processor time";
  const auto unsteady =
      std::ranges::count_if(machine.rows, [](const Row& row) { return row.spread > most_spread; });
  if (4 * unsteady <= std::ssize(machine.rows)) return "";
  return percent(static_cast<double>(unsteady) / static_cast<double>(machine.rows.size())) +
         " of its times have a spread above " + percent(most_spread);
}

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
    if (rival->seconds >= row.seconds) {
      size.reset();
    } else if (!size && !is_beside_power_of_two(row.n)) {
      size = row.n;
    }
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
  if (by_threads.size() < 3 || by_threads.front().n != 1) return std::nullopt;
  double covariance = 0;
  double variance = 0;
  for (const Row& row : by_threads) {
    if (row.spread > most_spread) return std::nullopt;
    const double ideal = 1 / static_cast<double>(row.n);
    covariance += (row.seconds / by_threads.front().seconds - ideal) * (1 - ideal);
    variance += (1 - ideal) * (1 - ideal);
  }
  // Threads that gain nothing say more about the machine than about the work.
  if (!(variance > 0) || covariance / variance > 1 - most_misfit) return std::nullopt;
  const double serial = std::max(covariance / variance, 0.0);
  const bool fits = std::ranges::all_of(by_threads, [&](const Row& row) {
    const double predicted = by_threads.front().seconds / amdahl(1 - serial, static_cast<double>(row.n));
    return std::abs(row.seconds / predicted - 1) <= most_misfit;
  });
  return fits ? std::optional(serial) : std::nullopt;
}

std::vector<Gain> product_gains(const Results& machine) {
  const std::vector<Row> by_threads = machine.select({thread_group, "matmul"});
  if (by_threads.empty() || by_threads.front().operations == 0 || !disturbance(machine).empty()) return {};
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
  if (seconds < 0.9995e-3) return rounded(seconds * 1e6) + " µs";
  return seconds < 0.9995 ? rounded(seconds * 1e3) + " ms" : rounded(seconds) + " s";
}

}  // namespace bench
