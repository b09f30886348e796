// Text as numbered lines, read in pieces so that threads can share it and memory stays small.
// A line ends with LF, CR LF or CR.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/access/source.hpp"

namespace ambidex::io {

/// Where a line starts.
struct Position {
  std::int64_t offset = 0;
  std::int64_t line = 1;
};

/// Walks the lines of text in memory.
class Lines {
 public:
  Lines(std::string_view bytes, Position start)
      : cursor_(bytes.data()), end_(bytes.data() + bytes.size()), position_(start) {
    feed_ = find('\n');
    return_ = find('\r');
  }

  /// Takes the next line, without its end.
  bool next(std::string_view& line) {
    if (cursor_ == end_) return false;
    if (feed_ < cursor_) feed_ = find('\n');
    if (return_ < cursor_) return_ = find('\r');
    const char* stop = feed_ < return_ ? feed_ : return_;
    line = {cursor_, static_cast<std::size_t>(stop - cursor_)};
    if (stop + 1 == feed_ && feed_ != end_) ++stop;
    if (stop != end_) ++stop;
    position_ = {position_.offset + (stop - cursor_), position_.line + 1};
    cursor_ = stop;
    return true;
  }

  /// The number of the line that was taken last.
  std::int64_t number() const { return position_.line - 1; }
  /// Where the next line starts.
  Position position() const { return position_; }

 private:
  const char* find(char c) const {
    if (cursor_ == end_) return end_;
    const void* found = std::memchr(cursor_, c, static_cast<std::size_t>(end_ - cursor_));
    return found != nullptr ? static_cast<const char*>(found) : end_;
  }

  const char* cursor_;
  const char* end_;
  const char* feed_;
  const char* return_;
  Position position_;
};

/// Reads a file's lines one by one from the top, past any byte-order mark.
class LineReader {
 public:
  explicit LineReader(const Source& source);

  /// The line stays valid until the next call.
  bool next(std::string_view& line);
  std::int64_t number() const { return lines_.number(); }
  Position position() const { return lines_.position(); }

 private:
  const Source& source_;
  std::string buffer_;
  Lines lines_;
};

/// Whole lines, of which some are records: the rows of a table, or the entries of a matrix.
struct Piece {
  Position start;
  std::int64_t bytes = 0;
  std::int64_t first_record = 0;
  std::int64_t records = 0;
};

struct Survey {
  std::vector<Piece> pieces;
  std::int64_t bytes = 0;
  std::int64_t lines = 0;
  std::int64_t records = 0;
};

/// The first pass. It cuts the text from `start` on into pieces, and learns where the records of each belong
/// from `count_records`, which must take every line, and cannot yet rely on their numbers.
Survey survey(Source& source, Position start, FunctionRef<std::int64_t(Lines&)> count_records);

/// The second pass: calls `parse(i, lines)` for each piece, in parallel. Of several failures, it throws the
/// one that comes first in the file.
void parse_pieces(Source& source, std::span<const Piece> pieces,
                  FunctionRef<void(std::size_t, Lines&)> parse);

/// For a second pass that meets other records than the first did.
[[noreturn]] void fail_as_changed(const Source& source);

}  // namespace ambidex::io
