#include "report.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace ax = ambidex;

namespace bench {
namespace {

bool failed = false;

std::string duration(double seconds) {
  const int thousands = seconds < 1e-6 ? 0 : (seconds < 1e-4 ? 1 : 2);
  std::array<char, 32> digits = {};
  std::snprintf(digits.data(), digits.size(), "%.4g %s", seconds * std::array{1e9, 1e6, 1e3}[thousands],
                std::array{"ns", "us", "ms"}[thousands]);
  return digits.data();
}

}  // namespace

std::vector<double> race(const std::vector<std::function<void()>>& calls, int rounds) {
  std::vector<std::vector<double>> samples(calls.size());
  for (int round = -1; round < rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      calls[i]();
      if (round >= 0)
        samples[i].push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::sort(times.begin(), times.end());
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

void report(const std::string& work, double seconds, const std::string& peer, double peer_seconds,
            const std::string& remark) {
  std::printf("%-38s %10s", work.c_str(), duration(seconds).c_str());
  if (!peer.empty())
    std::printf("  %-12s %10s  %5.2fx", peer.c_str(), duration(peer_seconds).c_str(), peer_seconds / seconds);
  std::printf("  %s\n", remark.c_str());
  std::fflush(stdout);
}

void verify(const std::string& work, double error, double allowed) {
  if (error <= allowed) return;
  std::printf("WRONG: %s has error %.3g, above %.3g\n", work.c_str(), error, allowed);
  failed = true;
}

int exit_status() { return failed ? 1 : 0; }

ax::Array noise(const ax::Shape& shape, ax::DType dtype, int seed) {
  ax::Array bits =
      ax::astype(ax::arange(ax::zeros(shape).size()) + (std::int64_t{seed} << 40), ax::DType::uint64);
  for (const std::uint64_t odd : {0x9e3779b97f4a7c15U, 0xd6e8feb86659fd93U, 0xd6e8feb86659fd93U}) {
    bits = (bits ^ ax::bitwise_right_shift(bits, 32)) * odd;
  }
  return ax::reshape(ax::contiguous(ax::astype(ax::bitwise_right_shift(bits, 11) * 0x1p-52 - 1, dtype)),
                     shape);
}

double relative_error(const ax::Array& actual, const ax::Array& expected) {
  const auto norm = [](const ax::Array& x) {
    return ax::sqrt(ax::sum(ax::square(ax::astype(ax::abs(x), ax::DType::float64))));
  };
  return (norm(actual - expected) / norm(expected)).item<double>();
}

std::string rate(double amount, double seconds, const char* unit) {
  std::array<char, 48> digits = {};
  std::snprintf(digits.data(), digits.size(), "%.4g %s", amount / seconds, unit);
  return digits.data();
}

}  // namespace bench
