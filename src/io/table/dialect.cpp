#include "io/table/dialect.hpp"

#include <algorithm>

namespace ambidex::io {
namespace {

constexpr std::size_t cells_scored = 32;

/// The row's numbers, and its name if that is cut as it should be. Else "5 Jan 2024" and "Run 1" would be cut
/// at their blanks, for the sake of the numbers in them.
double well_cut_cells(const Row& row, char delimiter) {
  if (row.numbers() == 0) return 0;
  const bool is_weak = delimiter == ',' || delimiter == ' ';
  const CellKind first = row.kinds[row.margin];
  const std::string_view name = row.cells[row.margin].text;
  const bool has_name =
      first == CellKind::date || (first == CellKind::word && !is_weak && !holds_fraction(name));
  // Between commas, "1 234,5" is more likely 1 and 234.5 than 1234 and 5.
  const bool has_spaced_number = delimiter == ',' && std::ranges::any_of(row.cells, [](const Cell& cell) {
                                   return !cell.quoted && is_spaced_number(cell.text);
                                 });
  return static_cast<double>(row.numbers() + (has_name ? 1 : 0)) - (has_spaced_number ? 0.1 : 0);
}

/// The share of the line's cells that are numbers.
double score(std::string_view line, const Dialect& dialect, const LoadOptions& options) {
  const Row row(line, dialect, cells_scored);
  const std::size_t filled = row.cells.size() - row.count(CellKind::empty);
  if (filled == 0) return 0;
  for (const Cell& cell : row.cells) {
    // A stray quote or a stronger delimiter within a cell shows that the line was cut in the wrong places.
    const bool is_bracketed = cell.quoted || cell.text.starts_with('(');
    if (!is_bracketed && cell.text.find_first_of("\";\t") != std::string_view::npos) return 0;
  }
  const double share = well_cut_cells(row, dialect.delimiter) / static_cast<double>(filled);
  // "1,5" is two numbers rather than one, unless the comma was said to be the decimal mark.
  const Cell& first = row.cells[row.margin];
  const bool is_second_choice =
      options.decimal == ',' ? dialect.delimiter == ',' && filled == 2 && !first.quoted
                             : filled == 1 && !first.quoted && first.text.find(',') != std::string_view::npos;
  return is_second_choice ? 0.9 * share : share;
}

}  // namespace

Dialect choose_dialect(std::span<const SampleLine> sample, const LoadOptions& options) {
  // The earlier wins a tie. Tabs come before blanks, which would hide an empty cell.
  const std::string delimiters = options.delimiter ? std::string(1, *options.delimiter) : ";\t|, ";
  const std::string decimals = options.decimal ? std::string(1, *options.decimal) : ".,";
  // A title such as "Run 3" must not outweigh the rows below it.
  const auto is_wordless = [](const SampleLine& line) { return std::ranges::none_of(line.text, is_letter); };
  const auto first_wordless = std::ranges::find_if(sample, is_wordless);
  const bool ends_wordless = !sample.empty() && is_wordless(sample.back());
  const auto weight = [&](const SampleLine& line) {
    return ends_wordless && line.number < first_wordless->number ? 0.01 : 1;
  };
  Dialect best;
  double best_score = -1;
  for (const char delimiter : delimiters) {
    const auto has_it = [&](const SampleLine& line) {
      return line.text.find(delimiter) != std::string::npos;
    };
    if (delimiter != delimiters.back() && std::none_of(sample.begin(), sample.end(), has_it)) continue;
    for (const char decimal : decimals) {
      const Dialect dialect = {delimiter, {decimal, options.decimal.has_value(), true}, options.comments};
      double total = 0;
      for (const SampleLine& line : sample) total += weight(line) * score(line.text, dialect, options);
      if (total <= best_score) continue;
      best = dialect;
      best_score = total;
    }
  }
  return best;
}

bool is_spaced_number(std::string_view cell) {
  const std::size_t space = cell.find(' ');
  if (space == std::string_view::npos || space + 1 == cell.size() || !is_digit(cell[space + 1])) return false;
  double value = 0;
  return parse_number(cell, {'.', false, true}, value) == Parsed::number ||
         parse_number(cell, {',', false, true}, value) == Parsed::number;
}

bool may_be_grouped(std::string_view cell, char mark) {
  const char decimal = mark == ',' ? '.' : ',';
  std::int64_t whole = 0;
  return cell.size() > 4 && cell[cell.size() - 4] == mark &&
         parse_number(cell, {decimal, true}, whole) == Parsed::number;
}

}  // namespace ambidex::io
