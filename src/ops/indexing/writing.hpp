// Changing some of an array's elements.
#pragma once

#include <string_view>

#include "ambidex/array.hpp"
#include "base/function_ref.hpp"
#include "engine/graph/node.hpp"

namespace ambidex::ops {

/// Whether `array` is data that no other array can see, with an address of its own for each element.
bool is_writable_in_place(const Array& array);

/// Whether `x` is so small and so near that the calling thread should copy it itself.
bool is_tiny_on_host(const Array& x);

/// Writes `value`, of the target's type, to `region` of the target's memory, which no other array can see.
void write_strided(const Array& target, const engine::Layout& region, const Array& value);

enum class WriteMode { overwrite, add };

/// Writes `value`, of the target's type, to the elements that `select` picks; see `Array::set_where`.
void write_selected(std::string_view operation, Array& target, FunctionRef<Array(const Array&)> select,
                    Array value, WriteMode mode = WriteMode::overwrite);

}  // namespace ambidex::ops
