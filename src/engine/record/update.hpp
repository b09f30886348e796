// Writes. Each makes the array's next version, and leaves every other array as it was.
#pragma once

#include <memory>
#include <span>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

/// Whether `array` is data that no other array can see, with an address of its own for each element.
bool is_writable_in_place(const Array& array);

/// Makes `target` an array of the same values to which `value` can be written, and returns its layout, in
/// which the regions below are given. It needs the evaluation lock, until the write has been made.
const Layout& prepare_write(Array& target, Array& value);

/// Notes that `x` is a variable that was changed in place, and so will be read again. If it is pending, its
/// first use stores it, where otherwise only the second would.
void expect_reuse(const Array& x);

/// Replaces a region of `target`, which is not empty and repeats no element. `value` has the target's type,
/// and broadcasts to the region.
void update(Array& target, const Layout& region, Array value);

/// Changes `target` by a primitive that overwrites its last input. `inputs` are the others.
void update(Array& target, std::unique_ptr<const Primitive> primitive, std::span<Array> inputs);

/// Writes `value` to a region of `target` now. The caller must have made that array itself, so that nothing
/// else reads it. It may be blank.
void fill_region(const Array& target, const Layout& region, const Array& value);

}  // namespace ambidex::engine
