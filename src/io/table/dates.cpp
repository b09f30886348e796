#include "io/table/dates.hpp"

#include <algorithm>
#include <string>

#include "io/text/characters.hpp"

namespace ambidex::io {
namespace {

/// Such as 2024-01-31, 31.1.2024, 1/31/24 or 12:30.
bool is_numeric_date(std::string_view cell) {
  std::string_view rest = cell;
  std::string marks;
  while (marks.size() < 3 && !rest.empty() && is_digit(rest[0])) {
    while (!rest.empty() && is_digit(rest[0])) rest.remove_prefix(1);
    marks += rest.empty() ? ' ' : rest[0];
    if (!rest.empty()) rest.remove_prefix(1);
  }
  if (marks.size() >= 2 && marks[0] == ':') return true;
  if (marks.size() < 3 || marks[0] != marks[1] || (marks[2] != ' ' && marks[2] != 'T')) return false;
  const std::string_view day = cell.substr(0, cell.find_first_of(" T"));
  const bool has_year = day.find('.') == 4 || day.rfind('.') + 5 == day.size();
  return marks[0] == '-' || marks[0] == '/' || (marks[0] == '.' && has_year && day.size() <= 10);
}

bool is_english_month(std::string_view word) {
  for (const std::string_view month : {"january", "february", "march", "april", "may", "june", "july",
                                       "august", "september", "october", "november", "december"}) {
    if (word.size() >= 3 && month.starts_with(word)) return true;
  }
  return false;
}

/// A letter for each run of digits or letters: Y for a year, n for up to two digits, M for an English month,
/// W for another word of three letters or more, P for the Q, H, M or W of a period, and ? for any other run.
/// Hyphens and slashes become '-', and other marks are dropped.
std::string date_pattern(std::string_view cell) {
  const auto is_wordy = [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; };
  std::string pattern;
  while (!cell.empty()) {
    std::size_t length = 1;
    if (is_digit(cell[0])) {
      length = std::ranges::find_if_not(cell, is_digit) - cell.begin();
      pattern += length <= 2 ? 'n' : length == 4 && (cell[0] == '1' || cell[0] == '2') ? 'Y' : '?';
    } else if (is_wordy(cell[0])) {
      length = std::ranges::find_if_not(cell, is_wordy) - cell.begin();
      const std::string word = lower_case(cell.substr(0, length));
      const bool is_period = word == "q" || word == "h" || word == "m" || word == "w";
      pattern += is_english_month(word) ? 'M' : length >= 3 ? 'W' : is_period ? 'P' : '?';
    } else if (cell[0] == '-' || cell[0] == '/') {
      pattern += '-';
    }
    cell.remove_prefix(length);
  }
  return pattern;
}

}  // namespace

bool is_date(std::string_view cell) {
  constexpr std::size_t longest_date = 48;
  if (is_numeric_date(cell)) return true;
  if (cell.size() > longest_date || !is_digit(cell[0])) return false;
  std::string pattern = date_pattern(cell);
  if (pattern == "Y-n" || pattern == "n-Y" || pattern == "Y-Y") return true;
  std::erase(pattern, '-');
  return pattern == "YPn" || pattern.starts_with("nM") || pattern.starts_with("YM") ||
         pattern.starts_with("nWY");
}

}  // namespace ambidex::io
