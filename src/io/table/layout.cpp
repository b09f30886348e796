#include "io/table/layout.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/table/dialect.hpp"
#include "io/table/octave.hpp"

namespace ambidex::io {
namespace {

constexpr std::size_t most_sample_lines = 300;
constexpr std::size_t fewest_sample_lines = 8;
constexpr std::size_t enough_sample_bytes = 1 << 17;

struct Sample {
  /// With `skip_rows`, the last of those lines comes first, as it may be a header.
  std::vector<SampleLine> lines;
  std::size_t skipped = 0;
  Position start;
};

Sample take_sample(const Source& source) {
  LineReader reader(source);
  OctaveGuard octave(source);
  Sample sample = {.lines = {}, .start = reader.position()};
  std::size_t bytes = 0;
  for (std::string_view line; reader.next(line);) {
    const LineKind kind = kind_of_line(line, source.options().delimiter.value_or('|'));
    const bool is_skipped = reader.number() <= source.options().skip_rows.value_or(0);
    if (is_skipped) sample.start = reader.position();
    if (kind == LineKind::comment && !is_skipped) octave.check(line);
    if (kind != LineKind::content) continue;
    if (is_skipped) sample.lines.clear();
    sample.lines.push_back({std::string(line), reader.number(), reader.position()});
    if (is_skipped) sample.skipped = 1;
    bytes += is_skipped ? 0 : line.size();
    if (sample.lines.size() >= (bytes > enough_sample_bytes ? fewest_sample_lines : most_sample_lines)) break;
  }
  return sample;
}

bool is_name(CellKind kind) { return kind == CellKind::word || kind == CellKind::date; }

bool is_plain_integer(std::string_view cell) {
  return !cell.empty() && std::all_of(cell.begin(), cell.end(), is_digit);
}

bool holds_fraction(std::string_view line) {
  for (std::size_t i = 1; i + 1 < line.size(); ++i) {
    if ((line[i] == '.' || line[i] == ',') && is_digit(line[i - 1]) && is_digit(line[i + 1])) return true;
  }
  return false;
}

/// Whether the cells from `first` on are `start`, `start + 1`, and so on.
bool counts_up(const Row& row, std::size_t first, std::size_t start) {
  for (std::size_t i = first; i < row.width; ++i) {
    if (row.cells[i].text != std::to_string(start + i - first)) return false;
  }
  return row.width > first;
}

class Finder {
 public:
  explicit Finder(const Source& source)
      : source_(source), options_(source.options()), sample_(take_sample(source)) {}

  Layout find() {
    layout_.dialect = choose_dialect(std::span(sample_.lines).subspan(sample_.skipped), options_);
    for (const SampleLine& line : sample_.lines) rows_.emplace_back(line.text, layout_.dialect);
    skip_headings();
    if (options_.skip_columns) {
      layout_.labels = *options_.skip_columns;
      if (layout_.labels > 0)
        layout_.notes.push_back(text("skipped the first {}", counted(layout_.labels, "column")));
    } else {
      find_margin();
      find_labels();
    }
    find_width();
    if (!options_.skip_rows && first_ == 0) question_numbered_header();
    if (!options_.decimal) question_decimal_mark();
    if (!options_.decimal && !options_.delimiter) question_comma();
    finish();
    return layout_;
  }

 private:
  std::span<const Row> body() const { return std::span(rows_).subspan(first_); }
  std::size_t skipped_columns() const { return static_cast<std::size_t>(layout_.margin + layout_.labels); }

  template <class Test>
  bool every_row(const Test& test) const {
    return std::all_of(body().begin(), body().end(), test);
  }

  [[noreturn]] void fail(std::size_t row, std::size_t column, std::string_view problem) const {
    source_.fail_at(sample_.lines[row].number, static_cast<std::int64_t>(column) + 1, problem);
  }

