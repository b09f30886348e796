// Watching the comments and empty rows among a table's rows for any that could be data, and for a last row
// that may not be.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/table/layout.hpp"

namespace ambidex::io {

/// What one piece of the file skipped.
class SkippedLines {
 public:
  SkippedLines(const Source& source, const Layout& layout) : source_(&source), layout_(&layout) {}

  void note_last_row(std::string_view line, std::int64_t number);
  /// Fails for a comment that may as well be a row whose name starts with the mark.
  void note_skipped(std::string_view line, LineKind kind, std::int64_t number);

  /// A sentence on the first line of each kind that could have been data.
  static std::vector<std::string> doubts(std::span<const SkippedLines> pieces);

 private:
  bool reads_as_row(std::string_view line) const;

  const Source* source_;
  const Layout* layout_;
  std::int64_t last_row_ = 0;
  std::string total_doubt_;
  std::optional<std::int64_t> empty_row_;
  std::string comment_doubt_;
};

}  // namespace ambidex::io
