// Changing some of an array's elements.
#pragma once

#include <string_view>

#include "ambidex/array.hpp"
#include "base/function_ref.hpp"

namespace ambidex::ops {

/// Whether `array` is data that no other array can see, with an address of its own for each element.
bool is_writable_in_place(const Array& array);

enum class WriteMode { overwrite, add };

/// Writes `value`, of the target's type, to the elements that `select` picks; see `Array::set_where`.
void write_selected(std::string_view operation, Array& target, FunctionRef<Array(const Array&)> select,
                    Array value, WriteMode mode = WriteMode::overwrite);

}  // namespace ambidex::ops