  /// The last row that is numbers, but for a name at its start; failing that, the last with any number.
  const Row& typical_row() const {
    const Row* with_number = nullptr;
    for (std::size_t i = rows_.size(); i-- > sample_.skipped;) {
      const Row& row = rows_[i];
      if (row.numbers() == 0) continue;
      const std::size_t names = row.is_numeric(row.margin) ? 0 : 1;
      if (row.numbers() + row.count(CellKind::empty) + names == row.cells.size()) return row;
      if (with_number == nullptr) with_number = &row;
    }
    if (with_number != nullptr) return *with_number;
    for (std::size_t i = sample_.skipped; i < rows_.size(); ++i) {
      const auto& kinds = rows_[i].kinds;
      if (std::find(kinds.begin(), kinds.end(), CellKind::near_number) != kinds.end()) return rows_[i];
    }
    if (rows_.size() < most_sample_lines) source_.fail("it holds no numbers");
    source_.fail(text("its first {} lines hold no numbers. If a table follows, set skip_rows (--skip-rows)",
                      sample_.lines.back().number));
  }

  /// Whether line `i` follows the one before it without a blank line, an empty row or a comment.
  bool adjoins(std::size_t i) const { return sample_.lines[i].number == sample_.lines[i - 1].number + 1; }

  bool is_heading(std::size_t i, const Row& typical) const {
    const Row& row = rows_[i];
    const std::size_t words = row.count(CellKind::word) + row.count(CellKind::date);
    const std::size_t values = row.numbers() + row.count(CellKind::near_number);
    // The typical row is further down, so there is a next one.
    const bool is_above_text = rows_[i + 1].count(CellKind::word) > 0 && rows_[i + 1].numbers() == 0;
    const bool is_set_apart = is_above_text || !adjoins(i + 1);
    if (words == 0) return row.width == 0 && is_above_text;
    // A single column has no other cell to tell "about 1.5" from a header by.
    if (typical.width == 1 && !is_set_apart && holds_fraction(sample_.lines[i].text)) return false;
    if (values == 0) return true;

    const std::size_t names = is_name(typical.kinds[typical.margin]) ? 1 : 0;
    const bool is_mostly_words = words > values + names;
    if (row.numbers() == 0 && words >= values + names) return true;        // x,2nd
    if (row.count(CellKind::number) == 0 && is_mostly_words) return true;  // Na,Cl,K
    // Text with numbers in it is a title if it stands apart from the rows, or is unlike them.
    if (is_above_text || (is_set_apart && is_mostly_words)) return true;
    const bool is_key_and_value = names == 0 && words == values && is_name(row.kinds[row.margin]);
    return row.width != typical.width && (is_mostly_words || is_key_and_value);
  }

  /// A header of numbers over an index, as pandas writes by default: ",0,1" over "0,…" and "1,…".
  bool is_numbered_header(std::size_t i, const Row& typical) const {
    const Row& row = rows_[i];
    if (row.margin != 1 || row.width != typical.width) return false;
    if (row.count(CellKind::empty) != 1 + row.cells.size() - row.width) return false;
    if (typical.margin == 0 && is_name(typical.kinds[0])) return true;
    return (counts_up(row, 1, 0) && index_counts_up(i + 1, 0)) ||
           (counts_up(row, 1, 1) && index_counts_up(i + 1, 1));
  }

  bool index_counts_up(std::size_t first, std::size_t start) const {
    for (std::size_t i = first; i < rows_.size(); ++i) {
      if (rows_[i].cells.empty() || rows_[i].cells[0].text != std::to_string(start + i - first)) return false;
    }
    return true;
  }

  void skip_headings() {
    const Row& typical = typical_row();
    first_ = sample_.skipped;
    layout_.start = sample_.start;
    if (options_.skip_rows) {
      if (*options_.skip_rows > 0)
        layout_.notes.push_back(text("skipped the first {}", counted(*options_.skip_rows, "line")));
      return;
    }
    while (&rows_[first_] != &typical &&
           (is_heading(first_, typical) || is_numbered_header(first_, typical))) {
      const SampleLine& line = sample_.lines[first_++];
      layout_.notes.push_back(text("skipped line {}, a title or header: {}", line.number, quote(line.text)));
      layout_.start = line.next;
    }
    layout_.ignored_above = layout_.start.line - 1 - static_cast<std::int64_t>(first_);
  }

