// Singular value decompositions of stacks, on the device that the caller has pinned.
#pragma once

#include "ambidex/linalg.hpp"
#include "ops/linalg/problem.hpp"

namespace ambidex::ops {

enum class Vectors { none, reduced, full };

/// `stack` is finite, and scaled so that its largest entries are near 1. `s` has shape (count, min(m, n)).
linalg::Svd singular_parts(std::string_view operation, const Array& stack, Vectors vectors);

engine::Job singular_job(const Problem& problem, Vectors vectors);

/// The exponents that bring the largest entry of `part` along `axes` between 1 and 2, or Inf where all are
/// zero. `part` is what is read of the problem's matrices. Throws NotFinite if they are not.
Array checked_exponents(const Problem& problem, const Array& part, const Axes& axes);

/// The singular values of the problem's matrices, each scaled by a power of two.
Array relative_singular_values(const Problem& problem);

/// (count, 1): the fraction of the largest singular value up to which the others count as zero.
Array rank_tolerances(const Problem& problem, std::optional<Operand> rtol);

/// Which of the `values` do not count as zero.
Array above_tolerance(const Array& values, const Array& tolerances);

}  // namespace ambidex::ops
