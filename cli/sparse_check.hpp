// Judging sparse results with plain loops in extended precision, which share no arithmetic with the library.
#pragma once

#include <variant>

#include "check.hpp"

namespace ambidex::cli {

using DenseOrSparse = std::variant<Array, sparse::CsrArray>;

Verdict check_sparse_product(const DenseOrSparse& a, const DenseOrSparse& b, const DenseOrSparse& product);

/// `tol` is the share of ‖b‖₂ that an iterative method was allowed to leave, beside rounding.
Verdict check_sparse_solution(const sparse::CsrArray& a, const Array& b, const Array& x, double tol);

}  // namespace ambidex::cli
