#include "io/table/dialect.hpp"

#include <algorithm>

namespace ambidex::io {
namespace {

constexpr std::size_t cells_scored = 32;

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
  const double share = static_cast<double>(row.numbers()) / static_cast<double>(filled);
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
  Dialect best;
  double best_score = -1;
  for (const char delimiter : delimiters) {
    const auto has_it = [&](const SampleLine& line) {
      return line.text.find(delimiter) != std::string::npos;
    };
    if (delimiter != delimiters.back() && std::none_of(sample.begin(), sample.end(), has_it)) continue;
    for (const char decimal : decimals) {
      const Dialect dialect = {delimiter, {decimal, options.decimal.has_value()}};
      double total = 0;
      for (const SampleLine& line : sample) total += score(line.text, dialect, options);
      if (total <= best_score) continue;
      best = dialect;
      best_score = total;
    }
  }
  return best;
}

bool may_be_grouped(std::string_view cell, char mark) {
  const char decimal = mark == ',' ? '.' : ',';
  std::int64_t whole = 0;
  return cell.size() > 4 && cell[cell.size() - 4] == mark &&
         parse_number(cell, {decimal, true}, whole) == Parsed::number;
}

}  // namespace ambidex::io
