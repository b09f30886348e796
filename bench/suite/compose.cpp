// From measurements to sentences, plots and tables. With several machines each has a colour, and the ways
// differ by their dashes.
#include <algorithm>
#include <array>
#include <cmath>

#include "document.hpp"
#include "findings.hpp"

namespace bench {
namespace {

using Scale = Axis::Scale;
using Machines = std::vector<Results>;

constexpr const char* speed_up_title = "speed-up over one thread";
constexpr std::array ways = {on_cpu, on_gpu, with_copies};

std::string error_cell(const Row& row) {
  return (row.error ? rounded(*row.error) : "not finite") + (row.passed ? "" : " (fails)");
}

std::string spread_cell(const Row& row) {
  if (!row.spread) return "-";
  return *row.spread < 0.005 ? "<1%" : "±" + rounded(std::round(100 * *row.spread)) + "%";
}

class Composer {
 public:
  explicit Composer(const Machines& machines) : machines_(machines) {
    for (const Results& machine : machines)
      all_.rows.insert(all_.rows.end(), machine.rows.begin(), machine.rows.end());
  }

  Document run() {
    document_.push_back(summarise(machines_));
    add_conditions();
    for (const std::string& work : distinct(all_.select({size_group}), &Row::work)) add_sizes(work);
    add_rooflines();
    add_threads();
    add_whole_program();
    add_ladder("Ways to write a matrix product", {ladder_group, "matmul"});
    add_ladder("Block shapes for the plain CUDA product, as rows x columns", {block_group});
    add_ladder("Products that are not square", {shape_group});
    add_ladder("Ways to write an inverse", {ladder_group, "inverse"});
    return std::move(document_);
  }

 private:
  std::string named(const Results& machine, const std::string& text) const {
    return machines_.size() > 1 ? machine.name + ": " + text : text;
  }

  Series series(const Results& machine, const std::string& name, std::size_t variant) const {
    const auto index = static_cast<int>(&machine - machines_.data());
    const auto style = static_cast<int>(variant);
    return {named(machine, name), machines_.size() > 1 ? index : style, machines_.size() > 1 ? style : 0};
  }

  void add_conditions() {
    Section section = {"How it was measured"};
    for (const Results& machine : machines_) {
      const std::string date =
          machine.date.empty() ? "The date was not recorded." : "Measured on " + machine.date + " UTC.";
      section.sentences.push_back(named(machine, date + " " + machine.description));
    }
    section.sentences.emplace_back(
        "Each time is the median of several calls. Its spread is half the distance between their quartiles, "
        "and a "
        "dash means that none was recorded. In the plots, bars show the spread, and rings show the sizes "
        "just "
        "beside a power of two.");
    section.sentences.emplace_back(
        "Every timed result is verified. The error of a sum is its largest difference, that of a product is "
        "relative, and that of an inverse is LAPACK's residual ratio, which must stay below 30.");
    document_.push_back(std::move(section));
  }

  void add_size_plots(Section& section, const std::string& work, const std::string& dtype) const {
    const Axis side = {size_title, Scale::powers_of_two};
    Plot time = {work + ", " + dtype + ": time", side, {time_title, Scale::seconds}};
    Plot rate = {work + ", " + dtype + ": rate", side, {"arithmetic rate (GFLOP/s)", Scale::powers_of_ten}};
    for (const Results& machine : machines_) {
      const auto rows = [&](const char* way) { return machine.select({size_group, work, dtype, way}); };
      for (std::size_t i = 0; i < ways.size(); ++i) {
        if (rows(ways[i]).empty()) continue;
        for (Plot* plot : {&time, &rate}) {
          Series& line = plot->series.emplace_back(series(machine, ways[i], i));
          for (const Row& row : rows(ways[i]))
            line.points.push_back({static_cast<double>(row.n), plot == &time ? row.seconds : row.gflops(), "",
                                   row.spread.value_or(0), is_beside_power_of_two(row.n)});
        }
      }
      if (const std::optional<std::int64_t> size = crossover(rows(on_cpu), rows(with_copies)))
        time.marks.push_back(
            {static_cast<double>(*size), 0, named(machine, "crossover " + std::to_string(*size))});
    }
    rate.marks = time.marks;
    section.plots.insert(section.plots.end(), {time, rate});
  }

