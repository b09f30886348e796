// Numbers as people and programs spell them.
#pragma once

#include <charconv>
#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace ambidex::io {

struct Notation {
  char decimal = '.';
  bool grouping = false;   ///< Whether the other mark may group thousands, as in 1,234.5.
  bool formatted = false;  ///< Whether a spreadsheet's 12% and 1 234 are numbers.
};

enum class Parsed { number, not_a_number, out_of_range, not_whole };

/// Reads all of `word`, correctly rounded. Beyond what std::from_chars takes there may be a plus, a Unicode
/// minus, Fortran's exponents (1D5 and 1.0+100) and NA. What is too small for the type becomes zero.
Parsed parse_number(std::string_view word, Notation notation, float& value);
Parsed parse_number(std::string_view word, Notation notation, double& value);

/// Integers are exact, and may be spelled 3.0 or 3e2.
Parsed parse_number(std::string_view word, Notation notation, std::int64_t& value);
Parsed parse_number(std::string_view word, Notation notation, std::uint64_t& value);

/// A real number, 2i, 1+2j, (1+2j) or (1,2).
Parsed parse_number(std::string_view word, Notation notation, std::complex<double>& value);

/// Finishes the sentence "'word' ...", for a word that failed to become a number of the named type.
std::string explain(Parsed failure, std::string_view type);

/// The fast path: reads a plainly spelled number off the front of `rest`, which the caller must check to go
/// on with a separator. Returns its length, or 0 for anything that needs `parse_number`.
template <class T>
std::size_t parse_plain(std::string_view rest, T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    return error == std::errc() ? static_cast<std::size_t>(end - rest.data()) : 0;
  } else {
    return 0;
  }
}

}  // namespace ambidex::io
