// The lines of a Matrix Market file that hold its entries, for the dense and the sparse reader.
#pragma once

#include <complex>

#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/matrix_market_header.hpp"
#include "io/text/numbers.hpp"

namespace ambidex::io {

/// Takes the numbers of one line.
class Fields {
 public:
  Fields(const Source& source, std::string_view line, std::int64_t number)
      : source_(source), rest_(line), number_(number) {}

  template <class T>
  T value() {
    if constexpr (std::same_as<T, std::complex<double>>) {
      const auto real = value<double>();
      return {real, value<double>()};
    } else {
      ++column_;
      rest_ = skip_blanks(rest_);
      T number = 0;
      const std::size_t length = parse_plain(rest_, number);
      if (length == 0 || (length < rest_.size() && !is_blank(rest_[length]))) return unusual_value<T>();
      rest_.remove_prefix(length);
      return number;
    }
  }

  /// Counted from 0.
  std::int64_t index(std::int64_t extent, std::string_view axis) {
    const auto index = value<std::int64_t>();
    if (index < 1 || index > extent) fail(text("{} {} is outside 1 to {}", axis, index, extent));
    return index - 1;
  }

  void finish() {
    const std::string_view extra = take_word(rest_);
    if (extra.empty() || extra[0] == '%') return;
    ++column_;
    fail(text("{} is one value more than the banner's field has on a line", quote(extra)));
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const { source_.fail_at(number_, column_, problem); }

  template <class T>
  [[gnu::noinline]] T unusual_value() {
    const std::string_view word = take_word(rest_);
    if (word.empty()) fail("the line ends where a value should be");
    T number = 0;
    if (const Parsed outcome = parse_number(word, {}, number); outcome != Parsed::number)
      fail(text("{} {}", quote(word), explain(outcome, to_string(dtype_of<T>))));
    return number;
  }

  const Source& source_;
  std::string_view rest_;
  std::int64_t number_;
  std::int64_t column_ = 0;
};

/// Calls `take(fields)` for exactly the entries that the survey found in a piece.
template <class Take>
void for_each_entry(const Source& source, const Piece& piece, Lines& lines, const Take& take) {
  std::int64_t left = piece.records;
  for (std::string_view line; lines.next(line);) {
    if (!is_market_record(line)) continue;
    if (left-- == 0) fail_as_changed(source);
    Fields fields(source, line, lines.number());
    take(fields);
    fields.finish();
  }
  if (left != 0) fail_as_changed(source);
}

/// For a symmetric file that holds an element and its mirror image. They count from 0.
[[noreturn]] inline void refuse_both_triangles(const Source& source, std::int64_t row, std::int64_t column) {
  source.fail(
      text("it holds both ({0}, {1}) and ({1}, {0}), but its banner says that one implies the other. "
           "If it lists every entry, make the banner say 'general'",
           row + 1, column + 1));
}

/// The coordinate form as a sparse matrix.
sparse::CsrArray read_market_sparse(Source& source, const MarketHeader& header, const Survey& entries);

}  // namespace ambidex::io
