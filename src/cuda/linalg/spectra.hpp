// Eigenvalues and singular values through cuSOLVER. backend/decompositions.hpp describes the calls.
#pragma once

#include "backend/decompositions.hpp"

namespace ambidex::cuda {

void hermitian_eigen(const backend::Eigenproblems& problems);
void general_eigen(const backend::GeneralEigenproblems& problems);
void singular_values(const backend::SingularProblems& problems);

}  // namespace ambidex::cuda
