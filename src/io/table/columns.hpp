// Choosing among a table's columns. Places count from 0, and the numbers that users give from 1.
#pragma once

#include <span>

#include "io/access/source.hpp"
#include "io/table/cells.hpp"

namespace ambidex::io {

/// The names of all columns, from one line of a header. A column without a name has an empty one.
using ColumnNames = std::vector<std::string>;

/// The places of the columns that the options name, among `width`. Of several `headers`, the first with the
/// name counts.
std::vector<std::int64_t> find_columns(const Source& source, std::int64_t width,
                                       std::span<const ColumnNames> headers);

/// Fails if one of the columns at `places` is mostly text in these rows, the first of which is on `line`, and
/// says how to read the others.
void refuse_text_columns(const Source& source, std::span<const Row> rows, std::int64_t line,
                         std::span<const std::int64_t> places);

/// The places as --columns takes them, such as "1-3,5".
std::string column_list(std::span<const std::int64_t> places);

}  // namespace ambidex::io
