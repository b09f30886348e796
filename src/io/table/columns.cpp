#include "io/table/columns.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "io/access/messages.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t repeated_name = -1;

std::map<std::string_view, std::int64_t> places_by_name(std::span<const ColumnNames> headers) {
  std::map<std::string_view, std::int64_t> all;
  for (const ColumnNames& names : headers) {
    std::map<std::string_view, std::int64_t> own;
    for (std::int64_t j = 0; j < std::ssize(names); ++j) {
      if (!names[j].empty() && !own.emplace(names[j], j).second) own[names[j]] = repeated_name;
    }
    all.merge(own);
  }
  return all;
}

/// A number with marks for thousands is not text. It gets a message of its own.
bool is_text(const Row& row, std::size_t place) {
  if (place >= row.width || row.is_numeric(place) || row.kinds[place] == CellKind::empty) return false;
  return std::ranges::none_of(std::string_view(".,"), [&](char decimal) {
    std::complex<double> value;
    return parse_number(row.cells[place].text, {decimal, true, true}, value) != Parsed::not_a_number;
  });
}

}  // namespace

std::vector<std::int64_t> find_columns(const Source& source, std::int64_t width,
                                       std::span<const ColumnNames> headers) {
  const std::map<std::string_view, std::int64_t> by_name = places_by_name(headers);
  std::vector<std::int64_t> places;
  for (const Column& column : source.options().columns) {
    const auto* number = std::get_if<std::int64_t>(&column);
    if (number != nullptr && *number >= 1 && *number <= width) {
      places.push_back(*number - 1);
      continue;
    }
    // A number beyond the last column may be a name, such as a year.
    const std::string name = number != nullptr ? std::to_string(*number) : std::get<std::string>(column);
    const auto found = by_name.find(name);
    if (number != nullptr && (*number < 1 || found == by_name.end()))
      source.fail(text("it has no column {}. Its columns count from 1 to {}", *number, width));
    if (found == by_name.end()) {
      source.fail(headers.empty()
                      ? text("it has no header, and so no column named {}. Give numbers from 1 to {}",
                             quote(name), width)
                      : text("it has no column named {}, only {}", quote(name), quote_all(headers[0])));
    }
    if (found->second == repeated_name)
      source.fail(text("several columns are named {}. Give a number from 1 to {}", quote(name), width));
    places.push_back(found->second);
  }
  return places;
}

void refuse_text_columns(const Source& source, std::span<const Row> rows, std::int64_t line,
                         std::span<const std::int64_t> places) {
  std::vector<std::int64_t> numeric;
  std::optional<std::int64_t> culprit;
  for (const std::int64_t place : places) {
    const auto j = static_cast<std::size_t>(place);
    const auto texts = std::ranges::count_if(rows, [&](const Row& row) { return is_text(row, j); });
    const auto numbers =
        std::ranges::count_if(rows, [&](const Row& row) { return j < row.width && row.is_numeric(j); });
    if (texts <= numbers) {
      numeric.push_back(place);
    } else if (!culprit && is_text(rows[0], j)) {
      culprit = place;
    }
  }
  if (!culprit) return;
  const auto j = static_cast<std::size_t>(*culprit);
  std::string remedy =
      rows[0].kinds[j] == CellKind::near_number ? " Remove any units and symbols from it." : "";
  if (!numeric.empty())
    remedy +=
        text(" To read the columns of numbers alone, set columns (--columns) to {}.", column_list(numeric));
  const std::string message =
      text("{} is not a number: this column holds text.{}", quote(rows[0].cells[j].text), remedy);
  source.fail_at(line, *culprit + 1, message.substr(0, message.size() - 1));
}

std::string column_list(std::span<const std::int64_t> places) {
  std::string list;
  for (std::size_t first = 0, last = 0; first < places.size(); first = ++last) {
    while (last + 1 < places.size() && places[last + 1] == places[last] + 1) ++last;
    list += text("{}{}", list.empty() ? "" : ",", places[first] + 1);
    if (last > first) list += text("{}{}", last == first + 1 ? ',' : '-', places[last] + 1);
  }
  return list;
}

}  // namespace ambidex::io
