// Classes of characters. Unlike <cctype>, they ignore the locale.
#pragma once

#include <string>
#include <string_view>

namespace ambidex::io {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_sign(char c) { return c == '+' || c == '-'; }
constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_letter(char c) { return lower_case(c) >= 'a' && lower_case(c) <= 'z'; }

/// Control-Z is among them because DOS programs end a file with it.
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\x1a'; }

inline std::string lower_case(std::string_view word) {
  std::string lowered(word);
  for (char& c : lowered) c = lower_case(c);
  return lowered;
}

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
inline constexpr std::string_view no_break_space = "\xc2\xa0";

/// Drops blanks from the front.
constexpr std::string_view skip_blanks(std::string_view rest) {
  while (!rest.empty() && is_blank(rest.front())) rest.remove_prefix(1);
  return rest;
}

/// Drops blanks and their invisible kin from both ends.
constexpr std::string_view trim(std::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = skip_blanks(cell);
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    if (cell.starts_with(byte_order_mark)) cell.remove_prefix(byte_order_mark.size());
    if (cell.starts_with(no_break_space)) cell.remove_prefix(no_break_space.size());
    if (cell.ends_with(no_break_space)) cell.remove_suffix(no_break_space.size());
  }
  return cell;
}

/// Takes the next run of characters other than blanks off the front of `rest`.
constexpr std::string_view take_word(std::string_view& rest) {
  rest = skip_blanks(rest);
  std::size_t length = 0;
  while (length < rest.size() && !is_blank(rest[length])) ++length;
  const std::string_view word = rest.substr(0, length);
  rest.remove_prefix(length);
  return word;
}

}  // namespace ambidex::io
