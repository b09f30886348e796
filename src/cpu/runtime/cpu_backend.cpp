#include "cpu/runtime/cpu_backend.hpp"

#include <fstream>

#include "cpu/fused/interpreter.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/decompositions.hpp"
#include "cpu/linalg/gauss_jordan.hpp"
#include "cpu/linalg/lapack.hpp"
#include "cpu/linalg/small_matrices.hpp"
#include "cpu/runtime/calls.hpp"
#include "cpu/signal/signals.hpp"
#include "cpu/stencil/grids.hpp"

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

void run_sequence(const backend::Sequence& call) {
  for (const backend::Launch& launch : call.launches) run(launch);
}

#define AMBIDEX_GUARDED_CALL(function, Arguments) .function = guarded<function>,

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
      AMBIDEX_CALLS(AMBIDEX_GUARDED_CALL).decompositions = decompositions(),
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
