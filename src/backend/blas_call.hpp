// What the drop-in BLAS asks of the core library: one call of a BLAS or LAPACK routine, on the caller's
// memory.
#pragma once

#include <cstdint>

#include "ambidex/dtype.hpp"

namespace ambidex::backend {

enum class BlasRoutine : std::uint8_t { gemm, syrk, trsm, getrf, gesv, getri, potrf };
inline constexpr int blas_routine_count = 7;

/// A column-major matrix, with the extents that it has in memory.
struct CallerMatrix {
  void* data = nullptr;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t leading = 1;
  char transpose = 'N';  ///< How the routine uses it: 'N', 'T' or 'C'.
};

/// The members have the names that the reference routines give them. A call that reaches the core is valid,
/// and none of its matrices is empty.
struct BlasCall {
  BlasRoutine routine;
  DType dtype;
  CallerMatrix a;
  CallerMatrix b = {};
  CallerMatrix c = {};
  const void* alpha = nullptr;
  const void* beta = nullptr;
  std::int32_t* pivots = nullptr;
  bool upper = false;
  bool right = false;
  bool unit_diagonal = false;
  double multiply_adds = 0;
  bool forced = false;  ///< The core does the work even if it chooses the CPU.
};

struct BlasOutcome {
  /// After any route but `moved` and `forced`, the caller's memory is as it was.
  enum class Route : std::uint8_t {
    kept,      ///< The CPU is the better device.
    own,       ///< The call comes from the core itself.
    returned,  ///< The values are not finite, a pivot is zero, or the GPU failed.
    moved,
    forced,
  };
  Route route = Route::kept;
  double cpu_seconds = 0;  ///< As the cost model predicts.
};

/// The number in the name changes with the types above, so that a core from another build is not used.
using Offload = BlasOutcome (*)(const BlasCall* call) noexcept;
inline constexpr const char* offload_symbol = "ambidex_offload_1";

}  // namespace ambidex::backend

extern "C" ambidex::backend::BlasOutcome ambidex_offload_1(const ambidex::backend::BlasCall* call) noexcept;
