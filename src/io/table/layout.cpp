#include "io/table/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/table/columns.hpp"
#include "io/table/dialect.hpp"
#include "io/table/headings.hpp"

namespace ambidex::io {
namespace {

class Finder {
 public:
  Finder(const Source& source) : source_(source), options_(source.options()), sample_(take_sample(source)) {}

  Layout find() {
    layout_.dialect = choose_dialect(std::span(sample_.lines).subspan(sample_.skipped), options_);
    for (const SampleLine& line : sample_.lines) rows_.emplace_back(line.text, layout_.dialect);
    skip_headings();
    const std::size_t notes_on_rows = layout_.notes.size();
    if (options_.skip_columns) {
      layout_.labels = *options_.skip_columns;
      if (layout_.labels > 0)
        layout_.notes.push_back(text("skipped the first {}", counted(layout_.labels, "column")));
    } else {
      find_margin();
      find_labels();
    }
    find_width();
    if (!options_.delimiter) question_blanks();
    if (!options_.columns.empty()) layout_.notes.resize(notes_on_rows);
    find_places();
    if (!options_.skip_rows && first_ == 0) question_numbered_header();
    if (!options_.decimal) question_decimal_mark();
    if (!options_.decimal && !options_.delimiter) question_comma();
    finish();
    return layout_;
  }

 private:
  std::span<const Row> body() const { return std::span(rows_).subspan(first_); }
  std::size_t skipped_columns() const { return static_cast<std::size_t>(layout_.margin + layout_.labels); }

  /// The places of the row's cells that are read.
  std::vector<std::size_t> places_in(const Row& row) const {
    std::vector<std::size_t> places;
    for (const std::int64_t place : layout_.places) {
      if (std::cmp_less(place, row.width)) places.push_back(static_cast<std::size_t>(place));
    }
    return places;
  }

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
    if (rows_.size() < most_sample_lines) {
      source_.fail(
          options_.comments || !sample_.has_comments
              ? "it holds no numbers"
              : "it holds no numbers. If its rows start with #, % or !, set comments (--comments) to ''");
    }
    source_.fail(text("its first {} lines hold no numbers. If a table follows, set skip_rows (--skip-rows)",
                      sample_.lines.back().number));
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
           is_heading(body(), std::span(sample_.lines).subspan(first_), typical))
      skip_heading(could_be_row(rows_[first_], typical));
    if (header() == nullptr) question_numeric_header();
    layout_.ignored_above = layout_.start.line - 1 - static_cast<std::int64_t>(first_);
  }

  /// A heading could be a row if it is as wide and has a number, or is a name without values below a header.
  bool could_be_row(const Row& row, const Row& typical) const {
    if (row.cells.size() != typical.cells.size() || !adjoins(sample_.lines, first_ + 1)) return false;
    if (row.numbers() > 0)
      return row.width == typical.width && row.margin == typical.margin && rows_[first_ + 1].numbers() > 0;
    return row.width == 1 && typical.width > 1 && is_name(typical.kinds[0]) && header() != nullptr;
  }

  void skip_heading(bool is_doubtful) {
    const SampleLine& line = sample_.lines[first_++];
    layout_.start = line.next;
    const std::string note = text("skipped line {}, a title or header: {}", line.number, quote(line.text));
    if (!is_doubtful) return layout_.notes.push_back(note);
    layout_.doubts.push_back(
        text("{}. It could be data: set skip_rows (--skip-rows) to {} if it is, and to {} if not", note,
             line.number - 1, line.number));
  }

  void question_numeric_header() {
    const Likelihood likelihood = numbers_name_columns(body());
    if (likelihood == Likelihood::likely) skip_heading(true);
    if (likelihood == Likelihood::possible) fail_as_possible_header();
  }

  [[noreturn]] void fail_as_possible_header() const {
    const SampleLine& line = sample_.lines[first_];
    fail(
        first_, 0,
        text(
            "{} is unlike the rows below, so it may be a header. Set skip_rows (--skip-rows) to {} if it is, "
            "and to {} if it is data",
            quote(line.text), line.number, line.number - 1));
  }

