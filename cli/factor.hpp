// The commands that factor a matrix. Each throws as `compute` does.
#pragma once

#include "compute.hpp"

namespace ambidex::cli {

Result compute_lu(const Request& request, const Array& a);
Result compute_cholesky(const Request& request, const Array& a);
Result compute_det(const Request& request, const Array& a);
Result compute_lstsq(const Request& request, const Array& a, const Array& b);

/// Where entries differ from the conjugates of their mirror images by more than rounding. The sizes are the
/// square roots of the diagonal entries of their rows and columns.
Array is_asymmetric(const Array& entry, const Array& mirrored, const Array& row_size,
                    const Array& column_size, std::int64_t order);
[[noreturn]] void refuse_asymmetry(DType dtype, const std::string& place);

}  // namespace ambidex::cli
