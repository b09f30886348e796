// This back end's part of the table for decompositions.
#pragma once

#include "backend/decompositions.hpp"

namespace ambidex::cpu {

backend::Decompositions decompositions();

}  // namespace ambidex::cpu
