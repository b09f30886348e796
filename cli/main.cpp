// The `ambidex` program: read, compute, check, write, and say what happened. docs/command-line.md is its
// manual.
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <iostream>

#include "arguments.hpp"
#include "compute.hpp"
#include "describe.hpp"
#include "distributed_launch.hpp"
#include "failure.hpp"
#include "grids.hpp"
#include "info.hpp"
#include "machine.hpp"
#include "picture.hpp"
#include "progress_line.hpp"
#include "run.hpp"
#include "sparse_commands.hpp"

namespace ambidex::cli {
namespace {

Array read(const Request& request, const std::string& path, const std::string& role) {
  ProgressLine progress(role.empty() ? "reading" : "reading " + role, !request.quiet);
  LoadOptions options = request.loading;
  options.on_progress = [&](double fraction) { progress.show(fraction); };
  options.on_note = [&](const std::string& note) {
    progress.wipe();
    if (!request.quiet) std::cerr << "ambidex: " + note + '\n';
  };
  return load(path, options);
}

void write(const Request& request, const Array& value) {
  if (wants_picture(request)) return save_picture(request, value);
  const bool fills_terminal = request.output == "-" && isatty(STDOUT_FILENO) != 0;
  ProgressLine progress("writing", !request.quiet && !fills_terminal);
  SaveOptions options = request.saving;
  options.on_progress = [&](double fraction) { progress.show(fraction); };
  save(request.output, value, options);
}

void summarise(const Request& request, const Result& result) {
  if (request.quiet) return;
  std::cerr << request.command << ": " << extents_of(result.value, " x ") << ' '
            << to_string(result.value.dtype()) << " on " << to_string(result.device) << " in "
            << duration_of(result.seconds) << (result.rcond ? ", rcond " + rounded(*result.rcond) : "")
            << (result.rank ? ", rank " + std::to_string(*result.rank) : "") << '\n';
}

Result compute_on_device(const Request& request, const std::vector<Array>& inputs) {
  const Use use(request.device.value_or(current_device()));
  std::optional<Profiler> profiler;
  if (request.explain) profiler.emplace();
  Result result = naming_files(request, [&] { return compute(request, inputs); });
  if (profiler) {
    inspect(result.value, Device::cpu);
    std::cerr << profiler->report();
  }
  return result;
}

std::string digits_on_device(const Result& result) {
  const Use use(result.device);
  return result.digits();
}

void run_on_files(const Request& request) {
  // A missing GPU is reported before the files are read.
  static_cast<void>(Use(request.device.value_or(current_device())));
  const auto start = std::chrono::steady_clock::now();
  std::vector<Array> inputs;
  if (run_if_sparse(request, inputs)) return;
  for (std::size_t i = inputs.size(); i < request.inputs.size(); ++i) {
    inputs.push_back(read(request, request.inputs[i], request.inputs.size() == 1 ? "" : i == 0 ? "A" : "B"));
  }
  if (request.command == "convert") {
    const Use use(Device::cpu);
    write(request, inputs[0]);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return summarise(request, {inputs[0], Device::cpu, taken.count()});
  }

  const Result result = compute_on_device(request, inputs);
  // It comes first, so that nothing can fail once the output is written.
  const bool tells_digits =
      result.digits && (request.check || !request.quiet) && result.value.size() > 0 && inputs[0].size() > 0;
  const std::string digits = tells_digits ? request.command + ": " + digits_on_device(result) + '\n' : "";
  if (request.check) {
    const Verdict verdict = result.check();
    const std::string figures = "residual " + verdict.formula + " = " + rounded(verdict.residual) +
                                ", ratio " + rounded(verdict.ratio) + " (limit " + rounded(Verdict::limit) +
                                ")";
    if (!verdict.passed()) throw NumericalError("check failed: " + figures);
    std::cerr << "check passed: " + figures + '\n';
  }
  write(request, result.value);
  summarise(request, result);
  std::cerr << digits;
}

void run_info(const Request& request) {
  std::string text;
  if (request.inputs.empty()) {
    text = request.json ? as_json(info()) : as_text(info());
  } else {
    const Use use(request.device.value_or(Device::cpu));
    text = describe(read(request, request.inputs[0], ""), request.json);
  }
  if (!(std::cout << text << std::flush)) throw FileError("info: cannot write to standard output");
}

void run_on_grid(const Request& request) {
  const Result result = solve_grid(
      request, [&](const std::string& path, const std::string& role) { return read(request, path, role); });
  write(request, result.value);
  summarise(request, result);
}

ExitCode run(int count, char** arguments) {
  if (count > 1 && std::string_view(arguments[1]) == "help") {
    std::string flag = "--help";
    const bool has_topic = count > 2 && std::string_view(arguments[2]) != "help";
    std::array<char*, 4> asked = {arguments[0], has_topic ? arguments[2] : flag.data(),
                                  has_topic ? flag.data() : nullptr};
    return run(has_topic ? 3 : 2, asked.data());
  }
  if (count > 1 && std::string_view(arguments[1]) == "bench") become_bench(arguments + 1);
  if (asks_for_distribution(count, arguments)) become_distributed(arguments);
  const std::variant<Request, ExitCode> parsed = parse_arguments(count, arguments);
  if (const auto* code = std::get_if<ExitCode>(&parsed)) return *code;
  const auto& request = std::get<Request>(parsed);
  if (request.command == "tune") {
    run_tune(request);
  } else if (request.command == "run") {
    run_with_drop_in(request);
  } else if (request.command == "heat" || request.command == "poisson") {
    run_on_grid(request);
  } else if (request.command == "info") {
    run_info(request);
  } else {
    run_on_files(request);
  }
  return success;
}

}  // namespace
}  // namespace ambidex::cli

int main(int count, char** arguments) {
  namespace cli = ambidex::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then gives an error, as a full disk does.
  return cli::report_failure(cli::run, count, arguments);
}
