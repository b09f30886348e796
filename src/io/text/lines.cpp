#include "io/text/lines.hpp"

#include <algorithm>
#include <exception>
#include <memory>

#include "cpu/runtime/threads.hpp"
#include "io/text/characters.hpp"

namespace ambidex::io {
namespace {

// The first pass only looks for line ends.
constexpr double survey_share = 0.15;

/// The offset just past the first line end at or after `offset`, or the size of the file.
std::int64_t next_line_start(const Source& source, std::int64_t offset) {
  for (std::int64_t window = 256; offset < source.size(); window = std::min(4 * window, piece_bytes)) {
    const std::string bytes = source.peek(offset, window + 1);
    Lines lines(bytes, {offset});
    std::string_view line;
    lines.next(line);
    // The extra byte shows whether an LF follows a CR.
    if (std::ssize(line) < window) return lines.position().offset;
    offset += window;
  }
  return source.size();
}

}  // namespace

LineReader::LineReader(const Source& source)
    : source_(source), lines_("", {source.peek(0, 3) == byte_order_mark ? 3 : 0}) {}

bool LineReader::next(std::string_view& line) {
  if (lines_.next(line)) return true;
  constexpr std::int64_t step = 1 << 16;
  const Position start = position();
  buffer_ = source_.peek(start.offset, next_line_start(source_, start.offset + step) - start.offset);
  lines_ = Lines(buffer_, start);
  return lines_.next(line);
}

Survey survey(Source& source, Position start, FunctionRef<std::int64_t(Lines&)> count_records) {
  Survey result;
  result.bytes = source.size() - start.offset;
  for (std::int64_t offset = start.offset; offset < source.size(); offset += result.pieces.back().bytes)
    result.pieces.push_back({{offset}, next_line_start(source, offset + piece_bytes) - offset});

  std::vector<std::int64_t> line_counts(result.pieces.size());
  source.progress().begin(result.bytes, survey_share);
  parse_pieces(source, result.pieces, [&](std::size_t i, Lines& lines) {
    result.pieces[i].records = count_records(lines);
    line_counts[i] = lines.number();
  });
  for (std::size_t i = 0; i < result.pieces.size(); ++i) {
    result.pieces[i].start.line = start.line + std::exchange(result.lines, result.lines + line_counts[i]);
    result.pieces[i].first_record = std::exchange(result.records, result.records + result.pieces[i].records);
  }
  return result;
}

void parse_pieces(Source& source, std::span<const Piece> pieces,
                  FunctionRef<void(std::size_t, Lines&)> parse) {
  // Pieces begin in order and each that has begun is finished, so none before a failed one is left out.
  std::vector<std::exception_ptr> failures(pieces.size());
  std::atomic<std::size_t> next{0};
  cpu::parallel_for(std::min<std::int64_t>(cpu::thread_count(), std::ssize(pieces)), [&](std::int64_t) {
    std::unique_ptr<char[]> buffer;
    std::size_t capacity = 0;
    for (std::size_t i = next++; i < pieces.size(); i = next++) {
      try {
        const auto size = static_cast<std::size_t>(pieces[i].bytes);
        if (size > capacity) {
          capacity = size + size / 8;
          buffer = std::make_unique_for_overwrite<char[]>(capacity);
        }
        source.read(pieces[i].start.offset, {buffer.get(), size});
        Lines lines({buffer.get(), size}, pieces[i].start);
        parse(i, lines);
        source.progress().advance(pieces[i].bytes);
      } catch (...) {
        failures[i] = std::current_exception();
        next = pieces.size();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void fail_as_changed(const Source& source) { source.fail("it changed while it was being read"); }

}  // namespace ambidex::io
