#include "io/mat/elements.hpp"

#include <matio.h>

#include <optional>

#include "base/shapes.hpp"
#include "base/text.hpp"
#include "io/access/gzip.hpp"
#include "io/binary.hpp"

namespace ambidex::io {
namespace {

constexpr std::int64_t v4_header_bytes = 20;
constexpr std::int64_t tag_bytes = 8;

/// The bytes of the version 4 variable with this header, if it is one.
std::optional<double> v4_variable_bytes(std::string_view header) {
  if (std::ssize(header) < v4_header_bytes) return std::nullopt;
  // The type's decimal digits are the byte order, a zero, the element type and the kind of matrix.
  const bool big_endian = word_at(header, 0) >= 1000;
  const auto field = [&](std::size_t i) { return word_at(header, 4 * i, big_endian); };
  const std::uint32_t type = field(0) - (big_endian ? 1000 : 0);
  constexpr double sizes[] = {8, 4, 4, 2, 2, 1};
  constexpr std::uint32_t longest_name = 4096;
  if (type / 10 >= std::size(sizes) || type % 10 > 2 || field(3) > 1 || field(4) == 0 ||
      field(4) > longest_name)
    return std::nullopt;
  return static_cast<double>(v4_header_bytes + field(4)) +
         sizes[type / 10] * field(1) * field(2) * (1 + field(3));
}

/// Follows the tags within a variable as its bytes go by.
class PartWalker {
 public:
  explicit PartWalker(bool big_endian) : big_endian_(big_endian) {}

  void feed(std::string_view bytes) {
    const std::int64_t begin = std::exchange(fed_, fed_ + std::ssize(bytes));
    while (next_ + std::ssize(tag_) < fed_ && next_ < declared_) {
      tag_ += bytes.substr(next_ + tag_.size() - begin, tag_bytes - tag_.size());
      if (std::ssize(tag_) == tag_bytes) read_tag();
    }
  }

  /// The variable's length by its own tag, which is unknown until that has been fed.
  std::int64_t declared() const { return declared_; }
  std::int64_t fed() const { return fed_; }
  bool is_whole() const { return data_end_ <= std::min(fed_, declared_) && tag_.empty(); }
  /// How many values each part holds.
  const std::vector<std::int64_t>& counts() const { return counts_; }

 private:
  void read_tag() {
    const std::uint32_t first = word_at(tag_, 0, big_endian_);
    const bool is_small = first >> 16 != 0;  // Up to four bytes share the tag.
    const std::int64_t bytes = is_small ? first >> 16 : word_at(tag_, 4, big_endian_);
    tag_.clear();
    if (next_ == 0) {
      declared_ = tag_bytes + bytes;
      next_ = tag_bytes;
      return;
    }
    const auto size = static_cast<std::int64_t>(size_of(first & 0xffff));
    constexpr std::size_t most_parts = 8;
    if (counts_.size() < most_parts)
      counts_.push_back(size > 0 && (!is_small || bytes <= 4) ? bytes / size : -1);
    data_end_ = next_ + tag_bytes + (is_small ? 0 : bytes);
    next_ = round_up(data_end_, tag_bytes);
  }

  static std::size_t size_of(std::uint32_t type) {
    return type <= MAT_T_UINT64 ? Mat_SizeOf(static_cast<matio_types>(type)) : 0;
  }

