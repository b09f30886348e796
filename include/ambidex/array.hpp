// The array type, and how it is indexed, read and evaluated.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ambidex/device.hpp"
#include "ambidex/dtype.hpp"
#include "ambidex/error.hpp"
#include "ambidex/scalar.hpp"
#include "ambidex/shape.hpp"

namespace ambidex {

namespace engine {
struct Node;
struct Access;
}  // namespace engine

class Index;
class Operand;

/// An N-dimensional array with value semantics. Copies, slices and transposes are cheap, because they
/// share memory until one of them is written. Element-wise work is recorded and runs, fused, when a
/// value is needed. Different Array objects may be used from different threads, whatever they share.
class Array {
 public:
  /// An empty float64 vector, which is also what a moved-from Array is.
  Array() = default;
  Array(const Array& other) noexcept;
  Array(Array&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  ~Array();

  // Only a named array can be assigned to: `a[0] = x` would write to a temporary, so it does not compile.
  Array& operator=(const Array& other) & noexcept;
  Array& operator=(Array&& other) & noexcept;

  DType dtype() const;
  const Shape& shape() const;
  int ndim() const { return static_cast<int>(shape().size()); }
  /// The number of elements.
  std::int64_t size() const;

  /// Evaluates the array, then says where its values lie: `gpu` if the GPU holds them, else `cpu`.
  Device device() const;

  /// Indexes as NumPy does, with integers, slices, `newaxis`, `ellipsis`, masks and integer arrays.
  Array get(const std::vector<Index>& indices) const;
  /// `a[i]` is `a.get({i})`.
  Array operator[](const Index& index) const;
  /// `a(i, j)` is `a.get({i, j})`.
  template <class... Indices>
  Array operator()(Indices&&... indices) const;

  /// Overwrites the elements that `get(indices)` selects with `value`, broadcast and cast to this array's
  /// type. No other array changes. The write is in place when nothing else shares the memory.
  void set(const std::vector<Index>& indices, Operand value) &;

  /// Like `set`, for the elements that `select` picks. It must only rearrange its argument: any chain of
  /// indexing, transposes, flips and reshapes. It may be called more than once, on arrays of any type.
  void set_where(const std::function<Array(const Array&)>& select, Operand value) &;

  /// The only element, cast to `T`. Throws ShapeError unless the size is 1.
  template <Element T>
  T item() const {
    T value{};
    read_item(&value, dtype_of<T>);
    return value;
  }

  /// The elements in row-major order, cast to `T`.
  template <Element T>
  std::vector<T> to_vector() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::same_as<T, bool>) {
      const auto flags = std::make_unique<bool[]>(count);
      copy_to(flags.get(), DType::boolean);
      return std::vector<bool>(flags.get(), flags.get() + count);
    } else {
      std::vector<T> values(count);
      copy_to(values.data(), dtype_of<T>);
      return values;
    }
  }

  /// Writes `size()` elements of type `dtype`, in row-major order, to host memory.
  void copy_to(void* destination, DType dtype) const;

 private:
  friend struct engine::Access;
  void read_item(void* destination, DType dtype) const;

  engine::Node* node_ = nullptr;
};

/// An argument that may be an array or a plain number.
class Operand {
 public:
  Operand(Array array) : value_(std::move(array)) {}
  template <std::convertible_to<Scalar> T>
  Operand(T number) : value_(Scalar(number)) {}

  /// Exactly one of these two is not null.
  const Array* array() const { return std::get_if<Array>(&value_); }
  const Scalar* scalar() const { return std::get_if<Scalar>(&value_); }

 private:
  friend struct engine::Access;
  std::variant<Array, Scalar> value_;
};

/// Python's `start:stop:step`. `Slice{1, -1}` drops both ends; `Slice{.step = -1}` reverses.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

struct NewAxis {};
struct Ellipsis {};

inline constexpr Slice whole;        ///< Python's `:`.
inline constexpr NewAxis newaxis;    ///< Inserts an axis of extent 1.
inline constexpr Ellipsis ellipsis;  ///< As many whole axes as the other indices leave.

/// One entry between the brackets of an index expression.
class Index {
 public:
  using Value = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array>;

  template <std::integral T>
  requires(!std::same_as<T, bool>) Index(T position) : value_(static_cast<std::int64_t>(position)) {}
  Index(const Slice& slice) : value_(slice) {}
  Index(NewAxis marker) : value_(marker) {}
  Index(Ellipsis marker) : value_(marker) {}
  Index(Array positions_or_mask) : value_(std::move(positions_or_mask)) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

template <class... Indices>
Array Array::operator()(Indices&&... indices) const {
  return get({Index(std::forward<Indices>(indices))...});
}

/// Computes the arrays together and waits for them. Results never depend on it; timings do.
void eval(std::span<const Array> arrays);

template <std::same_as<Array>... Arrays>
void eval(const Array& first, const Arrays&... others) {
  const Array arrays[] = {first, others...};
  eval(arrays);
}

/// Nested brackets, as NumPy prints. An array of more than 1,000 elements shows only its edges.
std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace ambidex
