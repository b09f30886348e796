// Loops over an array's elements, at the speed of a raw pointer.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "ambidex/interop.hpp"

namespace ambidex {

/// The elements of an array of `Rank` dimensions, in host memory and in row-major order. The view keeps them
/// alive. Indices count from zero, and are not checked.
///
/// With a const `T` it reads the values that the array had when the view was made. Otherwise it writes to the
/// array, which is lent (see `lend`) until the last copy of the view goes.
template <class T, int Rank>
requires(Element<std::remove_const_t<T>>&& Rank >= 0) class TypedView {
 public:
  /// Throws DTypeError or ShapeError unless the array has this type and this number of dimensions.
  explicit TypedView(std::conditional_t<std::is_const_v<T>, const Array&, Array&> array) {
    require_match(array);
    if constexpr (std::is_const_v<T>) {
      adopt(inspect(contiguous(array), Device::cpu));
    } else {
      // A reordered copy of shared memory would take the writes away from its owner.
      if (!is_borrowed(array)) array = contiguous(array);
      adopt(lend(array, Device::cpu));
    }
  }

  template <std::integral... Indices>
  requires(sizeof...(Indices) == Rank) T& operator()(Indices... indices) const {
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset = offset * extents_[axis++] + static_cast<std::int64_t>(indices)), ...);
    return data_[offset];
  }

  std::int64_t extent(int axis) const { return extents_[static_cast<std::size_t>(axis)]; }
  std::int64_t size() const { return size_; }
  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

 private:
  static void require_match(const Array& array) {
    constexpr DType wanted = dtype_of<std::remove_const_t<T>>;
    if (array.dtype() != wanted) {
      throw DTypeError("TypedView: the view is of " + std::string(to_string(wanted)) +
                       ", but the array holds " + std::string(to_string(array.dtype())) +
                       ". Convert it with astype");
    }
    if (array.ndim() != Rank) {
      throw ShapeError("TypedView: the view has rank " + std::to_string(Rank) + ", but the array has shape " +
                       to_string(array.shape()) + ". Reshape it");
    }
  }

  void adopt(const Memory& memory) {
    bool is_row_major = true;
    for (std::size_t axis = Rank; axis-- > 0;) {
      extents_[axis] = memory.shape[axis];
      is_row_major = is_row_major && (extents_[axis] == 1 || memory.strides[axis] == size_);
      size_ *= extents_[axis];
    }
    if (!is_row_major && size_ > 0) {
      throw ValueError("TypedView: the array shares memory with other code, and its strides " +
                       to_string(memory.strides) + " are not row-major. View a copy, or use lend");
    }
    data_ = static_cast<T*>(memory.data);
    owner_ = memory.owner;
  }

  T* data_ = nullptr;
  std::array<std::int64_t, Rank> extents_ = {};
  std::int64_t size_ = 1;
  std::shared_ptr<void> owner_;
};

}  // namespace ambidex
