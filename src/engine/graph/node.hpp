// What an Array points to: stored elements, or the recipe for them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "ambidex/array.hpp"
#include "base/op_table.hpp"
#include "base/shapes.hpp"
#include "engine/graph/buffer.hpp"

namespace ambidex::engine {

enum class Kind : std::uint8_t {
  data,      ///< Elements in `buffer`, under `layout`.
  constant,  ///< Every element is `value`.
  position,  ///< Each element is its own offset under `layout`, as int64.
  map,       ///< `op` of the broadcast `inputs`. For an operation that reads a table, that is `inputs[1]`.
  reduce,    ///< `inputs[0]` combined by `op` along the axes of `reduced`.
  product,   ///< The matrix product of `inputs`, whose batch axes broadcast. See scaled_products.hpp.
};

/// Where each element lies, counted in elements.
struct Layout {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;
};

/// A node of any other kind turns into data when it is evaluated, and drops its inputs. Its type and shape
/// never change, nor does anything else once it is data. Other fields need the evaluation lock.
struct Node {
  Node(Kind initial, DType type, const Shape& extents)
      : state(initial), dtype(type), size(element_count(extents)) {
    layout.shape = extents;
  }

  Kind kind() const { return state.load(std::memory_order_acquire); }
  bool is_data() const { return kind() == Kind::data; }
  bool has_inputs() const { return kind() >= Kind::map; }
  /// See loop.hpp. Its storage is `inputs[0]`, which no graph reaches.
  bool is_variable() const { return varies && op == Op::load; }
  const Shape& shape() const { return layout.shape; }
  std::size_t bytes() const { return static_cast<std::size_t>(size) * itemsize(dtype); }
  /// The number of entries of `inputs` in use.
  std::size_t input_count() const;
  /// The first element of a data node's copy on `side`.
  char* address(Device side) const {
    return static_cast<char*>(buffer->address(side)) +
           layout.offset * static_cast<std::int64_t>(itemsize(dtype));
  }

  std::atomic<std::int32_t> references = 1;
  std::atomic<Kind> state;
  const DType dtype;
  Op op = Op::load;
  Device pin = Device::automatic;  ///< As it was when the operation was called.
  const std::int64_t size;
  Layout layout;
  std::shared_ptr<Buffer> buffer;
  std::array<Array, 3> inputs;
  ElementBits value;
  AxisMask reduced = 0;

  // Upper bounds on the pending graph from here down: its size, and the memory that it keeps alive.
  std::int32_t weight = 0;
  double held_bytes = 0;
  bool was_fused = false;  ///< Whether a kernel has computed it in passing, without storing it.
  bool varies = false;     ///< Whether it depends on a loop variable. This never changes.
  bool watched = false;    ///< See limits.hpp.

  // The last Graph that reached it, and its place there.
  std::uint64_t visit = 0;
  std::uint32_t slot = 0;
  Node* next_to_die = nullptr;
};

/// The engine's way into Array and Operand.
struct Access {
  static Node& node(const Array& array) { return array.node_ != nullptr ? *array.node_ : empty(); }
  /// Takes over one reference.
  static Array adopt(Node* node) {
    Array array;
    array.node_ = node;
    return array;
  }
  static Node* disown(Array& array) { return std::exchange(array.node_, nullptr); }
  static Array* array(Operand& operand) { return std::get_if<Array>(&operand.value_); }

 private:
  static Node& empty();
};

inline Node& node_of(const Array& array) { return Access::node(array); }

/// Another handle on a node that is known to be alive.
inline Array share(Node& node) {
  node.references.fetch_add(1, std::memory_order_relaxed);
  return Access::adopt(&node);
}

Array data_array(DType dtype, Layout layout, std::shared_ptr<Buffer> buffer);

/// An array with no memory yet, which must be written before it is read. It is row-major unless `strides`
/// gives another order without gaps.
Array blank_array(const Shape& shape, DType dtype, const std::optional<Strides>& strides = std::nullopt);

/// Whether `array` is data that no other array can see.
bool is_sole_owner(const Array& array);

/// Whether `array` is data in memory that other code may change.
inline bool is_exposed(const Array& array) {
  return node_of(array).is_data() && node_of(array).buffer->is_exposed();
}

}  // namespace ambidex::engine
