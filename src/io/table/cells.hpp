// A table's lines, cut into cells.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/characters.hpp"
#include "io/text/numbers.hpp"

namespace ambidex::io {

struct Dialect {
  char delimiter = ',';  ///< ' ' stands for any run of blanks.
  Notation notation;
  std::optional<std::string> comments = std::nullopt;  ///< As in LoadOptions.
};

enum class LineKind {
  blank,
  comment,
  empty_row,  ///< Delimiters and nothing else.
  content,
};

LineKind kind_of_unusual_line(std::string_view line, const Dialect& dialect);

inline LineKind kind_of_line(std::string_view line, const Dialect& dialect) {
  const bool is_plain = !line.empty() && (is_digit(line[0]) || line[0] == '-');
  return is_plain ? LineKind::content : kind_of_unusual_line(line, dialect);
}

std::string_view without_comment_mark(std::string_view comment);

bool is_plain_integer(std::string_view cell);
/// Whether a point or a comma stands between two digits.
bool holds_fraction(std::string_view text);

struct Cell {
  std::string_view text;  ///< Without quotes and padding.
  bool quoted = false;
};

class Cells {
 public:
  Cells(std::string_view line, const Dialect& dialect)
      : rest_(line),
        delimiter_(dialect.delimiter),
        has_comments_(!dialect.comments || dialect.comments->find('#') != std::string::npos) {}

  bool next(Cell& cell);

  /// The fast path, for a cell that is a plain number and no more. It takes nothing when it returns false.
  template <class T>
  bool next_plain(T& value) {
    std::string_view rest = rest_;
    while (!rest.empty() && rest[0] == ' ') rest.remove_prefix(1);
    const std::size_t length = parse_plain(rest, value);
    if (length == 0) return false;
    if (length < rest.size() && rest[length] != delimiter_) return false;
    ended_ = length == rest.size();
    rest.remove_prefix(ended_ ? length : length + 1);
    rest_ = rest;
    return true;
  }

  bool ended() const { return ended_; }

 private:
  std::string_view rest_;
  char delimiter_;
  bool has_comments_;  ///< Whether " # " ends the line.
  bool ended_ = false;
};

enum class CellKind {
  empty,
  number,
  special,      ///< NaN, NA or Inf, which a header could hold too.
  near_number,  ///< Most likely a number that was damaged, such as 1..5 or #DIV/0!.
  date,         ///< Or a time of day.
  word,
};

inline bool is_name(CellKind kind) { return kind == CellKind::word || kind == CellKind::date; }

/// A line near the top of the file, with each cell judged.
struct Row {
  /// Looks at the first `most_cells` only.
  Row(std::string_view line, const Dialect& dialect, std::size_t most_cells = std::string_view::npos);

  std::size_t count(CellKind kind) const;
  std::size_t numbers() const { return count(CellKind::number) + count(CellKind::special); }
  std::size_t names() const { return count(CellKind::word) + count(CellKind::date); }
  bool is_numeric(std::size_t i) const {
    return kinds[i] == CellKind::number || kinds[i] == CellKind::special;
  }

  std::vector<Cell> cells;
  std::vector<CellKind> kinds;
  std::size_t margin = 0;  ///< The empty cells at the start.
  std::size_t width = 0;   ///< All cells but the empty ones at the end.
};

}  // namespace ambidex::io
