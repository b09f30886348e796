#include "io/table/skipped_lines.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/access/messages.hpp"

namespace ambidex::io {

bool SkippedLines::reads_as_row(std::string_view line) const {
  const auto width = static_cast<std::size_t>(layout_->width());
  const Row row(line, layout_->dialect, width + 1);
  if (row.width > width || row.cells.size() < width) return false;
  bool has_number = false;
  for (const std::int64_t place : layout_->places) {
    const auto j = static_cast<std::size_t>(place);
    if (!row.is_numeric(j) && row.kinds[j] != CellKind::empty) return false;
    has_number = has_number || row.is_numeric(j);
  }
  return has_number;
}

void SkippedLines::note_last_row(std::string_view line, std::int64_t number) {
  last_row_ = number;
  if (!layout_->starts_with_names || source_->options().skip_columns) return;
  const Row row(line, layout_->dialect, 1);
  const std::string name = row.width > 0 ? lower_case(row.cells[0].text) : "";
  if (name != "total" && name != "totals" && name != "grand total" && name != "sum") return;
  total_doubt_ = text(
      "read line {} as data, although it is named {}. Remove it if it adds up the others, or else "
      "set skip_columns (--skip-columns) to 1",
      number, quote(row.cells[0].text));
}

void SkippedLines::note_skipped(std::string_view line, LineKind kind, std::int64_t number) {
  if (kind == LineKind::empty_row && !empty_row_) empty_row_ = number;
  if (kind != LineKind::comment || layout_->dialect.comments) return;
  if (layout_->starts_with_names && reads_as_row(line)) {
    source_->fail_at(
        number, 1,
        text("{} may be a comment, or a row whose name starts with '{}'. Set comments (--comments) "
             "to '{}' for a comment, and to '' for a row",
             quote(line), trim(line)[0], trim(line)[0]));
  }
  if (comment_doubt_.empty() && reads_as_row(without_comment_mark(line))) {
    comment_doubt_ = text(
        "skipped line {} as a comment, although it reads like a row: {}. To confirm that, set "
        "comments (--comments) to '{}'",
        number, quote(line), trim(line)[0]);
  }
}

std::vector<std::string> SkippedLines::doubts(std::span<const SkippedLines> pieces) {
  std::vector<std::string> found;
  const auto commented =
      std::ranges::find_if(pieces, [](const auto& piece) { return !piece.comment_doubt_.empty(); });
  if (commented != pieces.end()) found.push_back(commented->comment_doubt_);
  // Spreadsheets pad the end of a table with empty rows, which are no data.
  std::optional<std::int64_t> empty_row;
  std::int64_t last_row = 0;
  for (const SkippedLines& piece : pieces) {
    if (!empty_row) empty_row = piece.empty_row_;
    last_row = std::max(last_row, piece.last_row_);
  }
  if (empty_row && *empty_row < last_row) {
    found.push_back(
        text("skipped line {}, a row of empty cells within the table. To keep such rows, set missing "
             "(--missing)",
             *empty_row));
  }
  for (const SkippedLines& piece : pieces) {
    if (piece.last_row_ == last_row && !piece.total_doubt_.empty()) found.push_back(piece.total_doubt_);
  }
  return found;
}

}  // namespace ambidex::io
