#include "io/text/numbers.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "io/text/characters.hpp"

namespace ambidex::io {
namespace {

constexpr std::string_view unicode_minus = "\xe2\x88\x92";

/// Takes any sign off the front, and says whether it was a minus.
bool take_sign(std::string_view& rest) {
  const bool is_unicode = rest.starts_with(unicode_minus);
  const bool negative = is_unicode || rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(is_unicode ? unicode_minus.size() : 1);
  return negative;
}

bool starts_with_sign(std::string_view rest) {
  return !rest.empty() && (is_sign(rest.front()) || rest.starts_with(unicode_minus));
}

std::string_view take_digits(std::string_view& rest) {
  std::size_t count = 0;
  while (count < rest.size() && is_digit(rest[count])) ++count;
  const std::string_view digits = rest.substr(0, count);
  rest.remove_prefix(count);
  return digits;
}

/// A finite number, taken apart.
struct Decimal {
  bool negative = false;
  std::string_view whole;  ///< Digits, and any marks that group them.
  std::string_view fraction;
  std::int64_t exponent = 0;

  /// Calls `take` with each digit from the first that is not zero.
  template <class Take>
  void for_each_digit(const Take& take) const {
    bool started = false;
    for (const std::string_view part : {whole, fraction}) {
      for (const char c : part) {
        started = started || (is_digit(c) && c != '0');
        if (started && is_digit(c)) take(c);
      }
    }
  }
  /// The power of ten of the last digit.
  std::int64_t scale() const { return exponent - std::ssize(fraction); }
};

/// Takes one space of any width off the front.
bool take_space(std::string_view& rest) {
  for (const std::string_view space : {std::string_view(" "), no_break_space, {"\u202f"}, {"\u2009"}}) {
    if (!rest.starts_with(space)) continue;
    rest.remove_prefix(space.size());
    return true;
  }
  return false;
}

/// Takes a percent sign, and any space before it, off the end.
bool take_percent(std::string_view& rest) {
  if (!rest.ends_with('%')) return false;
  const std::size_t end = rest.find_last_of("0123456789") + 1;
  std::string_view gap = rest.substr(end);
  take_space(gap);
  if (gap == "%") rest = rest.substr(0, end);
  return gap == "%";
}

std::optional<std::string_view> take_whole_part(std::string_view& rest, Notation notation) {
  const std::string_view start = rest;
  const std::string_view first = take_digits(rest);
  const char mark = notation.decimal == '.' ? ',' : '.';
  const auto take_group_mark = [&] {
    if (!notation.grouping || !rest.starts_with(mark)) return notation.formatted && take_space(rest);
    rest.remove_prefix(1);
    return true;
  };
  while (take_group_mark()) {
    if (first.empty() || first.size() > 3 || first[0] == '0' || take_digits(rest).size() != 3)
      return std::nullopt;
  }
  return start.substr(0, start.size() - rest.size());
}

std::optional<Decimal> take_apart(std::string_view rest, Notation notation) {
  Decimal number;
  number.negative = take_sign(rest);
  const int shift = notation.formatted && take_percent(rest) ? -2 : 0;
  const std::optional<std::string_view> whole = take_whole_part(rest, notation);
  if (!whole) return std::nullopt;
  number.whole = *whole;
  if (rest.starts_with(notation.decimal)) {
    rest.remove_prefix(1);
    number.fraction = take_digits(rest);
    if (notation.decimal == ',' && number.fraction.empty()) return std::nullopt;
  }
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (rest.empty()) {
    number.exponent = shift;
    return number;
  }

  // Fortran drops the letter to make room for a third digit.
  const bool has_letter = lower_case(rest[0]) == 'e' || lower_case(rest[0]) == 'd';
  if (!has_letter && (number.fraction.empty() || !is_sign(rest[0]) || rest.size() != 4 || rest[1] == '0'))
    return std::nullopt;
  if (has_letter) rest.remove_prefix(1);
  const bool shrinks = take_sign(rest);
  const std::string_view digits = take_digits(rest);
  if (digits.empty() || !rest.empty()) return std::nullopt;
  constexpr std::int64_t beyond_any_range = 1'000'000'000'000;
  for (const char c : digits) number.exponent = std::min(number.exponent * 10 + (c - '0'), beyond_any_range);
  number.exponent = (shrinks ? -number.exponent : number.exponent) + shift;
  return number;
}

template <class Real>
std::optional<Real> special_value(std::string_view word) {
  const Real sign = take_sign(word) ? -1 : 1;
  if (word.size() > std::string_view("infinity").size()) return std::nullopt;
  const std::string name = lower_case(word);
  if (name == "inf" || name == "infinity") return sign * std::numeric_limits<Real>::infinity();
  if (name == "nan" || name == "na" || name == "n/a" || name == "#n/a" || name == "<na>")
    return std::numeric_limits<Real>::quiet_NaN();
  return std::nullopt;
}

template <class Real>
Parsed parse_real(std::string_view word, Notation notation, Real& value) {
  if (notation.decimal == '.' && !word.empty() && parse_plain(word, value) == word.size())
    return Parsed::number;
  const std::optional<Decimal> number = take_apart(word, notation);
  if (!number) {
    const std::optional<Real> special = special_value<Real>(word);
    value = special.value_or(0);
    return special ? Parsed::number : Parsed::not_a_number;
  }
  // No halfway point between doubles has more digits than this, so beyond them only "more than zero" counts.
  constexpr std::int64_t kept_digits = 800;
  std::array<char, kept_digits + 32> spelling;
  std::int64_t digits = 0;
  number->for_each_digit([&](char c) {
    if (digits <= kept_digits || c != '0') spelling[std::min(digits, kept_digits)] = c;
    ++digits;
  });
  value = 0;
  if (digits > 0) {
    const std::int64_t length = std::min(digits, kept_digits + 1);
    spelling[length] = 'e';
    const char* end =
        std::to_chars(&spelling[length + 1], spelling.end(), number->scale() + digits - length).ptr;
    const bool fits = std::from_chars(spelling.data(), end, value).ec == std::errc();
    if (!fits && number->scale() + digits > 0) return Parsed::out_of_range;
  }
  if (number->negative) value = -value;
  return Parsed::number;
}

template <class Integer>
Parsed parse_integer(std::string_view word, Notation notation, Integer& value) {
  const std::optional<Decimal> number = take_apart(word, notation);
  if (!number) return special_value<double>(word) ? Parsed::not_whole : Parsed::not_a_number;
  std::string digits;
  number->for_each_digit([&](char c) { digits += c; });
  std::int64_t scale = digits.empty() ? 0 : number->scale();
  for (; scale < 0 && digits.back() == '0'; ++scale) digits.pop_back();
  if (scale < 0) return Parsed::not_whole;
  if (scale > std::numeric_limits<std::uint64_t>::digits10) return Parsed::out_of_range;
  digits = digits.empty() ? "0" : (number->negative ? "-" : "") + digits + std::string(scale, '0');
  return parse_plain(digits, value) == digits.size() ? Parsed::number : Parsed::out_of_range;
}

/// The part before the closing i or j, where a lone sign stands for 1.
Parsed parse_signed_part(std::string_view word, Notation notation, double& value) {
  const bool negative = take_sign(word);
  word = trim(word);
  value = 1;
  if (starts_with_sign(word)) return Parsed::not_a_number;
  const Parsed outcome = word.empty() ? Parsed::number : parse_real(word, notation, value);
  if (negative) value = -value;
  return outcome;
}

/// Where the imaginary part's sign is, or npos.
std::size_t find_joining_sign(std::string_view word) {
  for (std::size_t at = word.size(); at-- > 1;) {
    const char before = lower_case(word[at - 1]);
    if (starts_with_sign(word.substr(at)) && before != 'e' && before != 'd') return at;
  }
  return std::string_view::npos;
}

}  // namespace

Parsed parse_number(std::string_view word, Notation notation, float& value) {
  return parse_real(word, notation, value);
}

Parsed parse_number(std::string_view word, Notation notation, double& value) {
  return parse_real(word, notation, value);
}

Parsed parse_number(std::string_view word, Notation notation, std::int64_t& value) {
  return parse_integer(word, notation, value);
}

Parsed parse_number(std::string_view word, Notation notation, std::uint64_t& value) {
  return parse_integer(word, notation, value);
}

Parsed parse_number(std::string_view word, Notation notation, std::complex<double>& value) {
  const bool in_brackets = word.size() >= 2 && word.front() == '(' && word.back() == ')';
  if (in_brackets) word = trim(word.substr(1, word.size() - 2));
  if (word.empty()) return Parsed::not_a_number;
  double real = 0;
  double imaginary = 0;
  Parsed first = Parsed::number;
  Parsed second = Parsed::number;
  if (word.back() == 'i' || word.back() == 'j') {
    word.remove_suffix(1);
    const std::size_t sign = find_joining_sign(word);
    if (sign == std::string_view::npos) {
      second = parse_real(word, notation, imaginary);
    } else {
      first = parse_real(trim(word.substr(0, sign)), notation, real);
      second = parse_signed_part(word.substr(sign), notation, imaginary);
    }
  } else if (in_brackets) {
    // A lone number in brackets is an accountant's negative, and is not guessed at.
    const std::size_t mark = word.find(notation.decimal == '.' ? ',' : ';');
    if (mark == std::string_view::npos) return Parsed::not_a_number;
    first = parse_real(trim(word.substr(0, mark)), notation, real);
    second = parse_real(trim(word.substr(mark + 1)), notation, imaginary);
  } else {
    first = parse_real(word, notation, real);
  }
  value = {real, imaginary};
  return first == Parsed::number || second == Parsed::not_a_number ? second : first;
}

std::string explain(Parsed failure, std::string_view type) {
  if (failure == Parsed::not_a_number) return "is not a number";
  return text("is {} {}",
              failure == Parsed::not_whole ? "not a whole number, as it must be in" : "beyond the range of",
              type);
}

}  // namespace ambidex::io
