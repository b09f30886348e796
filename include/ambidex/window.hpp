// What a front end needs to give arrays NumPy's aliasing, although they are values.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ambidex/array.hpp"
#include "ambidex/interop.hpp"

namespace ambidex {

/// How a view was cut from an array, remembered without the array. Any chain of slices, transposes, flips,
/// broadcasts and reshapes takes the same small space. Each `parent` below must have the original shape.
class Window {
 public:
  /// All of an array of this shape.
  explicit Window(const Shape& parent_shape);

  const Shape& shape() const { return shape_; }
  /// Where the view's elements are among the parent's, counted in row-major order.
  const Strides& strides() const { return strides_; }
  std::int64_t offset() const { return offset_; }

  /// Another view of the same parent. Throws ValueError if it reaches outside.
  Window strided(const Shape& shape, const Strides& strides, std::int64_t offset) const;

  /// Whether it shows an element more than once, as a broadcast does.
  bool repeats() const;

  /// What `indices`, which hold no arrays, leave of the view.
  Window sliced(std::span<const Index> indices) const;

  /// The view under another shape, unless NumPy would need a copy for that in a row-major parent.
  std::optional<Window> reshaped(const Shape& shape) const;

  /// What `rearrange` makes of the view. It may permute, flip, broadcast, and add or drop axes of extent 1.
  Window rearranged(const std::function<Array(const Array&)>& rearrange) const;

  /// Whether `read` can share the parent's memory. It always can when that is in row-major order.
  bool fits(const Array& parent) const;

  /// The elements of `parent` that the view shows.
  Array read(const Array& parent) const;

  /// `set` on the view, which changes `parent`.
  void set(Array& parent, const std::vector<Index>& indices, Operand value) const;

  /// Lends out `parent`, and describes the view's part of its memory.
  Memory lend(Array& parent, Device device = Device::automatic) const;

  friend bool operator==(const Window&, const Window&) = default;

 private:
  Window(Shape shape, Strides strides, std::int64_t offset, std::int64_t parent_size);
  void check_parent(const Array& parent) const;

  // Where the view's elements are in the flattened parent.
  Shape shape_;
  Strides strides_;
  std::int64_t offset_ = 0;
  std::int64_t parent_size_;
};

/// `x`, copied if it is a small part of a much larger array, which it would keep alive and make the next
/// write copy. A front end whose slices are windows calls this on the results that it hands out.
Array detached(Array x);

/// The elements of `x`, if they lie on the host in row-major order and the GPU is not pinned, or else null.
/// This never waits, which suits a loop over single elements. The pointer holds until `x` is next used.
const void* ready_elements(const Array& x);

/// The same, if writing there changes `x` and no other array.
void* writable_elements(Array& x);

}  // namespace ambidex
