// The report's opening: what each machine should run where, in a few sentences and one chart.
#include <algorithm>

#include "document.hpp"
#include "findings.hpp"

namespace bench {
namespace {

constexpr const char* usual_dtype = "float64";

std::vector<std::string> works_of(const Results& machine) {
  return distinct(machine.select({size_group}), &Row::work);
}

std::vector<Row> by_size(const Results& machine, const std::string& work, const char* way) {
  return machine.select({size_group, work, usual_dtype, way});
}

bool has_gpu(const Results& machine) {
  return !machine.select({size_group, {}, usual_dtype, with_copies}).empty();
}

/// "a", "a and b", or "a, b and c".
std::string listed(const std::vector<std::string>& items) {
  std::string list;
  for (std::size_t i = 0; i < items.size(); ++i)
    list += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  return list;
}

std::string where_to_run(const Results& machine, const char* way) {
  std::vector<std::string> gains;
  std::vector<std::string> losses;
  for (const std::string& work : works_of(machine)) {
    const std::optional<std::int64_t> size =
        crossover(by_size(machine, work, on_cpu), by_size(machine, work, way));
    (size ? gains : losses).push_back(size ? work + " from n = " + std::to_string(*size) : work);
  }
  if (gains.empty()) return "the CPU is the faster for all of this work.";
  return "use the GPU for " + listed(gains) +
         (losses.empty() ? "." : ". Keep " + listed(losses) + " on the CPU.");
}

/// How many times as fast as the CPU the GPU is with its copies, at each size that both were timed at.
std::vector<Point> gpu_gains(const Results& machine, const std::string& work) {
  std::vector<Point> points;
  const std::vector<Row> cpu = by_size(machine, work, on_cpu);
  for (const Row& row : by_size(machine, work, with_copies)) {
    const auto rival = std::ranges::find(cpu, row.n, &Row::n);
    if (rival != cpu.end() && !is_beside_power_of_two(row.n))
      points.push_back({static_cast<double>(row.n), rival->seconds / row.seconds});
  }
  return points;
}

std::vector<std::string> advice_with_gpu(const Results& machine) {
  std::vector<std::string> sentences = {
      "For n x n float64 matrices that start and end on the host, " + where_to_run(machine, with_copies),
      "If they are on the GPU already, " + where_to_run(machine, on_gpu)};
  if (const std::vector<Point> gains = gpu_gains(machine, "matmul"); !gains.empty()) {
    sentences.push_back("At n = " + std::to_string(static_cast<std::int64_t>(gains.back().x)) +
                        ", matmul on the GPU is " + rounded(gains.back().y) +
                        " times as fast as on the CPU, copies included.");
  }
  return sentences;
}

std::vector<std::string> advice_without_gpu(const Results& machine) {
  std::vector<std::string> sentences = {"No GPU is in use, so run everything on the CPU."};
  std::vector<std::string> times;
  for (const char* work : {"matmul", "inverse"}) {
    std::vector<Row> rows = by_size(machine, work, on_cpu);
    std::erase_if(rows, [](const Row& row) { return is_beside_power_of_two(row.n); });
    if (rows.empty()) continue;
    times.push_back(std::string(work) + " takes " + duration(rows.back().seconds) + " at n = " +
                    std::to_string(rows.back().n) + " (" + rounded(rows.back().gflops()) + " GFLOP/s)");
  }
  if (!times.empty()) sentences.push_back("For n x n float64 matrices, " + listed(times) + ".");
  if (const std::vector<Row> copies = machine.select({bandwidth_group, {}, {}, on_cpu}); !copies.empty()) {
    sentences.push_back("Element-wise work on large arrays waits for memory, which moves " +
                        rounded(copies[0].gigabytes_per_second()) + " GB/s.");
  }
  return sentences;
}

Plot overview(const std::vector<Results>& machines) {
  const bool compares_devices = std::ranges::all_of(machines, has_gpu);
  Plot plot = {compares_devices ? "The GPU with its copies against the CPU, in float64"
                                : "Time on the CPU, in float64",
               {size_title, Axis::Scale::powers_of_two},
               compares_devices ? Axis{"speed-up: CPU time / GPU time", Axis::Scale::powers_of_ten}
                                : Axis{time_title, Axis::Scale::seconds}};
  if (compares_devices) plot.levels = {{0, 1, "equally fast"}};
  for (int index = 0; index < std::ssize(machines); ++index) {
    const Results& machine = machines[index];
    int colour = 0;
    for (const std::string& work : works_of(machine)) {
      Series& line = plot.series.emplace_back(
          Series{machines.size() > 1 ? machine.name + ": " + work : work, colour++, index % 3});
      if (compares_devices) line.points = gpu_gains(machine, work);
      for (const Row& row : by_size(machine, work, on_cpu)) {
        if (!compares_devices && !is_beside_power_of_two(row.n))
          line.points.push_back({static_cast<double>(row.n), row.seconds});
      }
    }
  }
  return plot;
}

}  // namespace

Section summarise(const std::vector<Results>& machines) {
  Section section = {"What to run where"};
  section.is_opening = true;
  for (const Results& machine : machines) {
    const std::string name = machines.size() > 1 ? machine.name + ": " : "";
    std::string advice;
    for (const std::string& sentence :
         has_gpu(machine) ? advice_with_gpu(machine) : advice_without_gpu(machine))
      advice += (advice.empty() ? "" : " ") + sentence;
    section.sentences.push_back(name + advice);
    if (const std::string reason = disturbance(machine); !reason.empty()) {
      section.warnings.push_back(name + "The machine was busy: " + reason +
                                 ". Take these times as rough, and run the benchmark again when it is idle.");
    }
    const auto wrong = std::ranges::count_if(machine.rows, [](const Row& row) { return row.is_wrong(); });
    if (wrong > 0)
      section.warnings.push_back(name + std::to_string(wrong) +
                                 " of the results failed their check. The tables mark them.");
  }
  section.plots = {overview(machines)};
  return section;
}

}  // namespace bench
