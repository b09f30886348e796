// The commands' arithmetic, and the results that they refuse to deliver.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "check.hpp"

namespace ambidex::cli {

struct Result {
  Array value;
  Device device = Device::cpu;
  double seconds = 0;
  std::optional<double> rcond = std::nullopt;  ///< The smallest, for a batch.
};

/// Runs add, matmul, solve or inv. Throws NumericalError for a result that the request does not allow.
Result compute(const Request& request, const std::vector<Array>& inputs);

Verdict check(const Request& request, const std::vector<Array>& inputs, const Array& value);

/// To three significant digits.
std::string rounded(double number);

}  // namespace ambidex::cli
