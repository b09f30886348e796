// The function table through which the engine drives a device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/calls.hpp"
#include "backend/decompositions.hpp"
#include "backend/program.hpp"
#include "backend/signals.hpp"
#include "backend/status.hpp"
#include "base/function_ref.hpp"
#include "base/settings.hpp"

namespace ambidex::backend {

struct Grids;

/// The work that both devices do, on their own memory. GPU calls may return before the work is done; it
/// runs in the order of the calls. The engine makes one call at a time, from any thread.
struct Backend {
  Status (*run)(const Launch& launch) noexcept;
  Status (*matmul)(const Product& product) noexcept;

  /// `zero_pivots` gets, for each matrix, the column of its first zero pivot counted from 1, or 0.
  Status (*lu_factor)(const LuFactors& lu, std::int32_t* zero_pivots) noexcept;
  /// Overwrites the column-major right-hand sides with the solutions.
  Status (*lu_solve)(const LuFactors& lu, Transpose transpose, const Matrices& rhs) noexcept;
  /// The same by Householder QR, from the column-major matrices themselves, which it destroys.
  Status (*qr_solve)(const Matrices& matrices, const Matrices& rhs) noexcept;
  /// Inverts column-major matrices in place, by Gauss-Jordan elimination with partial pivoting, or declines.
  /// A zero pivot leaves values that are not finite.
  Status (*invert)(const Matrices& matrices) noexcept;
  Status (*solve_small)(const SmallSystems& systems) noexcept;

#define AMBIDEX_CALL_ENTRY(function, Arguments) Status (*function)(const Arguments& call) noexcept;
  AMBIDEX_CALLS(AMBIDEX_CALL_ENTRY)
#undef AMBIDEX_CALL_ENTRY

  Decompositions decompositions;
  Signals signals;
  const Grids* grids;
};

}  // namespace ambidex::backend