  bool big_endian_;
  std::string tag_;
  std::int64_t fed_ = 0;
  std::int64_t next_ = 0;
  std::int64_t declared_ = tag_bytes;
  std::int64_t data_end_ = tag_bytes;
  std::vector<std::int64_t> counts_;
};

/// The bytes that a version 5 variable needs by its description, which is in `head`. matio allocates for the
/// shape, the name and the members of every variable as soon as it lists them.
double described_bytes(std::string_view head, bool big_endian) {
  enum Part { flags, shape, name, field_width, field_names };
  const auto word = [&](std::int64_t at) {
    return at + 4 <= std::ssize(head) ? word_at(head, at, big_endian) : 0;
  };
  const std::uint32_t kind = word(2 * tag_bytes) & 0xff;
  const int last = kind == MAT_C_STRUCT ? field_names : name;
  double members = kind == MAT_C_CELL || kind == MAT_C_STRUCT ? 1 : 0;
  std::int64_t at = tag_bytes;
  std::int64_t end = at;
  for (int part = flags; part <= last && at + tag_bytes <= std::ssize(head); ++part) {
    // A shape has two extents or more, so only an object, which has its name there, may fit it in the tag.
    const bool may_be_small = part != flags && (part != shape || kind == MAT_C_OPAQUE);
    const bool is_small = may_be_small && word(at) >> 16 != 0 && word(at) >> 16 <= 4;
    const std::int64_t bytes = is_small ? 0 : word(at + 4);
    end = at + tag_bytes + bytes;
    for (at += tag_bytes; part == shape && at < std::min(end, std::ssize(head)); at += 4)
      members = std::min(members * word(at), 0x1p60);
    if (part == field_names && !is_small && bytes == 0) members = 0;
    at = round_up(end, tag_bytes);
  }
  return static_cast<double>(end) + members * tag_bytes;
}

void verify_description(const Source& source, const MatElement& element, std::size_t number) {
  constexpr std::int64_t head_bytes = 4096;
  constexpr double zlib_best_ratio = 1032;
  const std::int64_t length = element.end - element.begin;
  std::string head = source.peek(element.begin, std::min(length, head_bytes));
  auto room = static_cast<double>(length);
  if (element.compressed) {
    head = expand_start(std::string_view(head).substr(tag_bytes), head_bytes);
    room *= zlib_best_ratio;
  }
  if (const double needed = described_bytes(head, element.big_endian); needed > room) {
    source.fail(text("its variable {} describes {}, but can hold only {}", number, describe_bytes(needed),
                     describe_bytes(room)));
  }
}

}  // namespace

MatVersion mat_version(const Source& source) {
  using namespace std::string_view_literals;
  const std::string header = source.peek(0, mat_header_bytes);
  if (std::ssize(header) == mat_header_bytes) {
    if (header.ends_with("\0\1IM"sv) || header.ends_with("\1\0MI"sv)) return MatVersion::v5;
    if (header.ends_with("\0\2IM"sv) || header.ends_with("\2\0MI"sv)) return MatVersion::hdf5;
  }
  if (header.starts_with("MATLAB 5.0 MAT-file") || header.starts_with("MATLAB 7.3 MAT-file"))
    source.fail("its .mat header is damaged or cut short");
  return v4_variable_bytes(header) ? MatVersion::v4 : MatVersion::none;
}

std::vector<MatElement> mat_elements(const Source& source, MatVersion version) {
  std::vector<MatElement> elements;
  if (version == MatVersion::hdf5) return elements;
  const bool is_v4 = version == MatVersion::v4;
  const bool big_endian = !is_v4 && source.peek(mat_header_bytes - 2, 2) == "MI";
  for (std::int64_t offset = is_v4 ? 0 : mat_header_bytes; offset < source.size();
       offset = elements.back().end) {
    std::string header(is_v4 ? v4_header_bytes : tag_bytes, '\0');
    source.read(offset, header);
    const std::uint32_t type = word_at(header, 0, big_endian);
    std::optional<double> bytes;
    if (is_v4) {
      bytes = v4_variable_bytes(header);
    } else if (type == MAT_T_MATRIX || type == MAT_T_COMPRESSED) {
      bytes = static_cast<double>(tag_bytes + word_at(header, 4, big_endian));
    }
    if (!bytes) source.fail(text("it is damaged: no variable starts at byte {}", offset));
    if (*bytes > static_cast<double>(source.size() - offset)) {
      source.fail(text("its variable {} declares {}, but only {} follow", elements.size() + 1,
                       describe_bytes(*bytes), describe_bytes(static_cast<double>(source.size() - offset))));
    }
    elements.push_back(
        {offset, offset + static_cast<std::int64_t>(*bytes), !is_v4 && type == MAT_T_COMPRESSED, big_endian});
    if (!is_v4) verify_description(source, elements.back(), elements.size());
  }
  return elements;
}

void verify_mat_element(const Source& source, const MatElement& element, const MatContents& contents) {
  const int parts = (contents.is_sparse ? 2 : 0) + (contents.is_complex ? 2 : 1);
  constexpr std::int64_t description_allowance = 1 << 20;
  const std::int64_t most_bytes =
      description_allowance + contents.count * parts * std::int64_t{sizeof(double)};
  PartWalker walker(element.big_endian);
  if (element.compressed) {
    expand(source, element.begin + tag_bytes, element.end, [&](std::string_view bytes, std::int64_t) {
      walker.feed(bytes);
      if (const std::int64_t limit = std::min(walker.declared() + tag_bytes, most_bytes);
          walker.fed() > limit)
        source.fail(text("it expands past the {} bytes that it can need", limit));
    });
  } else {
    source.stream(element.begin, element.end, [&](std::string_view bytes) { walker.feed(bytes); });
  }
  // The flags, the shape and the name come first.
  constexpr int leading_parts = 3;
  if (!walker.is_whole() || std::ssize(walker.counts()) < leading_parts + parts)
    source.fail("it is damaged: its parts do not fit its length");
  for (int i = leading_parts; i < leading_parts + parts && !contents.is_sparse; ++i) {
    if (walker.counts()[i] != contents.count)
      source.fail(text("it declares {} values, but holds {}", contents.count,
                       std::max<std::int64_t>(walker.counts()[i], 0)));
  }
}

}  // namespace ambidex::io
