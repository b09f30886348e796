// What `ambidex COMMAND --distributed` becomes on each rank. docs/distributed.md is its manual.
//
// Every error reaches every rank, so all leave together with the same status, and only rank 0 speaks.
#include <chrono>
#include <csignal>
#include <iostream>

#include "ambidex/distributed.hpp"
#include "compute.hpp"
#include "digits.hpp"
#include "factor.hpp"
#include "failure.hpp"

namespace ambidex::cli {
namespace {

using distributed::Matrix;
using distributed::Outcome;

void refuse_other_options(const Request& request) {
  const LoadOptions& loading = request.loading;
  const bool reads_table = loading.delimiter || loading.decimal || loading.skip_rows ||
                           loading.skip_columns || loading.missing || loading.comments ||
                           !loading.columns.empty();
  for (const auto& [is_given, name] :
       {std::pair(request.check, "--check"),
        {request.explain, "--explain"},
        {request.sparse.is_wanted, "--sparse"},
        {request.sparse.method.has_value(), "--method"},
        {request.saving.format.has_value(), "--format"},
        {request.title.has_value(), "--title"},
        {loading.max_bytes.has_value(), "--max-bytes"},
        {reads_table, "an option for reading tables"},
        {request.allow_singular && request.command == "lstsq", "--allow-singular"}}) {
    if (is_given)
      throw ValueError(request.command + ": --distributed does not take " + name + ". Leave it out");
  }
  if (!request.distributed)
    throw ValueError(request.command + ": --distributed is a flag, and takes no value");
  if (request.output == "-")
    throw ValueError(request.command + ": with --distributed the result goes to a file. Add -o FILE.npy");
}

std::optional<Shape> first_not_finite(const Matrix& x) {
  return find_first(map(logical_not, map(isfinite, x)));
}

Matrix finite_product(const Request& request, const Matrix& a, const Matrix& b) {
  Matrix product = matmul(a, b);
  if (request.allow_not_finite) return product;
  const std::optional<Shape> place = first_not_finite(product);
  if (!place) return product;
  std::string cause =
      "the result overflows " + std::string(to_string(product.dtype())) + " at " + to_string(*place);
  if (const auto in_b = first_not_finite(b)) cause = "B holds NaN or Inf at " + to_string(*in_b);
  if (const auto in_a = first_not_finite(a)) cause = "A holds NaN or Inf at " + to_string(*in_a);
  throw NotFinite("matmul: " + cause + ". Pass --allow-not-finite to write the result anyway");
}

Matrix multiply_files(const Request& request, const Matrix& a, const Matrix& b) {
  // In a file, true and false are 1 and 0.
  const auto type_of = [](const Matrix& x) { return x.dtype() == DType::boolean ? DType::int64 : x.dtype(); };
  const DType dtype = result_type(type_of(a), type_of(b));
  if (is_floating(dtype)) return finite_product(request, a, b);
  const auto widened = [&](const Matrix& x) {
    return astype(x, is_signed_integer(dtype) ? DType::int64 : DType::uint64);
  };
  const Matrix exact = matmul(widened(a), widened(b));
  if (const auto place = find_first(map(not_equal, astype(exact, dtype), exact))) {
    throw NumericalError("matmul: the result overflows " + std::string(to_string(dtype)) + " at " +
                         to_string(*place) + ". Pass --dtype float64");
  }
  return astype(exact, dtype);
}

void require_hermitian(const Matrix& given) {
  if (given.shape().size() != 2 || given.shape()[0] != given.shape()[1] || first_not_finite(given)) return;
  const Matrix a = is_floating(given.dtype()) ? given : astype(given, DType::float64);
  const Array sizes = sqrt(abs(diagonal(a)));
  const Matrix differs = a.with_aligned(is_asymmetric(a.align(a), a.align(transpose(a)), a.align(sizes),
                                                      a.align(expand_dims(sizes, 1)), a.shape()[0]));
  if (const auto place = find_first(differs)) refuse_asymmetry(a.dtype(), to_string(*place));
}

Outcome compute_together(const Request& request, const Matrix& a, const Matrix& b) {
  if (request.command == "matmul") return {multiply_files(request, a, b), 1};
  if (request.command == "inv") return try_inv(a);
  if (request.command == "solve") return try_solve(a, b);
  if (request.command == "lstsq") return try_lstsq(a, b);
  require_hermitian(a);
  return try_cholesky(a, request.upper ? linalg::Triangle::upper : linalg::Triangle::lower);
}

Outcome trusted_outcome(const Request& request, const std::vector<Matrix>& inputs) {
  return naming_files(request, [&] {
    Outcome outcome = compute_together(request, inputs.front(), inputs.back());
    if (outcome.status == linalg::Status::ill_conditioned && !request.allow_singular)
      refuse_ill_conditioned(request, "A", outcome.rcond);
    if (outcome.status > linalg::Status::ill_conditioned) throw NumericalError(outcome.message);
    return outcome;
  });
}

void summarise_together(const Request& request, const Outcome& outcome, double seconds) {
  const Matrix& x = outcome.value;
  const distributed::GridOptions& grid = x.grid().options();
  std::cerr << request.command << ": " << extents_of(zeros(x.shape()), " x ") << ' ' << to_string(x.dtype())
            << " on " << grid.rows << " x " << grid.columns << " ranks in " << duration_of(seconds)
            << (request.command == "matmul" ? "" : ", rcond " + rounded(outcome.rcond)) << '\n';
  if (request.command == "matmul" || request.command == "lstsq") return;
  const char* where =
      request.command == "cholesky" ? " of a solution from these factors" : " in the largest entries";
  std::cerr << request.command + ": " + digits_from_rcond(outcome.rcond, x.dtype(), where) + '\n';
}

ExitCode run_together(int count, char** arguments) {
  const std::variant<Request, ExitCode> parsed = parse_arguments(count, arguments);
  if (const auto* code = std::get_if<ExitCode>(&parsed)) return *code;
  const auto& request = std::get<Request>(parsed);
  refuse_other_options(request);

  // A pin to the GPU starts CUDA, so it must wait until the grid has chosen this rank's card.
  std::optional<Use> use;
  if (request.device == Device::cpu) use.emplace(Device::cpu);
  const distributed::Grid grid(MPI_COMM_WORLD);
  together(grid, [&] { use.emplace(request.device.value_or(current_device())); });

  require_writable(grid, request.output);
  std::vector<Matrix> inputs;
  for (const std::string& path : request.inputs) inputs.push_back(load(grid, path, request.loading.dtype));
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome = trusted_outcome(request, inputs);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  inputs.clear();
  save(request.output, outcome.value);
  if (!request.quiet) summarise_together(request, outcome, taken.count());
  return success;
}

}  // namespace
}  // namespace ambidex::cli

int main(int count, char** arguments) {
  int thread_level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level);
  std::signal(SIGXFSZ, SIG_IGN);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    std::cout.setstate(std::ios::failbit);
    std::cerr.setstate(std::ios::failbit);
  }
  const int status = ambidex::cli::report_failure(ambidex::cli::run_together, count, arguments);
  MPI_Finalize();
  return status;
}
