#include "distributed_launch.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "ambidex/error.hpp"

namespace ambidex::cli {
namespace {

/// Each rank would otherwise start a thread for every processor. OpenBLAS reads its setting as it loads.
void share_processors_among_ranks() {
  const char* const local_ranks = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  cpu_set_t allowed;
  if (local_ranks == nullptr || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  const long share = sysconf(_SC_NPROCESSORS_ONLN) / std::max(std::atol(local_ranks), 1L);
  const std::string threads = std::to_string(std::clamp<long>(share, 1, CPU_COUNT(&allowed)));
  // OpenBLAS prefers its own variable to this one.
  for (const char* name : {"OMP_NUM_THREADS", "AMBIDEX_THREADS"}) setenv(name, threads.c_str(), 0);
}

}  // namespace

bool asks_for_distribution(int count, char** arguments) {
  if (count < 2 || std::string_view(arguments[1]) == "run") return false;  // Its arguments are another's.
  char** const end = std::find(arguments + 1, arguments + count, std::string_view("--"));
  return std::any_of(arguments + 1, end,
                     [](std::string_view word) { return word.substr(0, word.find('=')) == "--distributed"; });
}

void become_distributed(char** arguments) {
  share_processors_among_ranks();
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ambidex-distributed");
  execv(program.c_str(), arguments);
  throw FileError("--distributed: cannot run " + program + ": " + std::strerror(errno) +
                  ". It needs a build from source with MPI: tools/install-packages mpi");
}

}  // namespace ambidex::cli
