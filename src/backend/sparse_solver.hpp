// What the module of the sparse direct solver offers. Its library is large and Fortran, so the core loads it
// only when a matrix is first factored.
#pragma once

#include <cstdint>

#include "backend/status.hpp"

namespace ambidex::backend {

/// A square matrix of float64 or complex128 with moderate values, as entries whose indices count from 1.
struct SparseSystem {
  bool is_complex;
  bool is_symmetric;  ///< Then only one triangle is listed.
  std::int32_t order;
  std::int64_t entries;
  const std::int32_t* rows;
  const std::int32_t* columns;
  const void* values;
  double most_bytes;  ///< Factors that would take more are refused before they are computed.
};

struct SparseFactors {
  void* handle = nullptr;  ///< It stays null if a pivot is zero.
  std::int64_t entries = 0;
};

/// `release` may be called from any thread at any time.
struct SparseSolver {
  Status (*factor)(const SparseSystem& system, SparseFactors* factors) noexcept;
  /// Overwrites `count` right-hand sides, which lie one after another, with the solutions.
  Status (*solve)(void* handle, bool transposed, void* rhs, std::int32_t count) noexcept;
  void (*release)(void* handle) noexcept;
};

/// Raised whenever a type above changes, so that a module from another build is refused.
inline constexpr std::uint32_t sparse_solver_version = 1;

/// The module's one export. It returns null for another version.
using OpenSparseSolver = const SparseSolver* (*)(std::uint32_t version);
inline constexpr const char* open_sparse_solver_symbol = "ambidex_open_sparse_solver";

}  // namespace ambidex::backend
