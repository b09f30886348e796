// The commands' arithmetic, and the results that they refuse to deliver.
#pragma once

#include <chrono>
#include <functional>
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
  std::optional<std::int64_t> rank = std::nullopt;
  std::function<Verdict()> check = nullptr;
  std::function<std::string()> digits = nullptr;  ///< Says how many can be trusted.
};

/// Runs any command but convert and info. Throws NumericalError for a result that the request does not allow.
Result compute(const Request& request, const std::vector<Array>& inputs);

/// Evaluates `value`, and notes where it is and how long the work has taken.
Result finish(const Array& value, std::chrono::steady_clock::time_point start);

/// Throws unless the request allows the status of every matrix. `explain` repeats the work in its throwing
/// form, which names the entry or pivot at fault. Returns the smallest rcond.
std::optional<double> require_trust(const Request& request, const Array& rcond, const Array& status,
                                    const std::function<void()>& explain);

[[noreturn]] void refuse_ill_conditioned(const Request& request, const std::string& matrix, double rcond);

/// Runs `work`, and names the files in its errors, which the library's messages about shapes and numbers
/// cannot.
template <class Work>
auto naming_files(const Request& request, const Work& work) {
  const std::string files =
      " (A is " + request.inputs[0] + (request.inputs.size() > 1 ? ", B is " + request.inputs[1] : "") + ")";
  try {
    return work();
  } catch (const ShapeError& error) {
    throw ShapeError(error.what() + files);
  } catch (const NumericalError& error) {
    throw NumericalError(error.what() + files);
  }
}

/// The index of the first true element.
std::string first_place(const Array& mask);

/// Such as "2 x 3", or "1" for a single number.
std::string extents_of(const Array& x, const std::string& separator);

/// A library message without the name of the function that it starts with, which means nothing in a shell.
std::string without_operation(const std::string& message);

/// To three significant digits.
std::string rounded(double number);

/// Such as "12 ms" or "1.5 s".
std::string duration_of(double seconds);

}  // namespace ambidex::cli
