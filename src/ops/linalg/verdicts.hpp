// What is said about a matrix that cannot be trusted: errors and warnings, or statuses.
#pragma once

#include <string>

#include "ambidex/linalg.hpp"
#include "ops/linalg/problem.hpp"
#include "ops/linalg/solvers.hpp"

namespace ambidex::ops {

/// "the matrix", or which one of the batch.
std::string name_matrix(const Problem& problem, std::int64_t index);

/// Throws NotFinite if `values` holds NaN or Inf, naming the `subject` and the place.
void refuse_if_not_finite(std::string_view name, const Array& values, const std::string& subject);

/// Throws NotFinite for the first matrix whose flags in `finite`, of shape (count, any, any), are not all
/// set.
void require_finite(const Problem& problem, const Array& finite);

/// Throws NotFinite for the first matrix whose `results`, which lie along the first axis, are not finite.
void refuse_overflow(const Problem& problem, const Array& results);

/// Throws for the first matrix that failed, or warns about the worst.
void throw_or_warn(const Problem& problem, const Solution& solution);

/// The `try_` form of a solution, whose value is NaN for every matrix that failed.
linalg::Outcome outcome_of(const Problem& problem, Solution solution);

/// The solution for matrices with no elements, or for no matrices.
Solution trivial_solution(const Problem& problem);

}  // namespace ambidex::ops
