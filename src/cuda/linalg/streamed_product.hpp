// A product whose operands travel while it runs. backend/calls.hpp describes the call.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cuda {

void streamed_product(const backend::StreamedProduct& call);

}  // namespace ambidex::cuda
