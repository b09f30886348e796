// What a piece of work costs, in terms that do not depend on the device.
#pragma once

#include <cstddef>

#include "ambidex/dtype.hpp"

namespace ambidex::engine {

struct Work {
  enum class Kind {
    elementwise,  ///< `operations` counts additions, as in the table of operations.
    product,      ///< `operations` counts floating-point operations, down to `transform`.
    inverse,
    small_matrices,  ///< Batches that one fused kernel serves.
    factorisation,
    transform,
    indexed,  ///< Sorts, scans and scatters, for which `operations` counts steps that do not vectorise.
  };
  static constexpr std::size_t kind_count = 7;

  Kind kind = Kind::elementwise;
  DType dtype = DType::float64;
  double bytes = 0;  ///< Read plus written.
  double operations = 0;
  double serial_steps = 1;  ///< Steps that must follow one another, such as a factorisation's columns.
  double calls = 1;         ///< Among which it is divided, as in a compiled function.
  /// Moved without being used, since they share cache lines with scattered elements.
  double skipped_bytes = 0;
};

}  // namespace ambidex::engine
