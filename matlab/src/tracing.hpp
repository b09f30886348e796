// Branches within `arrayfun`'s function.
#pragma once

#include "call.hpp"

namespace ambidex::matlab {

/// `mask`, but false for the elements that took another branch. Outside `arrayfun` it is `mask`.
Array on_this_path(const Array& mask);

/// Which way this call of the function goes at a branch on `test`.
bool choose_branch(const Array& test);

}  // namespace ambidex::matlab
