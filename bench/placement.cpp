// `auto` beside the better pinned device, over kinds of work, sizes, precisions and where the data starts.
// Work on host data ends with its result on the host. Work on GPU data ends when the result is computed.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>

#include "report.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::Device;

namespace {

constexpr int loop_steps = 1000;
constexpr double allowance_seconds = 20e-6;
constexpr double close_ratio = 1.15;
// A pinned device that takes this long, and this many times the other's time, is not timed at larger sizes.
constexpr double hopeless_seconds = 0.02;
constexpr double hopeless_ratio = 4;
constexpr double unmeasured = std::numeric_limits<double>::infinity();

using Inputs = std::array<Array, 3>;

struct Task {
  const char* name;
  Array (*run)(const Inputs&);
  int inputs;
  double worst_ratio;
};

Array relax(const Inputs& in) {
  Array x = in[0];
  for (int step = 0; step < loop_steps; ++step) x = x + 0.001 * (in[1] - x);
  return x;
}

Array relax_in_steps(const Inputs& in) {
  Array x = in[0];
  for (int step = 0; step < loop_steps; ++step) ax::eval(x = x + 0.001 * (in[1] - x));
  return x;
}

Array chain(const Inputs& in) {
  const auto& [x, y, z] = in;
  return 2 * x + y * ax::exp(-z * z) - ax::sqrt(ax::abs(x * y));
}

constexpr std::array tasks = {
    Task{"add", [](const Inputs& in) { return in[0] + in[1]; }, 2, 1.5},
    Task{"saxpy", [](const Inputs& in) { return 2.5 * in[0] + in[1]; }, 2, 1.5},
    Task{"chain", chain, 3, 1.5},
    Task{"matmul", [](const Inputs& in) { return ax::matmul(in[0], in[1]); }, 2, 1.5},
    Task{"inv", [](const Inputs& in) { return ax::linalg::inv(in[0]); }, 1, 1.5},
    Task{"loop", relax, 2, 2.2},
    Task{"loop, eval", relax_in_steps, 2, 2.2}};

/// Each run has fresh inputs, so that none profits from the copies or the accounts of the one before.
double time_once(const Task& task, const Array& source, Device start, Device pin) {
  Inputs inputs;
  for (int i = 0; i < task.inputs; ++i) {
    const ax::Use use(start);
    ax::eval(inputs[i] = ax::copy(source));
  }
  const ax::Use use(pin);
  const auto begin = std::chrono::steady_clock::now();
  const Array result = task.run(inputs);
  if (start == Device::cpu) {
    ax::inspect(result, Device::cpu);
  } else {
    ax::eval(result);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

/// The least time of each of CPU, GPU and auto, taking turns.
std::array<double, 3> time_pins(const Task& task, const Array& source, Device start,
                                const std::array<bool, 3>& skipped) {
  constexpr std::array pins = {Device::cpu, Device::gpu, Device::automatic};
  std::array best = {unmeasured, unmeasured, unmeasured};
  double total = 0;
  for (int round = 0; round < 3 || (round < 4 && total < 0.15) || (round < 15 && total < 0.02); ++round) {
    for (std::size_t turn = 0; turn < pins.size(); ++turn) {
      // Whatever follows the CPU's turn meets its threads still spinning, so the two take that place by
      // turns.
      const std::size_t i = turn == 0 || round % 2 == 0 ? turn : 3 - turn;
      if (skipped[i]) continue;
      const double seconds = time_once(task, source, start, pins[i]);
      best[i] = std::min(best[i], seconds);
      total += round > 0 ? seconds : 0;
    }
    if (std::min(best[0], best[1]) > 0.2) break;
  }
  return best;
}

struct Score {
  int cases = 0;
  int close = 0;
  int beyond_limit = 0;
};

void sweep(const Task& task, ax::DType dtype, Device start, Score& score) {
  std::array<bool, 3> skipped = {};
  for (std::int64_t n = 16; n <= 8192; n *= 2) {
    Array source;
    {
      const ax::Use use(start);
      ax::eval(source = bench::noise({n, n}, dtype, 1) + ax::eye(n, dtype) * (task.inputs == 1 ? n : 0));
    }
    const auto [cpu, gpu, automatic] = time_pins(task, source, start, skipped);
    const double better = std::min(cpu, gpu);
    const double ratio = (automatic - allowance_seconds) / better;
    ++score.cases;
    score.close += ratio <= close_ratio ? 1 : 0;
    score.beyond_limit += ratio > task.worst_ratio ? 1 : 0;
    std::printf("%-11s %-8s %-5s %5d %11.4f %11.4f %11.4f %6.2f%s\n", task.name, ax::to_string(dtype).data(),
                ax::to_string(start).data(), static_cast<int>(n), 1e3 * cpu, 1e3 * gpu, 1e3 * automatic,
                automatic / better,
                ratio > task.worst_ratio ? "  missed"
                : ratio > close_ratio    ? "  slow"
                                         : "");
    skipped[0] = skipped[0] || (cpu > hopeless_seconds && cpu > hopeless_ratio * gpu);
  }
}

}  // namespace

int main(int count, char** arguments) try {
  {
    // Placement counts the start of cuBLAS against every product, and short ones never load it.
    const ax::Use use(Device::gpu);
    ax::eval(ax::matmul(ax::eye(2048), ax::eye(2048)));
  }
  const ax::Info info = ax::info();
  std::printf("%s; %s, %d threads; profile: %s\n", info.gpu.value_or(ax::GpuInfo()).name.c_str(),
              info.cpu.c_str(), info.threads, info.profile.empty() ? "estimates" : info.profile.c_str());
  std::printf("%-11s %-8s %-5s %5s %11s %11s %11s %6s\n", "work", "type", "start", "n", "CPU, ms", "GPU, ms",
              "auto, ms", "ratio");
  Score score;
  for (const Task& task : tasks) {
    const std::string_view name = task.name;
    if (count > 1 && std::find(arguments + 1, arguments + count, name) == arguments + count) continue;
    for (const ax::DType dtype : {ax::DType::float32, ax::DType::float64}) {
      for (const Device start : {Device::cpu, Device::gpu}) sweep(task, dtype, start, score);
    }
  }
  std::printf(
      "%d of %d cases (%.1f%%) are within %.2f times the better device, and %d are beyond their limit\n",
      score.close, score.cases, 100.0 * score.close / score.cases, close_ratio, score.beyond_limit);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
