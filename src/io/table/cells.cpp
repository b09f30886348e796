#include "io/table/cells.hpp"

#include <algorithm>

#include "io/table/dates.hpp"

namespace ambidex::io {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// What a spreadsheet shows in place of a value. It must not pass for a comment.
bool starts_with_failed_formula(std::string_view cell) {
  for (const std::string_view name : {"#N/A", "#DIV/0", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}) {
    if (cell.starts_with(name)) return true;
  }
  const std::size_t hashes = cell.find_first_not_of('#');
  const bool is_too_narrow = hashes >= 3 && hashes != npos && cell.find_first_of(",;\t") == hashes;
  return is_too_narrow && std::none_of(cell.begin(), cell.end(), is_letter) &&
         std::any_of(cell.begin(), cell.end(), is_digit);
}

/// The position of the quote that closes the one at the front, where two together stand for one.
std::size_t closing_quote(std::string_view rest) {
  std::size_t at = rest.find('"', 1);
  while (at != npos && rest.substr(at + 1).starts_with('"')) at = rest.find('"', at + 2);
  return at;
}

bool is_near_number(std::string_view cell) {
  const auto starts_word = [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0xc0; };
  const auto digits = std::count_if(cell.begin(), cell.end(), is_digit);
  const auto letters = std::count_if(cell.begin(), cell.end(), starts_word);
  const bool starts_with_wide_digit =
      cell >= "\uff10" && cell < "\uff1a";  // As East Asian keyboards type them.
  if (starts_with_wide_digit || starts_with_failed_formula(cell)) return true;
  if (cell[0] == '#') return false;                                                 // A name, such as #1.
  if (digits == 0) return cell.size() >= 3 && cell.find_first_not_of('*') == npos;  // Fortran's overflow.
  return starts_word(cell[0]) ? letters == 1 && cell.find('.') != npos : letters <= digits;
}

CellKind kind_of_cell(std::string_view cell, Notation notation) {
  if (cell.empty()) return CellKind::empty;
  std::complex<double> value;
  if (parse_number(cell, notation, value) != Parsed::not_a_number)
    return std::any_of(cell.begin(), cell.end(), is_digit) ? CellKind::number : CellKind::special;
  if (is_date(cell)) return CellKind::date;
  return is_near_number(cell) ? CellKind::near_number : CellKind::word;
}

}  // namespace

LineKind kind_of_unusual_line(std::string_view line, const Dialect& dialect) {
  const char delimiter = dialect.delimiter;
  const std::string_view rest = trim(line);
  if (rest.empty())
    return delimiter == '\t' && line.find('\t') != npos ? LineKind::empty_row : LineKind::blank;
  if (rest.starts_with("```")) return LineKind::blank;  // Around a table that was pasted from Markdown.
  const bool has_mark = dialect.comments ? dialect.comments->find(rest[0]) != npos
                                         : rest.find_first_of("#%!") == 0 || rest.starts_with("//");
  if (has_mark) return starts_with_failed_formula(rest) ? LineKind::content : LineKind::comment;
  if (rest == "\"\"") return LineKind::content;  // How a table of one column spells an empty cell.
  const auto is_filler = [&](char c) {
    return is_blank(c) || c == delimiter || c == ',' || c == ';' || c == '"';
  };
  return std::all_of(rest.begin(), rest.end(), is_filler) ? LineKind::empty_row : LineKind::content;
}

std::string_view without_comment_mark(std::string_view comment) {
  comment = trim(comment);
  return comment.substr(std::min(comment.find_first_not_of(comment[0]), comment.size()));
}

bool is_plain_integer(std::string_view cell) { return !cell.empty() && std::ranges::all_of(cell, is_digit); }

bool holds_fraction(std::string_view text) {
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if ((text[i] == '.' || text[i] == ',') && is_digit(text[i - 1]) && is_digit(text[i + 1])) return true;
  }
  return false;
}

bool Cells::next(Cell& cell) {
  const bool by_blanks = delimiter_ == ' ';
  while (!rest_.empty() && is_blank(rest_[0]) && (by_blanks || rest_[0] != delimiter_))
    rest_.remove_prefix(1);
  if (by_blanks) rest_ = trim(rest_);
  if (ended_ || (by_blanks && rest_.empty()) || (has_comments_ && rest_.starts_with("# ")))
    return !(ended_ = true);

  // A delimiter means nothing within quotes, or within the brackets of a complex number.
  constexpr std::size_t longest_complex = 128;
  std::size_t close = npos;
  if (rest_.starts_with('"')) close = closing_quote(rest_);
  if (rest_.starts_with('(')) close = rest_.substr(0, longest_complex).find(')');
  std::size_t end = close == npos ? 0 : close;
  bool at_comment = false;
  for (; end < rest_.size() && rest_[end] != delimiter_ && !(by_blanks && is_blank(rest_[end])); ++end) {
    at_comment = rest_[end] == ' ' && has_comments_ && rest_.substr(end).starts_with(" # ");
    if (at_comment) break;
  }

  cell.text = trim(rest_.substr(0, end));
  cell.quoted = cell.text.size() >= 2 && (cell.text[0] == '"' || cell.text[0] == '\'') &&
                cell.text.back() == cell.text[0];
  if (cell.quoted) cell.text = trim(cell.text.substr(1, cell.text.size() - 2));
  ended_ = end == rest_.size() || at_comment;
  rest_.remove_prefix(ended_ ? rest_.size() : end + 1);
  return true;
}

Row::Row(std::string_view line, const Dialect& dialect, std::size_t most_cells) {
  Cells splitter(line, dialect);
  for (Cell cell; cells.size() < most_cells && splitter.next(cell);) {
    cells.push_back(cell);
    kinds.push_back(kind_of_cell(cell.text, dialect.notation));
    if (!cell.text.empty()) width = cells.size();
    if (width == 0) ++margin;
  }
  margin = std::min(margin, width);
}

std::size_t Row::count(CellKind kind) const { return std::count(kinds.begin(), kinds.end(), kind); }

}  // namespace ambidex::io
