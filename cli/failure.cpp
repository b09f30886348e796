#include "failure.hpp"

#include <iostream>

#include "compute.hpp"

namespace ambidex::cli {

ExitCode report_failure(ExitCode (*run)(int count, char** arguments), int count, char** arguments) {
  // A message names the command that was typed, or else no function at all.
  const auto report = [&](const std::string& message) {
    const bool names_command = count > 1 && message.starts_with(std::string(arguments[1]) + ": ");
    std::cerr << "ambidex: " + (names_command ? message : without_operation(message)) + '\n';
  };
  try {
    return run(count, arguments);
  } catch (const NumericalError& error) {
    report(error.what());
    return numerical_failure;
  } catch (const std::bad_alloc&) {
    std::cerr << "ambidex: out of memory\n";
  } catch (const std::exception& error) {
    report(error.what());
  }
  return bad_request;
}

}  // namespace ambidex::cli
