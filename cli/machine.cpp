#include "machine.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <iostream>

#include "progress_line.hpp"

namespace ambidex::cli {

void run_tune(const Request& request) {
  ProgressLine progress("measuring", !request.quiet);
  const auto say = [&](const std::string& sentence) {
    progress.wipe();
    if (!request.quiet) std::cout << sentence << std::endl;
  };
  say("saved " + tune({say, [&](double fraction) { progress.show(fraction); }}));
}

void become_bench(char** arguments) {
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ambidex-bench");
  execv(program.c_str(), arguments);
  throw FileError("bench: cannot run " + program + ": " + std::strerror(errno) +
                  ". Build with AMBIDEX_BENCHMARKS on");
}

}  // namespace ambidex::cli
