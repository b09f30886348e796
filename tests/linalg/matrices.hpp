// Hard test matrices, and LAPACK's ratios for judging results. Both use the BLAS directly, not the library.
#pragma once

#include "ambidex/ambidex.hpp"

namespace ambidex::testing {

enum class Structure { diagonal, upper, lower, full, positive_definite };

/// From LAPACK's generator: singular values that fall geometrically from `norm` to `norm / condition`.
Array graded_matrix(std::int64_t n, DType dtype, double condition, Structure structure = Structure::full,
                    double norm = 1);

/// 1 on the diagonal, -1 below it, and a last column from 0.5 to 1. It defeats partial pivoting.
Array growth_matrix(std::int64_t n, DType dtype);

/// a b, in double precision.
Array wide_product(const Array& a, const Array& b);

/// The largest |error| / (ε Σ|a||b|), against a serial loop in extended precision.
double product_score(const Array& c, const Array& a, const Array& b);

double one_norm(const Array& matrix);

/// ‖I − XA‖ / (n ‖A‖ ‖X‖ u). With the arguments swapped it is the right residual's.
double inverse_ratio(const Array& x, const Array& a);

/// The largest ‖b − Ax‖ / (‖A‖ ‖x‖ u) among the columns.
double solve_ratio(const Array& a, const Array& x, const Array& b);

}  // namespace ambidex::testing