  void add_sizes(const std::string& work) {
    Section section = {"Time against size: " + work};
    const std::vector<std::string> heading = {"way", "type", "n", "time", "spread", "GFLOP/s", "error"};
    Table largest = {{heading}};
    Table every = {{heading}, {}, true};
    for (const std::string& dtype : distinct(all_.select({size_group, work}), &Row::dtype)) {
      add_size_plots(section, work, dtype);
      for (const Results& machine : machines_) {
        const std::string sentence = crossover_sentence(machine, work, dtype);
        if (!sentence.empty()) section.sentences.push_back(named(machine, sentence));
        for (const char* way : ways) {
          const std::vector<Row> rows = machine.select({size_group, work, dtype, way});
          for (const Row& row : rows) {
            every.rows.push_back({named(machine, way), dtype, std::to_string(row.n), duration(row.seconds),
                                  spread_cell(row), rounded(row.gflops()), error_cell(row)});
            const bool is_landmark = row.n == 64 || row.n == 1024 || &row == &rows.back();
            if (is_landmark || !row.passed) largest.rows.push_back(every.rows.back());
          }
        }
      }
    }
    section.tables = {largest, every};
    document_.push_back(std::move(section));
  }

  void add_roofline(Plot& plot, const Results& machine, const std::string& dtype, std::size_t way) const {
    const std::vector<Row> copies = machine.select({bandwidth_group, {}, {}, ways[way]});
    const std::vector<Row> rows = machine.select({size_group, {}, dtype, ways[way]});
    if (copies.empty() || rows.empty()) return;
    Series dots = series(machine, "", way);
    dots.name.clear();
    dots.has_line = false;
    for (const std::string& work : distinct(rows, &Row::work)) {
      const Row row = machine.select({size_group, work, dtype, ways[way]}).back();
      dots.points.push_back({row.operations / row.bytes, row.gflops(), machines_.size() > 1 ? "" : work});
    }
    const auto slower = [](const Row& a, const Row& b) { return a.gflops() < b.gflops(); };
    const double peak = std::max_element(rows.begin(), rows.end(), slower)->gflops();
    const double bandwidth = copies.front().gigabytes_per_second();
    Series roof = series(machine, way == 0 ? "CPU" : "GPU", way);
    roof.has_dots = false;
    roof.points = {{0.02, 0.02 * bandwidth}, {peak / bandwidth, peak}, {4000, peak}};
    plot.series.insert(plot.series.end(), {roof, dots});
  }

  void add_rooflines() {
    Section section = {
        "Bandwidths and rooflines",
        {"A roof rises with the measured copy rate, up to the best measured arithmetic rate. Work "
         "under the slope waits for memory, and work under the flat part waits for arithmetic. "
         "Copies within one memory count the bytes read plus those written."}};
    Table table = {{{"copy", "GB/s", "spread", "error"}}};
    for (const Results& machine : machines_) {
      for (const Row& row : machine.select({bandwidth_group})) {
        const std::string name = row.way == on_cpu   ? "host memory"
                                 : row.way == on_gpu ? "GPU memory"
                                                     : row.way;
        table.rows.push_back(
            {named(machine, name), rounded(row.gigabytes_per_second()), spread_cell(row), error_cell(row)});
        table.bars.push_back(row.gigabytes_per_second());
      }
    }
    for (const std::string& dtype : distinct(all_.select({size_group}), &Row::dtype)) {
      Plot& plot = section.plots.emplace_back(
          Plot{"roofline, " + dtype,
               {"arithmetic intensity (operations per byte)", Scale::powers_of_ten},
               {"arithmetic rate (GFLOP/s)", Scale::powers_of_ten}});
      for (const Results& machine : machines_) {
        for (const std::size_t way : {0, 1}) add_roofline(plot, machine, dtype, way);
      }
    }
    section.tables = {table};
    if (!table.bars.empty()) document_.push_back(std::move(section));
  }

  void add_laws(Plot& plot, const Results& machine, double most_threads, double serial) const {
    std::array lines = {series(machine, "Amdahl", 1), series(machine, "Gustafson", 2)};
    for (int step = 0; step <= 24; ++step) {
      const double threads = std::lerp(1.0, most_threads, step / 24.0);
      lines[0].points.push_back({threads, amdahl(1 - serial, threads)});
      lines[1].points.push_back({threads, gustafson(1 - serial, threads)});
    }
    lines[0].has_dots = lines[1].has_dots = false;
    plot.series.insert(plot.series.end(), lines.begin(), lines.end());
  }

