// Timing pieces of work, for `tune`.
#pragma once

#include <functional>

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// Work on the pinned device, which has finished on return.
using Trial = std::function<void()>;

/// The median of as many runs as fit in a few milliseconds. The trial has run before.
double typical_seconds(const Trial& trial);

// Each makes its inputs on the pinned device. `n` is the side of a matrix.
Trial addition_trial(std::int64_t n, DType dtype);
Trial arithmetic_trial(std::int64_t n, DType dtype);
Trial reduction_trial(std::int64_t n, DType dtype);
Trial product_trial(std::int64_t n, DType dtype);
Trial inverse_trial(std::int64_t n, DType dtype);
Trial small_inverses_trial(std::int64_t n, DType dtype);
Trial solve_trial(std::int64_t n, DType dtype);
Trial transform_trial(std::int64_t n, DType dtype);
Trial sort_trial(std::int64_t n, DType dtype);
Trial upload_trial(std::int64_t n, DType dtype);
Trial download_trial(std::int64_t n, DType dtype);

using MakeTrial = Trial (*)(std::int64_t n, DType dtype);

}  // namespace ambidex::ops
