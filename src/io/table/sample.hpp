// The first lines of a table, from which its layout is worked out.
#pragma once

#include <string>
#include <vector>

#include "io/table/cells.hpp"
#include "io/text/lines.hpp"

namespace ambidex::io {

inline constexpr std::size_t most_sample_lines = 300;

struct SampleLine {
  std::string text;
  std::int64_t number = 0;
  Position next;
};

struct Sample {
  /// With `skip_rows`, the last of those lines comes first, as it may be a header.
  std::vector<SampleLine> lines;
  std::size_t skipped = 0;
  Position start;
  /// The last few comments and lines of `skip_rows` above the first other line. They may name the columns.
  std::vector<std::string> preamble;
  bool has_comments = false;
};

Sample take_sample(const Source& source);

}  // namespace ambidex::io