  /// The heading that names every column of numbers. Titles may lie above it, and a row of units below.
  const Row* header() const {
    std::size_t width = 0;
    for (const Row& row : body()) width = std::max(width, row.width);
    const Row* found = nullptr;
    for (std::size_t i = first_; i-- > 0 && (found == nullptr || adjoins(i + 1));) {
      const Row& row = rows_[i];
      const std::size_t gaps = row.count(CellKind::empty) - row.margin - (row.cells.size() - row.width);
      const bool spans = found == nullptr ? row.width >= width : row.width == found->width;
      if (spans && gaps == 0 && row.margin <= static_cast<std::size_t>(layout_.margin) + 1) found = &row;
    }
    return found;
  }

  void find_margin() {
    std::size_t margin = body()[0].margin;
    for (const Row& row : body()) margin = std::min(margin, row.margin);
    layout_.margin = static_cast<std::int64_t>(margin);
    if (const Row* names = header(); names != nullptr && layout_.dialect.delimiter != ' ')
      layout_.margin = static_cast<std::int64_t>(std::min(margin, names->margin));
    if (layout_.margin > 0)
      layout_.notes.push_back(text("skipped {} at the left", counted(layout_.margin, "empty column")));
  }

  /// R and pandas can write an index under a header that has no cell for it. A title can look the same.
  bool may_have_bare_index() const {
    if (first_ == 0 || body().size() < 2) return false;
    const std::size_t names = rows_[first_ - 1].width;
    return names + 1 == body()[0].width && (names > 1 || layout_.dialect.delimiter != ',') &&
           (index_counts_up(first_, 0) || index_counts_up(first_, 1));
  }

  void find_labels() {
    const auto at = static_cast<std::size_t>(layout_.margin);
    const Row& top = body()[0];
    if (!every_row([&](const Row& row) { return row.cells.size() > at + 1; })) return;
    const Row* names = header();
    const bool has_blank_corner = names != nullptr && names->width > at + 1 &&
                                  (names->margin == at + 1 || names->cells[at].text == "Unnamed: 0");
    const bool has_names =
        is_name(top.kinds[at]) && (body().size() > 1 || first_ > 0) && every_row([&](const Row& row) {
          return is_name(row.kinds[at]) || row.kinds[at] == CellKind::special;
        });
    // R quotes its row names, which are numbers by default, and no other number.
    const bool has_quoted_index = every_row([&](const Row& row) {
      const auto is_quoted = [](const Cell& cell) { return cell.quoted; };
      return row.cells[at].quoted && is_plain_integer(row.cells[at].text) &&
             std::count_if(row.cells.begin(), row.cells.end(), is_quoted) == 1;
    });
    if (has_blank_corner || has_names || has_quoted_index) {
      layout_.labels = 1;
      layout_.notes.push_back(text("skipped column {}, the rows' names or index: {}{}", at + 1,
                                   quote(top.cells[at].text), body().size() > 1 ? ", ..." : ""));
    } else if (may_have_bare_index()) {
      fail(first_, 0,
           "this column counts the rows and the line above is one cell short, so it may be an index. Set "
           "skip_columns (--skip-columns) to 1 if it is, and to 0 if it is data");
    }
  }

  /// Empty cells at the end of the first row count if another row, or the header, has something there.
  void find_width() {
    const Row& top = body()[0];
    const Row* names = header();
    std::size_t width = names != nullptr ? names->width : 0;
    for (const Row& row : body()) width = std::max(width, row.width);
    width = std::max<std::size_t>(std::min(width, top.cells.size()), 1);
    if (width <= skipped_columns()) {
      fail(first_, width - 1,
           text("the row ends here, which leaves nothing after skipping {}",
                counted(layout_.margin + layout_.labels, "column")));
    }
    layout_.columns = static_cast<std::int64_t>(width - skipped_columns());
    if (const auto unused = static_cast<std::int64_t>(top.cells.size() - width); unused > 0)
      layout_.notes.push_back(text("skipped {} at the right", counted(unused, "empty column")));
  }

