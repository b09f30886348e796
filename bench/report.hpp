// Timing and printing for the benchmarks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ambidex/ambidex.hpp"

namespace bench {

/// The median seconds of each call. They take turns, after one untimed round, so that drift touches all
/// alike.
std::vector<double> race(const std::vector<std::function<void()>>& calls, int rounds);

/// One line of the table.
void report(const std::string& work, double seconds, const std::string& peer, double peer_seconds,
            const std::string& remark = "");

/// Notes a wrong result, which makes `exit_status` non-zero.
void verify(const std::string& work, double error, double allowed);
int exit_status();

/// Values from -1 to 1 without pattern, evaluated on the current device.
ambidex::Array noise(const ambidex::Shape& shape, ambidex::DType dtype, int seed);

/// The Frobenius norm of the difference over that of `expected`.
double relative_error(const ambidex::Array& actual, const ambidex::Array& expected);

std::string rate(double amount, double seconds, const char* unit);

}  // namespace bench
