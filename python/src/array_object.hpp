// What a Python array is: a value of its own, or a window on another array's value.
#pragma once

#include <functional>
#include <optional>

#include "call.hpp"

namespace ambidex::python {

/// Whether work on `x` should be too brief to be worth releasing the GIL.
inline bool is_small(const Array& x) {
  return x.size() <= small_size && is_ready(x) && current_device() != Device::gpu;
}

/// Every method needs the GIL. A view holds no Array, so that it never makes a write to its parent copy.
class ArrayObject {
 public:
  /// `value` must not share memory that other code can change; see `independent`.
  explicit ArrayObject(Array value) : value_(std::move(value)) {}

  /// An array that keeps to other code's memory for as long as it lives.
  static ArrayObject over(const Memory& memory);

  /// A view of the Python array `source`. `window` was derived from the source's own.
  static ArrayObject view(nb::handle source, Window window);

  /// Refuses writes from now on.
  ArrayObject read_only() && {
    writable_ = false;
    return std::move(*this);
  }

  DType dtype() const { return whole().dtype(); }
  Shape shape() const { return window_ ? window_->shape() : whole().shape(); }
  std::size_t ndim() const { return (window_ ? window_->shape() : whole().shape()).size(); }
  Window window() const { return window_ ? *window_ : Window(whole().shape()); }
  Window sliced(std::span<const Index> indices) const {
    return window_ ? window_->sliced(indices) : Window(whole().shape()).sliced(indices);
  }
  bool is_writable() const { return writable_; }

  /// The current elements.
  Array value() const;

  /// The value that this array owns or is a view of.
  const Array& whole() const { return owner().settled_value(); }

  /// Whether `other` shows exactly the elements that `part` shows of this array's memory.
  bool coincides(const Window& part, const ArrayObject& other) const;

  /// Rearranges the owner's memory, if need be and if it may, so that reading `part` takes no copy.
  /// Returns whether it then takes none.
  bool make_fit(const Window& part);

  /// `Array::set`. `small` says whether the arguments are.
  void set(const std::vector<Index>& indices, Operand value, bool small);
  /// The same for all of `part`, which was derived from this array's window.
  void set(const Window& part, Operand value, bool small);

  /// Lets `change`, which runs as a call to the library, modify the elements.
  void update(const std::function<void(Array&)>& change, bool small);

  /// The memory on `side`: to be written and watched if `shared`, else only to be read. Memory to be read may
  /// be a copy of a small view, if `may_copy`.
  Memory memory(Device side, bool shared, bool may_copy = false);

 private:
  ArrayObject& owner() const;
  const Array& settled_value() const;
  template <class Change>
  void exclusively(bool small, const Change& change);
  template <class Change>
  void write(bool small, const Change& change);

  Array value_;
  nb::object parent_;  ///< The Python array that owns the value, if this is a view.
  std::optional<Window> window_;
  unsigned long changing_thread_ = 0;  ///< The thread that is changing `value_`, perhaps without the GIL.
  unsigned changing_generation_ = 0;   ///< Its `fork_generation`.
  bool writable_ = true;
  bool foreign_ = false;
};

/// `result`, copied if it shares memory that other code can change, or keeps a much larger array alive. It
/// must run within a Call.
inline Array independent(Array result) {
  return is_borrowed(result) ? copy(result) : detached(std::move(result));
}

/// The array within `object`, or null if that is something else.
ArrayObject* as_array_object(nb::handle object);

}  // namespace ambidex::python
