// The steps that every kind of pending node goes through when it is made.
#pragma once

#include <span>

#include "engine/graph/node.hpp"

namespace ambidex::engine {

Array new_node(Kind kind, DType dtype, const Shape& shape, Device pin);

/// Makes `node` the next in the order of recording, with these inputs, which it consumes. Needs the lock.
void link_node(Node& node, std::span<Array> inputs);

/// Gives the new node its inputs and leaves it pending, within the limits, unless it reads memory that may
/// change before it would run.
Array record(Array array, std::span<Array> inputs);

/// Decides that the pending node will be stored under `strides`.
void give_storage(Node& node, const Strides& strides);

/// The same for a pending map, which gets the strides that suit its inputs. Needs the lock.
void give_storage(const Array& map);

}  // namespace ambidex::engine
