// Reading and writing .npy files in parts.
//
// A file is a sequence of lines: rows, or columns in Fortran order. The ranks of one row or column of the
// grid are a team, which owns the same lines and divides each among its members. A member's blocks are short
// pieces all over the file, and file systems are slow at those. So each member reads a strip of the team's
// whole lines, and hands the others their pieces. Writing is the reverse.
#include <cstring>

#include "ambidex/creation.hpp"
#include "ambidex/detail/for_distributed.hpp"
#include "ambidex/interop.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "distributed/collective.hpp"

namespace ambidex::distributed {
namespace {

constexpr std::int64_t strip_bytes = 1 << 20;

/// The team's lines in rounds, with a strip for each member in each round.
class Strips {
 public:
  Strips(const Matrix& x, bool has_fortran_order)
      : grid_(x.grid()),
        lines_(has_fortran_order ? Layout(x).columns : Layout(x).rows),
        along_(has_fortran_order ? Layout(x).rows : Layout(x).columns),
        team_(has_fortran_order ? grid_.state().own_column : grid_.state().own_row),
        subject_("a file with " + describe(x)),
        element_(x.dtype()),
        width_(static_cast<std::int64_t>(itemsize(x.dtype()))),
        height_(std::max<std::int64_t>(strip_bytes / std::max<std::int64_t>(along_.extent * width_, 1), 1)) {}

  /// Calls `visit(slice)` in each round, with the local lines that it covers. All teams take as many.
  template <class Visit>
  void for_each_round(const Visit& visit) {
    checkpoint(grid_, subject_);
    for (first_ = 0; along_.extent > 0 && first_ < lines_.count(0); first_ += height_ * along_.processes) {
      strip_.resize(height(along_.own) * along_.extent * width_);
      packed_.resize(strip_.size());
      of_strip_ = of_pieces_ = {};
      for (int member = 0; member < along_.processes; ++member) {
        of_strip_.add(height(along_.own) * along_.count(member));
        of_pieces_.add(height(member) * along_.count());
      }
      visit(Slice{start(0), start(along_.processes)});
    }
  }

  /// This rank's pieces of the round's lines, with a row for each line.
  Array read(const detail::NpyReader& file) {
    for_each_run([&](std::int64_t first, std::int64_t count, char* data) { file.read(first, count, data); });
    for_each_piece(
        [](char* in_strip, char* packed, std::size_t size) { std::memcpy(packed, in_strip, size); });
    std::vector<char> pieces(of_pieces_.total * width_);
    exchange(packed_.data(), of_strip_, pieces.data(), of_pieces_);
    return copy_from(pieces.data(), file.dtype(), {start(along_.processes) - start(0), along_.count()});
  }

  void write(const detail::NpyWriter& file, const Array& pieces) {
    exchange(inspect(contiguous(pieces), Device::cpu).data, of_pieces_, packed_.data(), of_strip_);
    for_each_piece(
        [](char* in_strip, char* packed, std::size_t size) { std::memcpy(in_strip, packed, size); });
    for_each_run([&](std::int64_t first, std::int64_t count, char* data) { file.write(first, count, data); });
  }

 private:
  std::int64_t start(int member) const { return std::min(first_ + member * height_, lines_.count()); }
  std::int64_t height(int member) const { return start(member + 1) - start(member); }

  void exchange(const void* from, const Shares& sent, void* to, const Shares& received) const {
    checkpoint(grid_, subject_);
    MPI_Alltoallv(from, sent.counts.data(), sent.starts.data(), element_, to, received.counts.data(),
                  received.starts.data(), element_, team_);
  }

  /// Calls `visit(first element in the file, count, data)` for each run of neighbouring lines in the strip.
  template <class Visit>
  void for_each_run(const Visit& visit) {
    const std::int64_t begin = start(along_.own);
    const std::int64_t end = start(along_.own + 1);
    for (std::int64_t line = begin, run = 0; line < end; line += run) {
      run = lines_.processes == 1 ? end - line : std::min(lines_.block - line % lines_.block, end - line);
      visit(lines_.to_global(line, lines_.own) * along_.extent, run * along_.extent,
            strip_.data() + (line - begin) * along_.extent * width_);
    }
  }

