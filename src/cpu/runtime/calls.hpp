// This back end's function for each call that backend/calls.hpp lists and describes.
#pragma once

#include "backend/calls.hpp"

namespace ambidex::cpu {

#define AMBIDEX_DECLARE_CALL(function, Arguments) void function(const backend::Arguments& call);
AMBIDEX_CALLS(AMBIDEX_DECLARE_CALL)
#undef AMBIDEX_DECLARE_CALL

}  // namespace ambidex::cpu
