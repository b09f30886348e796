#include "io/matrix_market_header.hpp"

#include <algorithm>

#include "base/dtypes.hpp"
#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/formats.hpp"
#include "io/text/numbers.hpp"

namespace ambidex::io {
namespace {

/// Finds the banner among the comments at the top, and returns what follows its first word.
std::optional<std::string> find_banner(LineReader& lines) {
  for (std::string_view line; lines.next(line) && !is_market_record(line);) {
    line.remove_prefix(std::min(line.find_first_not_of("% \t"), line.size()));
    if (lower_case(take_word(line)) == "matrixmarket") return lower_case(line);
  }
  return std::nullopt;
}

[[noreturn]] void refuse_banner(const Source& source) {
  std::string_view first;
  LineReader lines(source);
  lines.next(first);
  if (lower_case(first).find("matrixmarket") != std::string::npos) {
    source.fail_at(1, 0,
                   text("the banner {} has stray characters beside its first word, such as a no-break space. "
                        "Type it again",
                        quote(first)));
  }
  source.fail_at(1, 0, "a banner such as '%%MatrixMarket matrix array real general' is missing");
}

void read_banner(const Source& source, std::string_view banner, std::int64_t line, MarketHeader& header) {
  std::int64_t column = 1;
  const auto choose = [&](const std::vector<std::string>& choices) {
    const std::string_view word = take_word(banner);
    ++column;
    const auto found = std::find(choices.begin(), choices.end(), word);
    if (found == choices.end())
      source.fail_at(line, column,
                     text("the banner has {} in place of one of {}", quote(word), quote_all(choices)));
    return static_cast<std::size_t>(found - choices.begin());
  };
  header.is_vector = choose({"matrix", "vector"}) == 1;
  header.is_coordinate = choose({"array", "coordinate"}) == 1;
  const std::size_t field = choose({"pattern", "real", "double", "complex", "integer", "unsigned-integer"});
  constexpr DType dtypes[] = {DType::float64,    DType::float64, DType::float64,
                              DType::complex128, DType::int64,   DType::uint64};
  header.dtype = dtypes[field];
  header.is_pattern = field == 0;
  if (header.is_pattern && !header.is_coordinate)
    source.fail_at(line, column, "a pattern needs the coordinate form");
  header.symmetry = static_cast<Symmetry>(choose({"general", "symmetric", "skew-symmetric", "hermitian"}));
}

void read_sizes(const Source& source, std::string_view sizes, std::int64_t line, MarketHeader& header) {
  std::int64_t column = 0;
  const auto take = [&](std::string_view meaning) {
    const std::string_view word = take_word(sizes);
    ++column;
    std::int64_t count = 0;
    if (parse_number(word, {}, count) != Parsed::number || count < 0)
      source.fail_at(line, column, text("the number of {} should be here, not {}", meaning, quote(word)));
    return count;
  };
  header.rows = take("rows");
  if (!header.is_vector) header.columns = take("columns");
  if (header.is_coordinate) header.coordinates = take("entries");
  if (is_market_record(sizes))
    source.fail_at(line, column + 1,
                   text("{} is more than the banner's form has in its size line", quote(trim(sizes))));
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    source.fail_at(line, 0,
                   text("the banner's symmetry needs a square matrix, but the shape is {}",
                        to_string(Shape{header.rows, header.columns})));
  }
}

}  // namespace

bool is_matrix_market(const Source& source) {
  LineReader lines(source);
  return find_banner(lines).has_value();
}

MarketHeader read_market_header(const Source& source) {
  LineReader lines(source);
  const std::optional<std::string> banner = find_banner(lines);
  if (!banner) refuse_banner(source);
  MarketHeader header;
  read_banner(source, *banner, lines.number(), header);
  std::string_view line;
  while (!is_market_record(line)) {
    if (!lines.next(line))
      source.fail_at(lines.number(), 0, "the file ends before it gives the matrix's size");
  }
  read_sizes(source, line, lines.number(), header);
  header.entries_start = lines.position();
  return header;
}

std::string market_header_for(const Array& matrix) {
  std::string_view field = matrix.dtype() == DType::uint64 ? "unsigned-integer" : "integer";
  if (is_floating(matrix.dtype())) field = is_complex(matrix.dtype()) ? "complex" : "real";
  return text("%%MatrixMarket matrix array {} general\n{} {}\n", field, matrix.shape()[0], matrix.shape()[1]);
}

}  // namespace ambidex::io