  /// Pairs each piece of the strip with its place among the pieces that are sorted by member.
  template <class Visit>
  void for_each_piece(const Visit& visit) {
    char* packed = packed_.data();
    for (int member = 0; member < along_.processes; ++member) {
      for (std::int64_t line = 0; line < height(along_.own); ++line) {
        along_.for_each_block(member, [&](std::int64_t, std::int64_t index, std::int64_t length) {
          visit(strip_.data() + (line * along_.extent + index) * width_, packed, length * width_);
          packed += length * width_;
        });
      }
    }
  }

  Grid grid_;
  Axis lines_;
  Axis along_;
  MPI_Comm team_;
  std::string subject_;
  ElementType element_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t first_ = 0;  ///< The round's first local line.
  std::vector<char> strip_;
  std::vector<char> packed_;
  Shares of_strip_;
  Shares of_pieces_;
};

Matrix convert(const detail::NpyReader& file, const Matrix& x, DType dtype) {
  const Matrix numbers = x.dtype() == DType::boolean ? astype(x, DType::uint8) : x;
  Matrix converted = astype(is_complex(dtype) ? numbers : map(real, numbers), dtype);
  if (const auto place = find_first(map(detail::conversion_losses, numbers, converted)))
    file.fail(text("{} cannot hold the value at {}", to_string(dtype), to_string(*place)));
  eval(converted.align(converted));
  return converted;
}

/// Runs `fill` with the new file open on every rank. It takes the old one's place if `fill` returns true.
void replace(const std::string& path, const Matrix& x, FunctionRef<bool(const detail::NpyWriter&)> fill) {
  const Grid& grid = x.grid();
  run_collectively("save", grid, [&] {
    std::optional<detail::NpyReplacement> replacement;
    if (grid.rank() == 0) replacement.emplace(path, x.shape(), x.dtype());
    detail::NpyWriter file(path, x.shape(), x.dtype());
    if (on_any_rank(grid, !file.open_handle(agreed(grid, replacement ? replacement->handle() : ""))))
      file.open_name(agreed(grid, replacement ? replacement->name() : ""));
    const bool is_whole = fill(file);
    checkpoint(grid, "a whole file");
    if (is_whole && replacement) replacement->commit();
  });
}

}  // namespace

Matrix load(const Grid& grid, const std::string& path, std::optional<DType> dtype) {
  return collectively("load", grid, [&] {
    const detail::NpyReader file(path);
    if (file.shape().empty() || file.shape().size() > 2)
      file.fail(
          text("it has shape {}, but only a matrix or a vector can be distributed", to_string(file.shape())));
    const Matrix model = zeros(grid, file.shape(), file.dtype());
    const Layout layout(model);
    file.require_room({layout.rows.count(), layout.columns.count()});
    const Use use(Device::cpu);
    const bool by_columns = file.has_fortran_order() && file.shape().size() == 2;
    Array aligned = generate(layout.aligned_shape(), file.dtype(), [](void*) {});
    Strips strips(model, by_columns);
    strips.for_each_round([&](const Slice& lines) {
      const Array pieces = strips.read(file);
      by_columns ? aligned.set({lines}, pieces) : aligned.set({whole, lines}, ambidex::transpose(pieces));
      eval(aligned);
    });
    const Matrix x = model.with_aligned(aligned);
    return dtype.value_or(x.dtype()) == x.dtype() ? x : convert(file, x, *dtype);
  });
}

void save(const std::string& path, const Matrix& x) {
  replace(path, x, [&](const detail::NpyWriter& file) {
    const Array aligned = x.align(x);
    eval(aligned);
    const Use use(Device::cpu);
    Strips strips(x, false);
    strips.for_each_round(
        [&](const Slice& lines) { strips.write(file, ambidex::transpose(aligned(whole, lines))); });
    file.finish();
    return true;
  });
}

void require_writable(const Grid& grid, const std::string& path) {
  replace(path, zeros(grid, {0}, DType::float64), [](const detail::NpyWriter&) { return false; });
}

}  // namespace ambidex::distributed
