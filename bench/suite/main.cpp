// The program behind `ambidex bench`. docs/bench.md is its manual.
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <iostream>

#include "document.hpp"
#include "load.hpp"
#include "process.hpp"
#include "run.hpp"

namespace ax = ambidex;

namespace bench {
namespace {

constexpr const char* usage =
    R"(Times this machine's CPU and GPU, prints tables, and writes a page with plots.
Usage: ambidex bench [--quick] [--name NAME] [-o FILE] [--json FILE] [--csv FILE]
       ambidex bench --compare A.json B.json ... [-o FILE] [--csv FILE]

  --quick           Smaller sizes and fewer repeats
  --name NAME       What to call this machine; by default its GPU or CPU
  -o,--output FILE  The HTML page; by default ambidex-bench.html
  --json FILE       The measurements, for --compare
  --csv FILE        The measurements, for a spreadsheet
  --compare         Measure nothing, and draw saved measurements on the same plots
)";

struct Options {
  bool quick = false;
  bool compare = false;
  bool at_own_threads = false;  ///< For this program's own children.
  bool help = false;
  std::string name;
  std::string page = "ambidex-bench.html";
  std::string json;
  std::string csv;
  std::vector<std::string> inputs;
};

[[noreturn]] void refuse_usage(const std::string& problem) {
  throw ax::ValueError("bench: " + problem + ". See 'ambidex bench --help'");
}

Options parse_options(int count, char** arguments) {
  const std::array<option, 9> known = {{{"quick", no_argument, nullptr, 'q'},
                                        {"compare", no_argument, nullptr, 'm'},
                                        {"at-own-threads", no_argument, nullptr, 't'},
                                        {"help", no_argument, nullptr, 'h'},
                                        {"name", required_argument, nullptr, 'n'},
                                        {"output", required_argument, nullptr, 'o'},
                                        {"json", required_argument, nullptr, 'j'},
                                        {"csv", required_argument, nullptr, 'c'},
                                        {}}};
  Options options;
  for (int letter = 0; (letter = getopt_long(count, arguments, ":ho:", known.data(), nullptr)) != -1;) {
    switch (letter) {
      case 'q': options.quick = true; break;
      case 'm': options.compare = true; break;
      case 't': options.at_own_threads = true; break;
      case 'h': options.help = true; break;
      case 'n': options.name = optarg; break;
      case 'o': options.page = optarg; break;
      case 'j': options.json = optarg; break;
      case 'c': options.csv = optarg; break;
      case ':': refuse_usage(std::string(arguments[optind - 1]) + " needs a value");
      default: refuse_usage(std::string(arguments[optind - 1]) + " is not an option");
    }
  }
  options.inputs.assign(arguments + optind, arguments + count);
  if (options.help) return options;
  if (options.compare == options.inputs.empty())
    refuse_usage(options.compare ? "--compare needs files"
                                 : "files such as " + options.inputs[0] + " need --compare");
  if (options.compare && (options.quick || !options.json.empty() || !options.name.empty()))
    refuse_usage("--compare measures nothing, so it takes no --quick, --json or --name");
  return options;
}

/// Before the measuring, so that none is wasted.
void check_outputs(const Options& options) {
  std::vector<std::filesystem::path> taken;
  const auto resolved = [](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::transform(options.inputs.begin(), options.inputs.end(), std::back_inserter(taken), resolved);
  for (const std::string& path : {options.page, options.json, options.csv}) {
    if (path.empty()) continue;
    require_writable(path);
    if (std::count(taken.begin(), taken.end(), resolved(path)) > 0) refuse_usage(path + " is named twice");
    taken.push_back(resolved(path));
  }
}

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts = {};
  std::array<char, 32> text = {};
  std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", gmtime_r(&now, &parts));
  return text.data();
}

Results measure(const Options& options) {
  const ax::Info info = ax::info();
  const bool shows_progress = isatty(STDERR_FILENO) != 0;
  Run run = {options.quick, info.gpu.has_value(), info.threads, [&](const std::string& activity) {
               if (shows_progress) std::cerr << "\r\033[K" << activity << std::flush;
             }};
  run.results.name = !options.name.empty() ? options.name : info.gpu ? info.gpu->name : info.cpu;
  run.results.description = "Ambidex " + info.version + " on " + info.cpu + " (" +
                            std::to_string(info.threads) + " threads, " + info.simd + ", " + info.blas +
                            " with its " + info.blas_kernel + " kernel) and " +
                            (info.gpu ? info.gpu->name : "no GPU: " + info.no_gpu_reason) + ".";
  run.results.date = utc_now();
  const LoadMeter load;
  for (const auto part : {measure_sizes, measure_bandwidths, measure_threads, measure_ladders}) {
    part(run);
    ax::trim_memory();
  }
  run.results.other_load = load.share_of_others();
  run.announce("");
  return std::move(run.results);
}

std::vector<Results> read_machines(const std::vector<std::string>& paths) {
  std::vector<Results> machines;
  machines.reserve(paths.size());
  for (const std::string& path : paths) machines.push_back(from_json(read_file(path), path));
  const std::vector<Results> as_read = machines;
  for (std::size_t i = 0; i < machines.size(); ++i) {
    const auto is_namesake = [&](const Results& other) { return other.name == as_read[i].name; };
    if (std::count_if(as_read.begin(), as_read.end(), is_namesake) > 1)
      machines[i].name += " (" + paths[i] + ")";
  }
  return machines;
}

int run_bench(const Options& options) {
  if (options.help) return std::cout << usage, 0;
  // The results are verified here, and a random float32 matrix may be ill-conditioned.
  ax::set_warning_handler([](const ax::Warning& warning) {
    if (warning.kind != ax::Warning::Kind::ill_conditioned)
      std::cerr << "ambidex: warning: " << warning.message << '\n';
  });
  const ax::Use host_side(ax::Device::cpu);
  if (options.at_own_threads) {
    const char* threads = std::getenv("AMBIDEX_THREADS");
    Run run = {options.quick, false, threads != nullptr ? std::stoi(threads) : 1, nullptr};
    measure_at_own_threads(run);
    return std::cout << to_json(run.results), 0;
  }
  check_outputs(options);
  const std::vector<Results> machines =
      options.compare ? read_machines(options.inputs) : std::vector{measure(options)};
  const Document document = compose(machines);
  std::signal(SIGPIPE, SIG_IGN);  // A reader that stops early, as `head` does, must not cost the files.
  std::cout << to_text(document) << std::flush;
  // An absolute path is never "-", which would be standard output, where the tables go.
  const auto write_file = [](const std::string& path, const std::string& contents) {
    ax::save_bytes(std::filesystem::absolute(path), contents);
  };
  if (!options.json.empty()) write_file(options.json, to_json(machines[0]));
  if (!options.csv.empty()) write_file(options.csv, to_csv(machines));
  if (!options.page.empty()) write_file(options.page, to_html(document));
  if (!options.page.empty()) std::cerr << "bench: the plots are in " << options.page << '\n';
  if (options.compare || std::ranges::none_of(machines[0].rows, &Row::is_wrong)) return 0;
  std::cerr << "ambidex: bench: a result failed its check\n";
  return 1;
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) try {
  return bench::run_bench(bench::parse_options(count, arguments));
} catch (const std::exception& error) {
  const std::string_view message = error.what();
  constexpr std::string_view from_library = "save: ";
  std::cerr << "ambidex: " << message.substr(message.starts_with(from_library) ? from_library.size() : 0)
            << '\n';
  return 2;
}
