// What `ambidex bench` measured on one machine. docs/bench.md gives the formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

// The values of `Row::group` and `Row::way` that the report looks for. Saved files hold them.
inline constexpr const char* size_group = "size";
inline constexpr const char* bandwidth_group = "bandwidth";
inline constexpr const char* thread_group = "threads";
inline constexpr const char* ladder_group = "ladder";
inline constexpr const char* block_group = "blocks";
inline constexpr const char* shape_group = "shapes";
inline constexpr const char* on_cpu = "CPU";
inline constexpr const char* on_gpu = "GPU alone";
inline constexpr const char* with_copies = "GPU with copies";
/// The one way that is expected to be inaccurate.
inline constexpr const char* without_pivoting = "CUDA, no pivoting";

/// One timed and verified result.
struct Row {
  std::string group;
  std::string work;
  std::string dtype;
  std::string way;
  std::int64_t n = 0;  ///< The side of the matrices, or in the thread group the number of threads.
  double seconds = 0;
  double operations = 0;
  double bytes = 0;                            ///< The least that must be read and written.
  std::optional<double> error = std::nullopt;  ///< Absent if the result is not finite.
  bool passed = false;
  /// Half the distance between the quartiles of the times, over their median. Absent for a single call.
  std::optional<double> spread = std::nullopt;

  bool is_wrong() const { return !passed && way != without_pivoting; }
  double gflops() const { return operations / seconds / 1e9; }
  double gigabytes_per_second() const { return bytes / seconds / 1e9; }
};

/// Empty fields match any row.
struct Filter {
  std::string_view group;
  std::string_view work = {};
  std::string_view dtype = {};
  std::string_view way = {};
};

struct Results {
  std::string name;
  std::string description;  ///< The hardware and libraries.
  std::vector<Row> rows;
  std::string date = {};  ///< In UTC, such as "2026-01-31 09:30". Files of release 0.1.0 have none.
  std::optional<double> other_load = std::nullopt;  ///< The share of the processors that other programs took.

  std::vector<Row> select(const Filter& filter) const;
};

std::string to_json(const Results& results);

/// Throws ambidex::FileError, in the name of `path`, for anything but results of a known version.
Results from_json(const std::string& json, const std::string& path);

std::string to_csv(const std::vector<Results>& machines);

}  // namespace bench
