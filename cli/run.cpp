#include "run.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <iostream>

#include "compute.hpp"
#include "tally.hpp"

namespace ambidex::cli {
namespace {

using blas::Tally;

void add_to_list(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != 0 ? old + (':' + item) : item).c_str(), 1);
}

void preload_drop_in() {
  Dl_info core = {};
  dladdr(reinterpret_cast<void*>(&trim_memory), &core);
  const auto path = std::filesystem::canonical(core.dli_fname).replace_filename("libambidex_blas.so");
  if (!std::filesystem::exists(path)) throw FileError("run: " + path.string() + " is missing");
  // LD_PRELOAD splits at spaces, and the search path does not.
  const bool has_space = path.string().find(' ') != std::string::npos;
  if (has_space) add_to_list("LD_LIBRARY_PATH", path.parent_path());
  add_to_list("LD_PRELOAD", has_space ? path.filename() : path);
}

/// The exit codes are a shell's.
[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  std::signal(SIGXFSZ, SIG_DFL);
  execvp(words[0], words.data());
  const int cause = errno;
  std::cerr << "ambidex: run: cannot run '" << command[0] << "': " << std::strerror(cause) << '\n';
  _exit(cause == ENOENT ? 127 : 126);
}

const Tally& share_tally() {
  const int file = memfd_create("ambidex-tally", MFD_CLOEXEC);
  void* memory = file >= 0 && ftruncate(file, sizeof(Tally)) == 0
                     ? mmap(nullptr, sizeof(Tally), PROT_READ, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED)
    throw FileError(std::string("run: cannot keep a report: ") + std::strerror(errno));
  const std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
  setenv(blas::tally_variable, path.c_str(), 1);
  return *static_cast<const Tally*>(memory);
}

std::string seconds(std::int64_t nanoseconds) { return rounded(static_cast<double>(nanoseconds) * 1e-9); }

void print_report(const Tally& tally) {
  std::ostringstream table;
  const auto line = [&](const std::string& name, const auto&... cells) {
    table << std::left << std::setw(7) << name << std::right;
    ((table << std::setw(12) << cells), ...) << '\n';
  };
  line("routine", "calls", "to the GPU", "forced", "returned", "seconds");
  Tally::Row total = {};
  for (std::size_t routine = 0; routine < Tally::routines.size(); ++routine) {
    for (std::size_t type = 0; type < Tally::types.size(); ++type) {
      const Tally::Row& row = tally.rows[routine][type];
      if (row.calls == 0) continue;
      line(Tally::types[type] + std::string(Tally::routines[routine]), row.calls.load(), row.moved.load(),
           row.forced.load(), row.returned.load(), seconds(row.nanoseconds));
      total.calls += row.calls;
      total.moved += row.moved;
      total.moved_nanoseconds += row.moved_nanoseconds;
      total.predicted_nanoseconds += row.predicted_nanoseconds;
    }
  }
  if (total.calls == 0) {
    std::cerr
        << "ambidex: no BLAS or LAPACK call was intercepted. The program made none, or its BLAS is linked "
           "statically or has other names, as in NumPy's wheels. For NumPy, use: python -m ambidex\n";
  } else if (total.moved == 0) {
    std::cerr << table.str()
              << "No call moved to the GPU. 'ambidex info' says whether there is one to use.\n";
  } else {
    const std::int64_t saved = total.predicted_nanoseconds - total.moved_nanoseconds;
    std::cerr << table.str() << "The calls on the GPU took " << seconds(total.moved_nanoseconds)
              << " s, with copies and start-up. By the cost model, that "
              << (saved >= 0 ? "saved about " : "lost about ") << seconds(std::abs(saved)) << " s.\n";
  }
}

pid_t child = 0;

/// A terminal sends its signals to the child too. Those that were aimed at this process alone are passed on.
int wait_for_child() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  action.sa_sigaction = [](int signal, siginfo_t* origin, void* /*context*/) {
    if (origin->si_code != SI_KERNEL) kill(child, signal);
  };
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaction(signal, &action, nullptr);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

void run_with_drop_in(const Request& request) {
  // The drop-in can only fall back, so a missing GPU or a bad setting is reported here.
  const Device device = request.device.value_or(current_device());
  static_cast<void>(Use(device));
  if (request.device) setenv("AMBIDEX_DEVICE", std::string(to_string(device)).c_str(), 1);
  if (request.run.force) setenv(blas::force_variable, "1", 1);
  preload_drop_in();
  if (!request.run.report) become(request.run.command);
  const Tally& tally = share_tally();
  child = fork();
  if (child < 0) throw FileError(std::string("run: cannot start a process: ") + std::strerror(errno));
  if (child == 0) become(request.run.command);
  const int code = wait_for_child();
  print_report(tally);
  std::exit(code);
}

}  // namespace ambidex::cli
