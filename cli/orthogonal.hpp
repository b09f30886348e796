// The commands `eig`, `svd` and `qr`. Each throws as `compute` does.
#pragma once

#include "compute.hpp"

namespace ambidex::cli {

Result compute_eig(const Request& request, const Array& a);
Result compute_svd(const Request& request, const Array& a);
Result compute_qr(const Request& request, const Array& a);

}  // namespace ambidex::cli