  /// Returns whether a serial fraction was fitted.
  bool add_scaling(Section& section, Plot& plot, const Results& machine, const std::vector<Row>& rows) const {
    const bool is_busy = !disturbance(machine).empty();
    const std::optional<double> serial = is_busy ? std::nullopt : serial_fraction(rows);
    Series& measured = plot.series.emplace_back(series(machine, "measured", 0));
    measured.has_line = !serial;
    for (const Row& row : rows)
      measured.points.push_back(
          {static_cast<double>(row.n), rows[0].seconds / row.seconds, "", row.spread.value_or(0)});
    if (is_busy) return false;
    const std::string gain = "On " + std::to_string(rows.back().n) + " threads, " + rows[0].work + " is " +
                             rounded(measured.points.back().y) + " times as fast as on one. ";
    const std::string fit =
        serial            ? "Its serial fraction is about " + rounded(std::round(100 * *serial)) + "%."
        : rows.size() < 3 ? "Two times are too few to fit a serial fraction."
                          : "Its times do not follow Amdahl's law closely enough for a fit.";
    section.sentences.push_back(named(machine, gain + fit));
    if (serial) add_laws(plot, machine, 2 * static_cast<double>(rows.back().n), *serial);
    return serial.has_value();
  }

  void add_threads() {
    Section section = {"Thread scaling"};
    Table table = {{{"work", "threads", "time", "spread", "speed-up", "error"}}};
    bool has_fit = false;
    for (const std::string& work : distinct(all_.select({thread_group}), &Row::work)) {
      Plot plot = {work + ", float64", {"number of threads", Scale::counts}, {speed_up_title, Scale::linear}};
      for (const Results& machine : machines_) {
        const std::vector<Row> rows = machine.select({thread_group, work});
        for (const Row& row : rows) {
          table.rows.push_back({named(machine, work), std::to_string(row.n), duration(row.seconds),
                                spread_cell(row), rounded(rows[0].seconds / row.seconds), error_cell(row)});
        }
        if (rows.size() > 1 && add_scaling(section, plot, machine, rows)) has_fit = true;
      }
      if (!plot.series.empty()) section.plots.push_back(std::move(plot));
    }
    for (const Results& machine : machines_) {
      if (!disturbance(machine).empty())
        section.warnings.push_back(
            named(machine, "The threads shared a busy machine, so nothing is fitted to these times."));
    }
    if (has_fit) {
      section.sentences.emplace_back(
          "Amdahl's curve is for a problem of fixed size, and Gustafson's for one that grows with the "
          "threads. Both "
          "use the fitted serial fraction, which also absorbs waiting for memory.");
    }
    section.tables = {table};
    if (table.rows.size() > 1) document_.push_back(std::move(section));
  }

  void add_whole_program() {
    constexpr std::array shares = {0.5, 0.8, 0.9, 0.99};
    Plot plot = {"whole-program speed-up",
                 {"parallel share of the time (%)", Scale::linear},
                 {speed_up_title, Scale::linear}};
    Table table = {{{"parallel part on", "50%", "80%", "90%", "99%", "100%"}}};
    for (const Results& machine : machines_) {
      std::size_t variant = 0;
      for (const auto& [source, factor] : product_gains(machine)) {
        Series& line = plot.series.emplace_back(series(machine, source, variant++));
        line.has_dots = false;
        for (int percent = 0; percent <= 95; ++percent)
          line.points.push_back({static_cast<double>(percent), amdahl(percent / 100.0, factor)});
        std::vector<std::string>& cells = table.rows.emplace_back(1, line.name);
        for (const double share : shares) cells.push_back(rounded(amdahl(share, factor)));
        cells.push_back(rounded(factor));
      }
    }
    if (plot.series.empty()) return;
    document_.push_back(
        {"What a whole program gains",
         {"The speed-up over one thread, by the share of that thread's time that goes into work "
          "which speeds up as a large float64 product does."},
         {plot},
         {table}});
  }

  void add_ladder(const std::string& title, const Filter& filter) {
    Table table = {{{"way", "work", "time", "spread", "GFLOP/s", "error"}}};
    for (const Results& machine : machines_) {
      for (const Row& row : machine.select(filter)) {
        const std::string work = row.group == shape_group ? row.work : "n = " + std::to_string(row.n);
        table.rows.push_back({named(machine, row.way), work + ", " + row.dtype, duration(row.seconds),
                              spread_cell(row), rounded(row.gflops()), error_cell(row)});
        table.bars.push_back(row.gflops());
      }
    }
    if (!table.bars.empty()) document_.push_back({title, {}, {}, {table}});
  }

  const Machines& machines_;
  Results all_;
  Document document_;
};

}  // namespace

Document compose(const Machines& machines) { return Composer(machines).run(); }

}  // namespace bench
