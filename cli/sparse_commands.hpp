// `solve`, `matmul` and `convert` on sparse matrices. docs/sparse.md describes them.
#pragma once

#include <vector>

#include "arguments.hpp"

namespace ambidex::cli {

/// Carries out the request if one of its inputs is to stay sparse. Otherwise it returns false, and `inputs`
/// holds any that it has had to read to find that out.
bool run_if_sparse(const Request& request, std::vector<Array>& inputs);

}  // namespace ambidex::cli