  /// The heading that names every column of numbers. Titles may lie above it, and a row of units below.
  const Row* header() const {
    std::size_t width = 0;
    for (const Row& row : body()) width = std::max(width, row.width);
    const Row* found = nullptr;
    for (std::size_t i = first_; i-- > 0 && (found == nullptr || adjoins(sample_.lines, i + 1));) {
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
           (index_counts_up(body(), 0) || index_counts_up(body(), 1));
  }

  void find_labels() {
    const auto at = static_cast<std::size_t>(layout_.margin);
    const Row& top = body()[0];
    if (!every_row([&](const Row& row) { return row.cells.size() > at + 1; })) return;
    const Row* names = header();
    const bool has_blank_corner = names != nullptr && names->width > at + 1 &&
                                  (names->margin == at + 1 || names->cells[at].text == "Unnamed: 0");
    // A few names may look like damaged numbers, as "3a" does.
    const auto named_rows =
        std::ranges::count_if(body(), [&](const Row& row) { return is_name(row.kinds[at]); });
    const bool mostly_names = 2 * named_rows > std::ssize(body());
    const bool has_names = (is_name(top.kinds[at]) || mostly_names) && (body().size() > 1 || first_ > 0) &&
                           every_row([&](const Row& row) {
                             const CellKind kind = row.kinds[at];
                             return is_name(kind) || kind == CellKind::special ||
                                    (kind == CellKind::near_number && mostly_names);
                           });
    // R quotes its row names, which are numbers by default, and no other number.
    const bool has_quoted_index = every_row([&](const Row& row) {
      const auto is_quoted = [](const Cell& cell) { return cell.quoted; };
      return row.cells[at].quoted && is_plain_integer(row.cells[at].text) &&
             std::count_if(row.cells.begin(), row.cells.end(), is_quoted) == 1;
    });
    if (has_blank_corner || has_names || has_quoted_index ||
        (!options_.columns.empty() && may_have_bare_index())) {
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

  /// The lines above the numbers that have a cell for each column, with the header first.
  std::vector<ColumnNames> headers() const {
    std::vector<ColumnNames> found;
    const auto add = [&](const Row& row) {
      const auto width = static_cast<std::size_t>(layout_.width());
      const bool lacks_corner = layout_.labels > 0 && row.cells.size() + 1 == width;  // As R writes it.
      if (row.width != width && !lacks_corner) return;
      ColumnNames& names = found.emplace_back(lacks_corner ? 1 : 0);
      for (std::size_t j = 0; j < row.width; ++j) names.emplace_back(row.cells[j].text);
    };
    if (const Row* names = header()) add(*names);
    for (std::size_t i = first_; i-- > 0;) add(rows_[i]);
    for (std::size_t i = sample_.preamble.size(); i-- > 0;) add(Row(sample_.preamble[i], layout_.dialect));
    return found;
  }

  void find_places() {
    layout_.is_chosen = !options_.columns.empty();
    if (layout_.is_chosen) {
      layout_.places = find_columns(source_, layout_.width(), headers());
      layout_.notes.push_back(text("read only column{} {} of {}", layout_.places.size() == 1 ? "" : "s",
                                   column_list(layout_.places), layout_.width()));
      if (!options_.skip_rows && header() == nullptr) question_unread_words();
    } else {
      layout_.places.resize(static_cast<std::size_t>(layout_.columns));
      std::iota(layout_.places.begin(), layout_.places.end(), layout_.margin + layout_.labels);
    }
    refuse_text_columns(source_, body(), sample_.lines[first_].number, layout_.places);
    layout_.starts_with_names =
        layout_.margin == 0 && std::ranges::count(layout_.places, 0) == 0 &&
        std::ranges::any_of(body(), [](const Row& row) { return row.width > 0 && !row.is_numeric(0); });
  }

  /// A word above a column of numbers betrays a header, also where that column is not read.
  void question_unread_words() const {
    const Row& top = body()[0];
    for (std::size_t j = 0; j < top.width && body().size() > 1; ++j) {
      const auto has_number = [&](const Row& row) { return j < row.width && row.is_numeric(j); };
      if (is_name(top.kinds[j]) && std::ranges::all_of(body().subspan(1), has_number))
        fail_as_possible_header();
    }
  }

  /// Blanks may lie within cells, if a header and every row have the same number of tabs.
  void question_blanks() const {
    if (layout_.dialect.delimiter != ' ' || first_ == 0) return;
    const auto tabs = [](const SampleLine& line) { return std::ranges::count(trim(line.text), '\t'); };
    const auto count = tabs(sample_.lines[first_ - 1]);
    const auto agrees = [&](const SampleLine& line) { return tabs(line) == count; };
    if (count == 0 || count + 1 >= layout_.width() ||
        std::cmp_equal(rows_[first_ - 1].width, layout_.width()) ||
        !std::ranges::all_of(std::span(sample_.lines).subspan(first_), agrees))
      return;
    fail(first_, 0,
         text("{} has {} between tabs, as the line above has, but {} between blanks. Set delimiter "
              "(--delimiter) "
              "to tab or to space",
              quote(sample_.lines[first_].text), counted(count + 1, "cell"), layout_.width()));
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
      for (const std::size_t j : places_in(rows_[i])) {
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
    const bool has_lone_heading =
        first_ > 0 && rows_[first_ - 1].cells.size() == 1 && adjoins(sample_.lines, first_);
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
    bool has_spaces = false;
    layout_.is_complex = !every_row([&](const Row& row) {
      for (const std::size_t j : places_in(row)) {
        if (is_spaced_number(row.cells[j].text)) has_spaces = true;
        if (row.is_numeric(j) &&
            std::string_view("ij)").find(row.cells[j].text.back()) != std::string_view::npos)
          return false;
      }
      return true;
    });
    if (has_spaces) layout_.notes.emplace_back("read spaces within numbers as marks for thousands");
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
