#include "io/table/headings.hpp"

#include <algorithm>
#include <cmath>

namespace ambidex::io {
namespace {

/// A header of numbers over an index, as pandas writes by default: ",0,1" over "0,…" and "1,…".
bool is_numbered_header(std::span<const Row> rows, const Row& typical) {
  const Row& row = rows[0];
  if (row.margin != 1 || row.width != typical.width) return false;
  if (row.count(CellKind::empty) != 1 + row.cells.size() - row.width) return false;
  if (typical.margin == 0 && is_name(typical.kinds[0])) return true;
  return (counts_up(row, 1, 0) && index_counts_up(rows.subspan(1), 0)) ||
         (counts_up(row, 1, 1) && index_counts_up(rows.subspan(1), 1));
}

/// In a table with several columns of text, a row may be mostly words.
bool has_numbers_where(const Row& row, const Row& typical) {
  for (std::size_t j = 0; j < typical.width; ++j) {
    if (typical.is_numeric(j) && (j >= row.width || !row.is_numeric(j))) return false;
  }
  return row.cells.size() == typical.cells.size();
}

bool is_worded_heading(std::span<const Row> rows, std::span<const SampleLine> lines, const Row& typical) {
  const Row& row = rows[0];
  const std::size_t words = row.names();
  const std::size_t values = row.numbers() + row.count(CellKind::near_number);
  const bool is_above_text = rows[1].count(CellKind::word) > 0 && rows[1].numbers() == 0;
  const bool is_set_apart = is_above_text || !adjoins(lines, 1);
  if (words == 0) return row.width == 0 && is_above_text;
  // A single column has no other cell to tell "about 1.5" from a header by.
  if (typical.width == 1 && !is_set_apart && holds_fraction(lines[0].text)) return false;
  if (values == 0) return true;
  // The text below an open quote is the rest of this row's cell.
  const bool has_open_quote = std::ranges::count(lines[0].text, '"') % 2 == 1;
  if ((has_open_quote || (typical.names() > 1 && !is_above_text)) && has_numbers_where(row, typical))
    return false;

  const std::size_t names = is_name(typical.kinds[typical.margin]) ? 1 : 0;
  const bool is_mostly_words = words > values + names;
  if (row.numbers() == 0 && words >= values + names) return true;        // x,2nd
  if (row.count(CellKind::number) == 0 && is_mostly_words) return true;  // Na,Cl,K
  // Text with numbers in it is a title if it stands apart from the rows, or is unlike them.
  if (is_above_text || (is_set_apart && is_mostly_words)) return true;
  const bool is_key_and_value = names == 0 && words == values && is_name(row.kinds[row.margin]);
  return row.width != typical.width && (is_mostly_words || is_key_and_value);
}

/// The row's numbers, if all are plainly written whole ones that rise or fall throughout.
std::vector<std::int64_t> monotonic_integers(const Row& row) {
  std::vector<std::int64_t> values;
  for (std::size_t j = 0; j < row.width; ++j) {
    if (!row.is_numeric(j)) continue;
    const std::string_view cell = row.cells[j].text;
    if (!is_plain_integer(cell) || parse_plain(cell, values.emplace_back()) == 0) return {};
  }
  const bool rises = std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  const bool falls = std::ranges::adjacent_find(values, std::less_equal()) == values.end();
  return rises || falls ? values : std::vector<std::int64_t>();
}

bool is_year(std::int64_t number) { return number >= 1800 && number <= 2200; }

bool is_evenly_spaced(const std::vector<std::int64_t>& values) {
  for (std::size_t i = 2; i < values.size(); ++i) {
    if (values[i] - values[i - 1] != values[1] - values[0]) return false;
  }
  return values.size() >= 2;
}

template <class Test>
std::size_t count_numbers(const Row& row, const Test& test) {
  std::size_t count = 0;
  for (std::size_t j = 0; j < row.width; ++j) count += row.is_numeric(j) && test(row.cells[j].text) ? 1 : 0;
  return count;
}

}  // namespace

bool counts_up(const Row& row, std::size_t first, std::size_t start) {
  for (std::size_t i = first; i < row.width; ++i) {
    if (row.cells[i].text != std::to_string(start + i - first)) return false;
  }
  return row.width > first;
}

bool index_counts_up(std::span<const Row> rows, std::size_t start) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].cells.empty() || rows[i].cells[0].text != std::to_string(start + i)) return false;
  }
  return true;
}

bool is_heading(std::span<const Row> rows, std::span<const SampleLine> lines, const Row& typical) {
  return is_worded_heading(rows, lines, typical) || is_numbered_header(rows, typical);
}

Likelihood numbers_name_columns(std::span<const Row> rows) {
  const Row& top = rows[0];
  const std::span<const Row> rest = rows.subspan(1);
  if (rest.empty() || top.numbers() == 0) return Likelihood::unlikely;
  const auto none_has = [&](const auto& test) {
    return std::ranges::none_of(rest, [&](const Row& row) { return count_numbers(row, test) > 0; });
  };
  const auto is_percentage = [](std::string_view cell) { return cell.ends_with('%'); };
  if (count_numbers(top, is_percentage) == top.numbers() && none_has(is_percentage))
    return Likelihood::possible;

  const std::vector<std::int64_t> values = monotonic_integers(top);
  if (values.empty()) return Likelihood::unlikely;
  const bool has_names = is_name(top.kinds[top.margin]);
  const bool rest_has_fractions = std::ranges::all_of(rest, [](const Row& row) {
    return count_numbers(row, holds_fraction) > 0 || row.count(CellKind::number) == 0;
  });
  if (!std::ranges::all_of(values, is_year)) {  // Such as wavelengths.
    const bool stands_out = has_names && values.size() >= 3 && rest.size() >= 2 && rest_has_fractions;
    return stands_out && is_evenly_spaced(values) ? Likelihood::possible : Likelihood::unlikely;
  }
  const auto is_near_year = [](std::string_view cell) {
    std::int64_t whole = 0;
    return parse_plain(cell, whole) > 0 && is_year(whole);
  };
  const bool is_alone = none_has(is_near_year);
  if (!has_names)
    return is_alone && rest_has_fractions && is_evenly_spaced(values) ? Likelihood::possible
                                                                      : Likelihood::unlikely;
  if (values.size() == 1 && !rest_has_fractions) return Likelihood::unlikely;
  const bool is_calendar =
      is_evenly_spaced(values) && (values.size() > 2 || std::abs(values[1] - values[0]) == 1);
  if (is_alone) return is_calendar ? Likelihood::likely : Likelihood::possible;
  const auto is_all_years = [&](const Row& row) { return count_numbers(row, is_near_year) == top.numbers(); };
  return is_calendar && std::ranges::none_of(rest, is_all_years) ? Likelihood::possible
                                                                 : Likelihood::unlikely;
}

}  // namespace ambidex::io
