// Vectors that loops on the host read and write. Their memory is an array's, so it comes from the pool,
// running out of it is a proper error, and the result passes to the engine without a copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "ambidex/array.hpp"

namespace ambidex::ops {

/// The packed elements of an array on the host, which stay there while this lives.
class HostElements {
 public:
  explicit HostElements(const Array& array);
  /// New memory, which is not cleared. It must be filled before `array()` is used.
  HostElements(std::string_view operation, const Shape& shape, DType dtype);

  const Array& array() const { return array_; }
  template <class T>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  Array array_;
  void* data_ = nullptr;
};

/// New memory for `size` values of a plain type.
template <class T>
class HostVector : public std::span<T> {
 public:
  HostVector(std::string_view operation, std::int64_t size) : memory_(allocate(operation, size)) {
    std::span<T>::operator=({memory_.data<T>(), static_cast<std::size_t>(size)});
  }
  HostVector(std::string_view operation, std::int64_t size, T value) : HostVector(operation, size) {
    std::fill(this->begin(), this->end(), value);
  }

  const Array& array() const { return memory_.array(); }

 private:
  static HostElements allocate(std::string_view operation, std::int64_t size) {
    if constexpr (Element<T>) {
      return {operation, {size}, dtype_of<T>};
    } else {
      return {operation, {size, sizeof(T)}, DType::uint8};
    }
  }

  HostElements memory_;
};

/// int32 or int64 indices. The processor predicts the test of their width, which saves compiling every
/// algorithm for each mixture of the two.
class Indices {
 public:
  explicit Indices(const HostElements& memory, std::int64_t offset = 0)
      : is_wide_(memory.array().dtype() == DType::int64),
        data_(memory.data<char>() + offset * (is_wide_ ? 8 : 4)) {}

  std::int64_t operator[](std::int64_t i) const {
    return is_wide_ ? static_cast<const std::int64_t*>(data_)[i] : static_cast<const std::int32_t*>(data_)[i];
  }
  void set(std::int64_t i, std::int64_t value) const {
    if (is_wide_) {
      static_cast<std::int64_t*>(data_)[i] = value;
    } else {
      static_cast<std::int32_t*>(data_)[i] = static_cast<std::int32_t>(value);
    }
  }

 private:
  bool is_wide_;
  void* data_;
};

}  // namespace ambidex::ops
