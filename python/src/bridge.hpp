// What ambidex._core offers the package's other extension modules, as the capsule `_core._bridge`.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "ambidex/array.hpp"

namespace ambidex::python {

struct Bridge {
  /// The values that an array-like object has now.
  Array (*to_array)(nanobind::handle object);
  nanobind::object (*from_array)(Array value);
  DType (*to_dtype)(nanobind::handle object);
  /// Runs `work` as a Call, which may release the GIL.
  void (*call)(const std::function<void()>& work);
};

}  // namespace ambidex::python
