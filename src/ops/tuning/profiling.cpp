// `explain`, the profiler, and their table.
#include "ambidex/profiling.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/explain.hpp"
#include "engine/runtime/runtime.hpp"
#include "engine/runtime/span.hpp"

namespace ambidex {
namespace {

using TableRow = std::vector<std::string>;

std::string short_time(std::optional<double> seconds) {
  if (!seconds || *seconds == 0) return "-";
  if (*seconds < 0.9995e-3) return text("{:.3g} us", *seconds * 1e6);
  return *seconds < 0.9995 ? text("{:.3g} ms", *seconds * 1e3) : text("{:.2f} s", *seconds);
}

std::string short_size(std::int64_t bytes) {
  if (bytes == 0) return "-";
  constexpr std::array units = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 999.5; amount /= 1000) ++unit;
  return text("{:.3g} {}", amount, units[unit]);
}

TableRow row_of(const Step& step, bool measured) {
  TableRow row = {text("{}{}", to_string(step.device), step.pinned ? " (pinned)" : ""),
                  short_size(step.uploaded_bytes), short_size(step.downloaded_bytes),
                  short_time(step.cpu_seconds), short_time(step.gpu_seconds)};
  if (measured) {
    const Times& times = step.measured;
    row.insert(row.end(), {std::to_string(step.calls), short_time(times.starting), short_time(times.copying),
                           short_time(times.compiling), short_time(times.computing)});
  }
  row.push_back(step.description);
  return row;
}

/// The last column is left ragged.
std::string aligned_table(const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const TableRow& row : rows) {
    table += text("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < widths.size(); ++i) table += text("  {:>{}}", row[i], widths[i]);
    table += text("  {}\n", row.back());
  }
  return table;
}

}  // namespace

Times Report::measured() const {
  Times total;
  for (const Step& step : steps) {
    for (const auto part : {&Times::starting, &Times::copying, &Times::compiling, &Times::computing})
      total.*part += step.measured.*part;
  }
  return total;
}

std::string to_string(const Report& report) {
  const bool measured = report.elapsed_seconds.has_value();
  if (report.steps.empty()) {
    return measured
               ? "No work was recorded. Work is lazy, and that on up to 1,024 elements is not recorded.\n"
               : "Nothing is pending. A profiler shows work that runs at the call.\n";
  }
  std::vector<TableRow> rows = {{"device", "to GPU", "to host", "if CPU", "if GPU"}};
  if (measured) rows[0].insert(rows[0].end(), {"calls", "starting", "copying", "compiling", "computing"});
  rows[0].emplace_back("work");
  for (const Step& step : report.steps) rows.push_back(row_of(step, measured));
  if (!measured) return aligned_table(rows);
  const auto [starting, copying, compiling, computing] = report.measured();
  const double elapsed = report.elapsed_seconds.value_or(0);
  const auto share = [&](double seconds) { return 100 * std::max(seconds, 0.0) / elapsed; };
  return aligned_table(rows) + text(
                                   "Of {}: {:.0f}% starting, {:.0f}% copying, {:.0f}% compiling, {:.0f}% "
                                   "computing, {:.0f}% other.\n",
                                   short_time(elapsed), share(starting), share(copying), share(compiling),
                                   share(computing),
                                   share(elapsed - starting - copying - compiling - computing));
}

std::ostream& operator<<(std::ostream& stream, const Report& report) { return stream << to_string(report); }

Report explain(const Array& array) {
  const engine::Lock lock;
  if (engine::node_of(array).varies) engine::refuse_loop_variable();
  return {engine::explain_plan(engine::runtime(), array)};
}

struct Profiler::State {
  engine::LiveTrace trace;
  double start = seconds_now();
};

Profiler::Profiler() : state_(std::make_unique<State>()) {}

Profiler::~Profiler() = default;

Report Profiler::report() const {
  const engine::Lock lock;
  return {state_->trace.steps, seconds_now() - state_->start};
}

}  // namespace ambidex
