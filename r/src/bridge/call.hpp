// One call from R, in the library's terms.
//
// An R array with the extents (m, n, …) is a row-major array of shape (…, n, m), so the elements lie alike.
// They are complex128 or float64. Integers and logicals are float64 too, so that NaN can stand for their NA.
#pragma once

#include <bit>
#include <complex>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ambidex/error.hpp"
#include "snapshot.hpp"

namespace ambidex::r {

/// R's NA is the NaN that carries the number 1954.
inline constexpr double not_available = std::bit_cast<double>(std::uint64_t{0x7ff8'0000'0000'0000} + 1954);

struct Stored {
  std::shared_ptr<Snapshot> snapshot;
  Shape shape;
};

using Numbers = std::span<const double>;
using Argument = std::variant<std::monostate, Stored, Numbers, std::complex<double>, std::string>;

/// An array with no axes reaches R as a plain number, and any other as a handle.
using Result = std::variant<Array, std::shared_ptr<Snapshot>, std::string>;
using Results = std::vector<Result>;

/// Asking for an argument that is absent, or of another kind, throws.
struct Call {
  template <class Kind>
  bool holds(std::size_t i) const {
    return std::holds_alternative<Kind>(arguments.at(i));
  }
  const Stored& stored(std::size_t i) const { return std::get<Stored>(arguments.at(i)); }
  Array array(std::size_t i) const { return stored(i).snapshot->array(stored(i).shape); }
  Numbers numbers(std::size_t i) const { return std::get<Numbers>(arguments.at(i)); }
  const std::string& text(std::size_t i) const { return std::get<std::string>(arguments.at(i)); }
  double number(std::size_t i) const {
    if (numbers(i).size() != 1)
      throw ValueError("expected one number, not " + std::to_string(numbers(i).size()));
    return numbers(i)[0];
  }
  bool flag(std::size_t i) const { return number(i) != 0; }
  Operand operand(std::size_t i) const {
    if (holds<Stored>(i)) return array(i);
    return holds<Numbers>(i) ? Operand(number(i)) : Operand(std::get<std::complex<double>>(arguments[i]));
  }
  std::vector<Array> arrays(std::size_t first) const {
    std::vector<Array> result;
    for (std::size_t i = first; i < arguments.size(); ++i) result.push_back(array(i));
    return result;
  }

  std::vector<Argument> arguments;
};

/// The shape of an R array with these extents.
inline Shape shape_of(Numbers extents) {
  Shape shape;
  for (const double extent : extents) {
    if (!(extent >= 0 && extent <= 0x1p52)) throw ShapeError("an extent must be from 0 to 2^52");
    shape.insert(0, static_cast<std::int64_t>(extent));
  }
  return shape;
}

using Operations = std::map<std::string, Results (*)(const Call&), std::less<>>;
void add_elementwise(Operations& table);
void add_arranging(Operations& table);
void add_statistics(Operations& table);
void add_algebra(Operations& table);

}  // namespace ambidex::r
