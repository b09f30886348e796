// This back end's part of the table for decompositions.
#pragma once

#include "backend/decompositions.hpp"

namespace ambidex::cuda {

backend::Decompositions decompositions();

}  // namespace ambidex::cuda
