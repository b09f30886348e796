// Several cheap operations in one loop. The running value stays in registers, and all the inputs are read in
// step, so the arithmetic overlaps with the wait for memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ambidex::cpu {

/// One instruction of a machine with an accumulator `x` and one operand `y` in memory.
struct Link {
  enum class Action : std::uint8_t {
    load,            ///< x = y
    store,           ///< y = x
    add,             ///< x + y
    subtract,        ///< x - y
    subtract_from,   ///< y - x
    multiply,        ///< x * y
    divide,          ///< x / y
    divide_into,     ///< y / x
    minimum,         ///< minimum(x, y)
    minimum_second,  ///< minimum(y, x)
    maximum,         ///< maximum(x, y)
    maximum_second,  ///< maximum(y, x)
    square,
    negative,
    abs,
    sqrt,
  };

  Action action;
  bool is_constant = false;  ///< Whether `operand` is `chain_stretch` bytes that serve for every element.
  void* operand = nullptr;
  std::int64_t pitch = 0;  ///< From one row of `operand` to the next, in elements.
};

/// The most bytes that the accumulator holds.
inline constexpr std::size_t chain_stretch = 512;

/// Runs the links over `rows` rows of `count` elements, and moves their operands along.
using ChainKernel = void (*)(std::span<Link> links, std::size_t rows, std::size_t count);

}  // namespace ambidex::cpu
