#include "engine/placement/profile.hpp"

#include <algorithm>
#include <cmath>

#include "engine/placement/card.hpp"

namespace ambidex::engine {
namespace {

/// Samples `seconds(amount)` from the smallest job to one far beyond any cache.
template <class Formula>
Curve sampled(Formula seconds) {
  Curve curve;
  for (int exponent = 8; exponent <= 44; exponent += 2) {
    const double amount = std::ldexp(1.0, exponent);
    curve.points.push_back({amount, seconds(amount)});
  }
  return curve;
}

/// Work that spreads over more cores as it grows, each taking at least `grain`.
Curve on_cores(double latency, double core_rate, double full_rate, double grain) {
  return sampled([=](double amount) {
    return latency +
           amount / std::clamp(core_rate * amount / grain, core_rate, std::max(core_rate, full_rate));
  });
}

/// `per_column` is the latency of each of the n steps of a factorisation of `per_cube` n³ operations.
Curve on_card(double latency, double rate, double per_column = 0, double per_cube = 1) {
  return sampled(
      [=](double amount) { return latency + per_column * std::cbrt(amount / per_cube) + amount / rate; });
}

// The latencies and shares of the peak below follow profiles of an H100 beside 16 Xeon cores.

/// Data that fits a core's own cache passes twice as fast.
Curve estimate_cpu_memory(double latency, double cores) {
  constexpr double cache_bytes = 1 << 20;
  constexpr double core_rate = 25e9;
  const Curve memory = on_cores(latency, core_rate, std::min(15e9 * cores, 60e9 + 4e9 * cores), 1e6);
  return sampled(
      [&](double bytes) { return bytes <= cache_bytes ? latency + bytes / (2 * core_rate) : memory(bytes); });
}

DeviceCosts estimate_cpu(double cores) {
  constexpr double elementwise_latency = 0.5e-6;
  DeviceCosts costs = {estimate_cpu_memory(elementwise_latency, cores), {}};
  for (const std::size_t precision : {0, 1}) {
    const double width = precision == 0 ? 1 : 0.5;
    const auto set = [&](Work::Kind kind, double latency, double core_rate, double grain) {
      costs.operations[static_cast<std::size_t>(kind)][precision] =
          on_cores(latency, core_rate, core_rate * cores, grain);
    };
    set(Work::Kind::elementwise, elementwise_latency, 25e9 * width, 1e6);
    set(Work::Kind::product, 1e-6, 65e9 * width, 2e6);
    set(Work::Kind::inverse, 100e-6, 25e9 * width, 1e8);
    set(Work::Kind::small_matrices, 1.5e-6, 3e9, 1e5);
    set(Work::Kind::factorisation, 100e-6, 20e9 * width, 1e8);
    set(Work::Kind::transform, 3e-6, 10e9 * width, 1e7);
    set(Work::Kind::indexed, 1e-6, 1e9, 1e5);
  }
  return costs;
}

DeviceCosts estimate_gpu(const PeakRates& card) {
  const double bandwidth = 0.85 * card.memory_bytes_per_second;
  DeviceCosts costs = {on_card(10e-6, bandwidth), {}};
  for (const std::size_t precision : {0, 1}) {
    const double peak = precision == 0 ? card.float32_flops : card.float64_flops;
    const auto at = [&](Work::Kind kind) -> Curve& {
      return costs.operations[static_cast<std::size_t>(kind)][precision];
    };
    at(Work::Kind::elementwise) = on_card(10e-6, 0.4 * peak);
    at(Work::Kind::product) = on_card(15e-6, 0.8 * peak);
    at(Work::Kind::inverse) = on_card(250e-6, 0.6 * peak, 1e-6, 2);
    at(Work::Kind::small_matrices) = on_card(35e-6, std::min(0.1 * peak, bandwidth));
    at(Work::Kind::factorisation) = on_card(400e-6, 0.4 * peak, 3e-6, 2.0 / 3);
    at(Work::Kind::transform) = on_card(15e-6, std::min(0.4 * peak, 2 * bandwidth));
    at(Work::Kind::indexed) = on_card(30e-6, bandwidth / 8);
  }
  return costs;
}

}  // namespace

double Curve::operator()(double amount) const {
  const auto above = std::find_if(points.begin(), points.end(), [&](Point p) { return p.amount >= amount; });
  if (above == points.begin()) return above->seconds;
  const Point& below = *(above - 1);
  if (above == points.end()) return below.seconds * amount / below.amount;
  return std::lerp(below.seconds, above->seconds, (amount - below.amount) / (above->amount - below.amount));
}

Profile estimate_profile(int threads, const backend::Card& card) {
  const Curve transfer = on_cores(10e-6, 12e9, std::min(6e9 * threads, 24e9), 2e6);
  return {estimate_cpu(threads), estimate_gpu(peak_rates(card)), transfer, transfer, {}};
}

}  // namespace ambidex::engine
