// Exports a routine under its name for each of the four types.
#pragma once

#include "ambidex/dtype.hpp"
#include "blas/program_blas.hpp"

namespace ambidex::blas {

/// The routine that was called: its type, the program's own version, and where the call came from.
struct Entry {
  DType dtype;
  ProgramRoutine& own;
  const void* caller;
};

}  // namespace ambidex::blas

// Exports `name`, which calls `function` with an Entry before its own arguments.
#define AMBIDEX_ROUTINE(name, type, function, parameters, ...)              \
  extern "C" [[gnu::visibility("default")]] void name parameters {          \
    static constinit ProgramRoutine own(#name);                             \
    function({DType::type, own, __builtin_return_address(0)}, __VA_ARGS__); \
  }
#define AMBIDEX_ROUTINES(s, d, c, z, ...)    \
  AMBIDEX_ROUTINE(s, float32, __VA_ARGS__)   \
  AMBIDEX_ROUTINE(d, float64, __VA_ARGS__)   \
  AMBIDEX_ROUTINE(c, complex64, __VA_ARGS__) \
  AMBIDEX_ROUTINE(z, complex128, __VA_ARGS__)
