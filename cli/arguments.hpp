// What the user asked for.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ambidex/ambidex.hpp"

namespace ambidex::cli {

enum ExitCode { success = 0, numerical_failure = 1, bad_request = 2 };

struct Request {
  std::string command;
  std::vector<std::string> inputs;
  std::string output = "-";
  std::optional<Device> device;
  bool check = false;
  bool explain = false;
  bool allow_singular = false;
  bool allow_not_finite = false;
  std::optional<char> factor;  ///< 'P', 'L' or 'U'.
  bool upper = false;
  bool logarithm = false;
  bool quiet = false;
  bool json = false;
  LoadOptions loading;
  SaveOptions saving;
};

/// The request, or an exit code once help or a usage error has been printed.
std::variant<Request, ExitCode> parse_arguments(int count, const char* const* arguments);

}  // namespace ambidex::cli
