// Signed integers that sort as the values of each real type do, in either direction.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/scalar/real.hpp"

namespace ambidex::cpu {

template <class T>
class SortKeys {
 public:
  /// Highway sorts nothing narrower than 16 bits.
  using Key = std::conditional_t<sizeof(T) == 8, std::int64_t,
                                 std::conditional_t<sizeof(T) == 4, std::int32_t, std::int16_t>>;

  explicit SortKeys(bool descending) : reversal_(descending ? -1 : 0) {}

  /// The two zeros share a key, and so do all NaNs.
  Key key(T value) const {
    if constexpr (scalar::Float<T>) {
      const Key bits = scalar::bit_cast<Key>(value + 0);
      return (scalar::isnan(value) ? highest : ordered(bits)) ^ reversal_;
    } else {
      return static_cast<Key>(static_cast<Key>(value) ^ offset ^ reversal_);
    }
  }

  /// A value that has this key.
  T value(Key key) const {
    if constexpr (scalar::Float<T>) {
      return scalar::bit_cast<T>(ordered(key ^ reversal_));
    } else {
      return static_cast<T>(key ^ reversal_ ^ offset);
    }
  }

 private:
  static constexpr Key highest = std::numeric_limits<Key>::max();
  static constexpr Key offset = std::is_unsigned_v<T> && sizeof(T) > 1 ? std::numeric_limits<Key>::min() : 0;

  /// Turns sign and magnitude into two's complement order, and back.
  static Key ordered(Key bits) { return bits ^ ((bits >> (8 * sizeof(Key) - 1)) & highest); }

  Key reversal_;
};

}  // namespace ambidex::cpu
