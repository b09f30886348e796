// What the functions that look values up ask of their inputs.
#pragma once

#include "ambidex/reduction.hpp"
#include "call.hpp"

namespace ambidex::matlab {

inline bool ascends(const Array& list) {
  return all(list[Slice{1, list.size()}] > list[Slice{0, list.size() - 1}]).item<bool>();
}

/// Input `i`, which must be real, floating and not empty.
inline Array real_input(const Call& call, std::size_t i) {
  const Array x = call.array(i);
  if (!is_real_floating(x.dtype()) || x.size() == 0) unsupported("an empty, complex or integer argument");
  return x;
}

/// Checks subscripts against an extent, and gives them as positions from 0.
inline Array positions_below(const Array& subscripts, std::int64_t length) {
  if (is_complex(subscripts.dtype())) throw IndexError("subscripts must be real");
  const Array x = convert(subscripts, DType::float64);
  if (!all((x >= 1) & (x <= length) & (x == floor(x))).item<bool>())
    throw IndexError("subscripts must be whole numbers from 1 to " + std::to_string(length));
  return astype(x, DType::int64) - 1;
}

}  // namespace ambidex::matlab