  /// pandas numbers unnamed columns 0, 1, 2, and writes floating values with a point.
  void question_numbered_header() {
    if (body().size() < 2 || layout_.columns < 2 || !counts_up(rows_[0], 0, 0)) return;
    const bool rest_is_floating = std::all_of(rows_.begin() + 1, rows_.end(), [](const Row& row) {
      return std::none_of(row.cells.begin(), row.cells.end(), [](const Cell& cell) {
        return is_plain_integer(cell.text.substr(cell.text.starts_with('-') ? 1 : 0));
      });
    });
    if (rest_is_floating && layout_.columns > 2) {
      fail(
          0, 0,
          text(
              "the row 0, 1, 2, ... may be a header that numbers the columns. Set skip_rows (--skip-rows) to "
              "{} if it is, and to 0 if it is data",
              sample_.lines[0].number));
    }
    layout_.notes.push_back(
        text("read line {} as data, although it counts the columns", sample_.lines[0].number));
  }

  /// Semicolons go with decimal commas, and other delimiters with points. The unexpected mark is believed
  /// only if some number shows that it does not group thousands.
  void question_decimal_mark() {
    const char mark = layout_.dialect.notation.decimal;
    std::optional<std::pair<std::size_t, std::size_t>> doubtful;
    for (std::size_t i = first_; i < rows_.size(); ++i) {
      for (std::size_t j = skipped_columns(); j < rows_[i].width; ++j) {
        const std::string_view cell = rows_[i].cells[j].text;
        if (cell.find(mark) == std::string_view::npos) continue;
        if (!may_be_grouped(cell, mark)) return;
        if (!doubtful) doubtful = {i, j};
      }
    }
    layout_.decimal_is_open = !doubtful && mark == '.' && layout_.dialect.delimiter != ',';
    if (!doubtful || (layout_.dialect.delimiter == ';') == (mark == ',')) return;
    const auto [i, j] = *doubtful;
    fail(i, j,
         text("{} may be a fraction, or a whole number with its thousands marked. Set decimal (--decimal) to "
              "'{}' for a fraction, and to '{}' for thousands",
              quote(rows_[i].cells[j].text), mark, mark == '.' ? ',' : '.'));
  }

  /// "1,5" on every line is two columns, unless a lone heading or a leading zero hints at one.
  void question_comma() const {
    if (layout_.dialect.delimiter != ',' || layout_.columns != 2) return;
    bool has_leading_zero = false;
    for (std::size_t i = first_; i < rows_.size(); ++i) {
      const std::string_view line = trim(sample_.lines[i].text);
      if (double value = 0; parse_number(line, {','}, value) != Parsed::number || rows_[i].width != 2) return;
      const std::string_view second = rows_[i].cells[1].text;
      has_leading_zero =
          has_leading_zero || (second.size() > 1 && second[0] == '0') || line.starts_with("-0,");
    }
    const bool has_lone_heading = first_ > 0 && rows_[first_ - 1].cells.size() == 1 && adjoins(first_);
    if (!has_leading_zero && !has_lone_heading) return;
    fail(
        first_, 0,
        text(
            "{} may be two numbers, or one with a decimal comma. Set delimiter (--delimiter) to ',' for two, "
            "or decimal (--decimal) to ',' for one",
            quote(sample_.lines[first_].text)));
  }

  void finish() {
    layout_.first_line = sample_.lines[first_].number;
    layout_.is_complex = !every_row([&](const Row& row) {
      for (std::size_t j = skipped_columns(); j < row.width; ++j) {
        if (row.is_numeric(j) &&
            std::string_view("ij)").find(row.cells[j].text.back()) != std::string_view::npos)
          return false;
      }
      return true;
    });
  }

  const Source& source_;
  const LoadOptions& options_;
  Sample sample_;
  std::vector<Row> rows_;  ///< One for each line of the sample.
  std::size_t first_ = 0;  ///< The first of them that is not a heading.
  Layout layout_;
};

}  // namespace

Layout find_layout(const Source& source) { return Finder(source).find(); }

}  // namespace ambidex::io
