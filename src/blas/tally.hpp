// The counts behind `ambidex run --report`. They lie in a file that every process of the program maps, so
// they survive however a process ends.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace ambidex::blas {

inline constexpr const char* tally_variable = "AMBIDEX_BLAS_TALLY";  ///< It holds the file's path.
inline constexpr const char* force_variable = "AMBIDEX_BLAS_FORCE";

struct Tally {
  static constexpr std::array routines = {"gemm", "syrk", "trsm", "getrf", "gesv", "getri", "potrf"};
  static constexpr std::array types = {'s', 'd', 'c', 'z'};

  struct Row {
    std::atomic<std::int64_t> calls;
    std::atomic<std::int64_t> moved;
    std::atomic<std::int64_t> forced;
    std::atomic<std::int64_t> returned;
    std::atomic<std::int64_t> nanoseconds;
    std::atomic<std::int64_t> moved_nanoseconds;
    std::atomic<std::int64_t> predicted_nanoseconds;  ///< For the moved calls, on the CPU.
  };
  std::array<std::array<Row, types.size()>, routines.size()> rows;
};

}  // namespace ambidex::blas
