// Backward Euler steps of conduction, in float64.
#pragma once

#include <functional>

#include "ops/pde/field.hpp"

namespace ambidex::ops {

/// Each step finds the v that is u plus `step` times the balance of v.
Array step_implicitly(const Array& start, GridEquation equation, double step, std::int64_t steps,
                      const std::function<void(double)>& on_progress);

}  // namespace ambidex::ops
