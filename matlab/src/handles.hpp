// The arrays that the interpreter's variables refer to.
#pragma once

#include <cstdint>
#include <vector>

#include "value.hpp"

namespace ambidex::matlab {

/// Never used twice, and unlikely to match one from another process.
using Handle = std::uint64_t;

struct StaleHandle : Error {
  using Error::Error;
};

Handle keep(Value value);
const Value& look_up(Handle handle);
/// Null for a stale handle. Unlike `look_up` it does no work, and the array may be missing.
const Value* peek(Handle handle);
/// What the arrays' values would take if each were stored on its own.
double bytes_held();
/// A stale handle is ignored.
void release(Handle handle);
void release_all();
void evaluate_all();

/// Elements of an array, once it is reshaped to `shape`.
struct Selection {
  Shape shape;
  std::vector<Index> indices;
};

void write(Array& target, const Selection& selection, const Array& values);

/// A new handle to the array with `values` written to it, in time proportional to their number.
///
/// The interpreter does not say whether another variable shares `handle`. So the new handle takes the memory,
/// and the old one keeps only what was overwritten. Usually it is released next; if not, it is rebuilt.
Handle overwrite(Handle handle, const Selection& selection, const Array& values);

}  // namespace ambidex::matlab
