// Matrix products on the GPU.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

void matmul(const backend::Product& product);

}  // namespace ambidex::cuda
