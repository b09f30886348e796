// What the measurements mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results.hpp"

namespace bench {

/// The values of one field, each once, in order of first appearance.
std::vector<std::string> distinct(const std::vector<Row>& rows, std::string Row::*field);

/// Such sizes show the effects of caches and tile edges. They stay out of curves, and are never a crossover.
bool is_beside_power_of_two(std::int64_t n);

/// What shows that the machine was busy, or nothing if it was not.
std::string disturbance(const Results& machine);

/// The smallest size from which the challenger wins at every size that both were timed at.
std::optional<std::int64_t> crossover(const std::vector<Row>& holder, const std::vector<Row>& challenger);

/// Says from which size the GPU pays, for one kind of work in one precision. Empty without a GPU.
std::string crossover_sentence(const Results& machine, const std::string& work, const std::string& dtype);

/// The s, from 0 to 1, for which s + (1 − s) / threads best fits the times relative to one thread's.
/// Absent unless there are three counts or more, and their times are steady and follow that law.
std::optional<double> serial_fraction(const std::vector<Row>& by_threads);

/// A program's speed-up when the part that took `share` of its time runs `gain` times as fast.
inline double amdahl(double share, double gain) { return 1 / (1 - share + share / gain); }

/// The same when the parallel part grows to keep the time constant.
inline double gustafson(double share, double gain) { return 1 - share + share * gain; }

/// How much faster than one CPU thread something multiplies float64 matrices. A busy machine has none.
struct Gain {
  std::string source;
  double factor;
};
std::vector<Gain> product_gains(const Results& machine);

/// Three significant digits, and the same with a unit of time.
std::string rounded(double number);
std::string duration(double seconds);

}  // namespace bench
