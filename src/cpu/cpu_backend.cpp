#include "cpu/cpu_backend.hpp"

#include <fstream>

#include "cpu/blas.hpp"
#include "cpu/decompositions.hpp"
#include "cpu/gauss_jordan.hpp"
#include "cpu/grids.hpp"
#include "cpu/indexed.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/lapack.hpp"
#include "cpu/scan.hpp"
#include "cpu/signals.hpp"
#include "cpu/small_matrices.hpp"
#include "cpu/sort.hpp"

namespace ambidex::cpu {
namespace {

void run(const backend::Launch& launch) {
  if (launch.reduced != 0) {
    run_reduction(launch);
  } else {
    run_map(launch);
  }
}

}  // namespace

const backend::Backend& table() {
  using backend::guarded;
  static const backend::Backend functions = {
      .run = guarded<run>,
      .matmul = guarded<matmul>,
      .lu_factor = guarded<lu_factor>,
      .lu_solve = guarded<lu_solve>,
      .qr_solve = guarded<qr_solve>,
      .invert = guarded<invert>,
      .solve_small = guarded<solve_small>,
      .sort = guarded<sort>,
      .scan = guarded<scan>,
      .scatter = guarded<scatter>,
      .compact = guarded<compact>,
      .decompositions = decompositions(),
      .signals = signals(),
      .grids = grids(),
  };
  return functions;
}

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown processor";
}

}  // namespace ambidex::cpu
