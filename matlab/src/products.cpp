// Matrix products, quotients and powers, of one matrix or of each page.
#include <cmath>
#include <limits>
#include <sstream>

#include "ambidex/contraction.hpp"
#include "ambidex/linalg.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/statistics.hpp"
#include "arithmetic.hpp"
#include "matrices.hpp"

namespace ambidex::matlab {
namespace {

using linalg::Status;

#ifdef HAVE_OCTAVE
constexpr const char* singular_id = "Octave:singular-matrix";
constexpr const char* nearly_singular_id = "Octave:nearly-singular-matrix";
#else
constexpr const char* singular_id = "MATLAB:singularMatrix";
constexpr const char* nearly_singular_id = "MATLAB:nearlySingularMatrix";
#endif

/// Which pages ended with `status`, in a shape that broadcasts against them.
Array pages_with(const linalg::Outcome& outcome, Status status) {
  return (outcome.status == static_cast<int>(status))(ellipsis, newaxis, newaxis);
}

/// Warns of the worst page, and says whether all were sound.
bool report(Call& call, const linalg::Outcome& outcome) {
  if (!any(outcome.status).item<bool>()) return true;
  if (any(pages_with(outcome, Status::singular)).item<bool>()) {
    call.warnings.emplace_back(singular_id, "the matrix is singular to working precision");
  } else if (any(pages_with(outcome, Status::not_finite)).item<bool>()) {
    call.warnings.emplace_back("gpuArray:notFinite", "NaN or Inf in the input, or an overflow, gives NaN");
  } else {
    std::ostringstream message;
    message << "the matrix is close to singular, so the result may be wrong: rcond = "
            << nanmin(outcome.rcond).item<double>();
    call.warnings.emplace_back(nearly_singular_id, message.str());
  }
  return false;
}

Array inverse_of(Call& call, const Array& a) {
  const linalg::Outcome outcome = linalg::try_inv(require_square(a));
  if (report(call, outcome)) return outcome.value;
  return where(pages_with(outcome, Status::singular), std::numeric_limits<double>::infinity(), outcome.value);
}

Array solution_of(Call& call, const Array& a, const Array& b) {
  const DType dtype = joined_type(a.dtype(), b.dtype());
  const linalg::Outcome outcome = linalg::solve_or_lstsq(convert(a, dtype), convert(b, dtype));
  report(call, outcome);
  return outcome.value;
}

void check_pages(const Array& a, const Array& b, bool matrices_agree) {
  for (int i = 2; i < std::min(a.ndim(), b.ndim()); ++i)
    matrices_agree &= extent(a, i) == extent(b, i) || extent(a, i) == 1 || extent(b, i) == 1;
  if (!matrices_agree) refuse_sizes(a, b);
}

bool has_scalar_pages(const Array& x) { return extent(x, 0) == 1 && extent(x, 1) == 1; }

/// Stored arrays are transposes, so they multiply in the other order.
Array product_of(const Array& a, const Array& b) {
  const DType dtype = arithmetic_type(a.dtype(), b.dtype());
  if (is_wide_integer(dtype)) unsupported("a matrix product of " + class_name(dtype));
  const DType working = is_integer(dtype) ? DType::float64 : dtype;
  const bool scales = has_scalar_pages(a) || has_scalar_pages(b);
  check_pages(a, b, scales || extent(a, 1) == extent(b, 0));
  const Array x = convert(a, working);
  const Array y = convert(b, working);
  return convert(scales ? x * y : matmul(y, x), dtype);
}

void multiply_pages(Call& call) {
  if (call.count() == 2) return call.give(product_of(call.array(0), call.array(1)));
  const auto operand = [&](std::size_t i) {
    const std::string how = call.text(i + 1);
    if (how == "none") return call.array(i);
    if (how != "transpose" && how != "ctranspose")
      refuse("expected 'none', 'transpose' or 'ctranspose', not '" + how + "'");
    return matrix_transpose(how == "ctranspose" ? conj(call.array(i)) : call.array(i));
  };
  call.give(product_of(operand(0), operand(2)));
}

void divide_left(Call& call) {
  check_pages(call.array(0), call.array(1), extent(call.array(0), 0) == extent(call.array(1), 0));
  give_pages(call, solution_of(call, pages_of(call, 0), pages_of(call, 1)));
}

void divide_right(Call& call) {
  check_pages(call.array(0), call.array(1), extent(call.array(0), 1) == extent(call.array(1), 1));
  call.give(solution_of(call, matrix_transpose(pages_of(call, 1)), matrix_transpose(pages_of(call, 0))));
}

void raise_matrix(Call& call) {
  if (call.array(1).size() != 1) unsupported("a matrix as an exponent");
  if (call.number(1) != std::trunc(call.number(1))) unsupported("a fractional power of a matrix");
  const Array given = require_square(matrix_of(call, 0));
  const Array a = convert(given, joined_type(given.dtype(), floating(call.array(1)).dtype()));
  const std::int64_t power = call.integer(1);
  give_pages(call, linalg::matrix_power(power < 0 ? inverse_of(call, a) : a, std::abs(power)));
}

void give_exponential(Call& call) {
  try {
    give_pages(call, linalg::expm(require_square(matrix_of(call, 0))));
  } catch (const NotFinite&) {
    unsupported("NaN, Inf or an overflow");
  }
}

void give_kronecker(Call& call) {
  Array result = matrix_of(call, 0);
  for (std::size_t i = 1; i < call.count(); ++i) {
    const Array next = matrix_of(call, i);
    const DType dtype = joined_type(result.dtype(), next.dtype());
    result = kron(convert(result, dtype), convert(next, dtype));
  }
  give_pages(call, result);
}

/// An operator that is the element-wise `scalar_form` when `is_scalar_case` holds, and within `arrayfun`.
Operation matrix_operator(const char* scalar_form, bool (*is_scalar_case)(bool, bool), void (*run)(Call&)) {
  const auto choose = [=](Call& call) {
    const auto is_scalar = [&](std::size_t i) {
      return call.handle(i) ? call.array(i).size() == 1 : mxGetNumberOfElements(call.inputs[i]) == 1;
    };
    if (session().tracing || is_scalar_case(is_scalar(0), is_scalar(1)))
      return operation_named(scalar_form).run(call);
    for (const std::size_t i : {0, 1}) {
      if (call.handle(i) ? call.array(i).ndim() > 2 : mxGetNumberOfDimensions(call.inputs[i]) > 2)
        throw ShapeError("the operands must be matrices. For pages, use pagemtimes or pagefun");
    }
    run(call);
  };
  return {2, 2, choose, true};
}

/// The first input is the function's name.
void on_each_page(Call& call) {
  const std::string function = call.text(0);
  call.inputs.erase(call.inputs.begin());
  const bool is_binary = call.count() == 2;
  if (function == "mtimes" && is_binary) return multiply_pages(call);
  if (function == "mldivide" && is_binary) return divide_left(call);
  if (function == "mrdivide" && is_binary) return divide_right(call);
  if (function == "inv" && !is_binary) return give_pages(call, inverse_of(call, pages_of(call, 0)));
  if (function == "transpose" && !is_binary) return give_pages(call, call.array(0));
  if (function == "ctranspose" && !is_binary) return give_pages(call, conj(call.array(0)));
  const Operation& operation = operation_named(function);
  if (!operation.in_arrayfun || function == "mpower" || function == "existsOnGPU" || function == "logical" ||
      function.starts_with("arrayfun"))
    unsupported("the function " + function);
  call.name = function;
  dispatch(call);
}

}  // namespace

void add_products(Operations& table) {
  table["mtimes"] = matrix_operator(
      "times", [](bool a, bool b) { return a || b; }, multiply_pages);
  table["mldivide"] = matrix_operator(
      "ldivide", [](bool a, bool) { return a; }, divide_left);
  table["mrdivide"] = matrix_operator(
      "rdivide", [](bool, bool b) { return b; }, divide_right);
  table["mpower"] = matrix_operator(
      "power", [](bool a, bool b) { return a && b; }, raise_matrix);
  table["inv"] = {1, 1, [](Call& call) { give_pages(call, inverse_of(call, matrix_of(call, 0))); }};
  table["kron"] = {2, many, give_kronecker};
  table["expm"] = {1, 1, give_exponential};
  table["pagemtimes"] = {2, 4, multiply_pages};
  table["pagefun"] = {2, 3, on_each_page};
}

}  // namespace ambidex::matlab
