// Steps around the decompositions that the vendor libraries lack.
#pragma once

#include "backend/decompositions.hpp"

namespace ambidex::cuda {

/// As `Decompositions::row_order`.
void trace_rows(const backend::LuFactors& lu, std::int64_t* rows);

/// Householder QR of many small matrices. cuBLAS's loses orthogonality when remainders underflow.
void factor_small_qr(const backend::Reflectors& qr);

/// Q or Qᴴ times the columns, or Q times the identity's columns in their place.
enum class Reflection { plain, adjoint, of_identity };

/// One thread takes each column, which suits many small matrices.
void reflect_columns(const backend::Reflectors& qr, Reflection reflection, const backend::Matrices& columns);

/// Replaces square matrices by their conjugate transposes.
void take_adjoints(const backend::Matrices& matrices);

}  // namespace ambidex::cuda
