// What operations need to know while `iterate` traces a step on this thread.
#pragma once

#include <optional>
#include <string>

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// A 0-d int64 that stands for the number of steps taken, or nothing outside a trace.
std::optional<Array> traced_step_number();

/// An error that the loop is to throw.
struct DeferredError {
  bool is_about_index;
  std::string message;
};

/// If `holds` depends on a loop's state, has the loop check it at every step, and returns true. The caller
/// must then make its work harmless where it is false.
bool defer_check(const Array& holds, DeferredError error);

}  // namespace ambidex::ops
