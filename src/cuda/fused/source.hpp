// Prints a program as CUDA C++ that needs no header.
#pragma once

#include <string>

#include "backend/program.hpp"
#include "cuda/fused/form.hpp"

namespace ambidex::cuda {

inline constexpr const char* fused_kernel_name = "fused";

/// The whole source of the kernel. Its one argument holds the nest, the inputs, the outputs, the tables and
/// the constants, in that order.
std::string kernel_source(const backend::Launch& launch, const Form& form);

}  // namespace ambidex::cuda
