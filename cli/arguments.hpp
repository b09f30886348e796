// What the user asked for.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ambidex/ambidex.hpp"
#include "ambidex/pde.hpp"

namespace ambidex::cli {

enum ExitCode { success = 0, numerical_failure = 1, bad_request = 2 };

/// A file's path, or one number for every point.
using FieldRequest = std::variant<std::string, double>;

struct EdgeRequest {
  pde::Edge kind = pde::Edge::fixed;
  std::optional<double> value = std::nullopt;  ///< Of a fixed edge, in place of the grid's own.
};

/// For `heat` and `poisson`.
struct GridRequest {
  FieldRequest start = 0.0;
  std::optional<Shape> shape;
  std::vector<EdgeRequest> edges = {{}};
  std::optional<FieldRequest> source;
  std::optional<FieldRequest> conductivity;
  std::vector<double> spacings = {1};
  bool implicit = false;
  double tol = 1e-8;
  double diffusivity = 1;
  double dt = 0;
  std::int64_t steps = 0;
};

/// For `solve`, `matmul` and `convert`.
struct SparseRequest {
  bool is_wanted = false;
  std::optional<sparse::Method> method;
  double tol = sparse::SolveOptions().tol;
};

/// For `run`.
struct RunRequest {
  std::vector<std::string> command;
  bool report = false;
  bool force = false;
};

struct Request {
  std::string command;
  std::vector<std::string> inputs;
  std::string output = "-";
  std::optional<Device> device;
  bool check = false;
  bool explain = false;
  bool allow_singular = false;
  bool allow_not_finite = false;
  std::optional<char> factor;  ///< A capital letter, such as 'L'.
  std::optional<std::string> title;
  bool upper = false;
  bool logarithm = false;
  bool quiet = false;
  bool json = false;
  bool distributed = false;
  GridRequest grid;
  SparseRequest sparse;
  RunRequest run;
  LoadOptions loading;
  SaveOptions saving;
};

/// The request, or an exit code once help or a usage error has been printed.
std::variant<Request, ExitCode> parse_arguments(int count, const char* const* arguments);

}  // namespace ambidex::cli
