// Gauss-Jordan or LU elimination within one block of columns, in a single kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <optional>

#include "ambidex/dtype.hpp"

namespace ambidex::cuda {

inline constexpr int widest_column_block = 256;

/// How the rows of a matrix are shared out, one or two to a thread.
struct PanelTeam {
  int blocks;
  int threads;
  int rows_per_thread;
  bool is_cluster;  ///< Or else a cooperative grid, which every card has.
  int widest;       ///< The most columns that one kernel takes.
  std::size_t workspace_bytes;
};

/// Nothing when the card cannot hold n rows at once.
std::optional<PanelTeam> choose_panel_team(DType dtype, std::int64_t n);

struct ColumnBlock {
  void* matrix;  ///< Column-major, n × n.
  DType dtype;
  int n;
  int first;
  int width;
  int* pivots;      ///< The row chosen for each column of the matrix.
  char* used;       ///< Whether each row has been chosen.
  void* workspace;  ///< Zeroed before a matrix's first block.
  /// Asks for LU, which needs no `used`. It gets the first zero pivot's column, from 1, if it holds 0.
  std::int32_t* zero_pivot = nullptr;
};

/// Eliminates the block's columns, with partial pivoting among the unused rows. Afterwards they hold F, such
/// that any other column is brought up to date by zeroing its pivot rows and adding F times their old values.
/// For LU the rows from `first` on take part, and end up with L and U, still in their old places.
void eliminate_block(const ColumnBlock& block, const PanelTeam& team, cudaStream_t stream);

/// For the eliminations, which everything else waits for.
cudaStream_t urgent_stream();

}  // namespace ambidex::cuda
