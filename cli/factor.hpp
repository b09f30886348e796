// The commands that factor a matrix. Each throws as `compute` does.
#pragma once

#include "compute.hpp"

namespace ambidex::cli {

Result compute_lu(const Request& request, const Array& a);
Result compute_cholesky(const Request& request, const Array& a);
Result compute_det(const Request& request, const Array& a);
Result compute_lstsq(const Request& request, const Array& a, const Array& b);

}  // namespace ambidex::cli
