#include "io/table/sample.hpp"

#include "io/table/octave.hpp"

namespace ambidex::io {

Sample take_sample(const Source& source) {
  constexpr std::size_t fewest_lines = 8;
  constexpr std::size_t enough_bytes = 1 << 17;
  constexpr std::size_t longest_preamble = 8;
  const Dialect dialect = {source.options().delimiter.value_or('|'), {}, source.options().comments};
  LineReader reader(source);
  OctaveGuard octave(source);
  Sample sample = {.lines = {}, .start = reader.position(), .preamble = {}};
  std::size_t bytes = 0;
  for (std::string_view line; reader.next(line);) {
    const LineKind kind = kind_of_line(line, dialect);
    const bool is_skipped = reader.number() <= source.options().skip_rows.value_or(0);
    if (is_skipped) sample.start = reader.position();
    if (kind == LineKind::comment && !is_skipped) {
      octave.check(line);
      sample.has_comments = true;
    }
    if (bytes == 0 && (kind == LineKind::comment || (is_skipped && kind == LineKind::content))) {
      if (sample.preamble.size() == longest_preamble) sample.preamble.erase(sample.preamble.begin());
      sample.preamble.emplace_back(kind == LineKind::comment ? without_comment_mark(line) : line);
    }
    if (kind != LineKind::content) continue;
    if (is_skipped) sample.lines.clear();
    sample.lines.push_back({std::string(line), reader.number(), reader.position()});
    if (is_skipped) sample.skipped = 1;
    bytes += is_skipped ? 0 : line.size();
    if (sample.lines.size() >= (bytes > enough_bytes ? fewest_lines : most_sample_lines)) break;
  }
  return sample;
}

}  // namespace ambidex::io
