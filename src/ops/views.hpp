// Views that strides can always describe.
#pragma once

#include "engine/build.hpp"

namespace ambidex::ops {

inline Array strided_view(const Array& x, FunctionRef<engine::Layout(const engine::Layout&)> change) {
  return engine::view(x, [&](const engine::Layout& old) { return std::optional(change(old)); })
      .value_or(Array());
}

}  // namespace ambidex::ops
