#include "cpu/fused/shifts.hpp"

#include <algorithm>

namespace ambidex::cpu {
namespace {

using backend::Boundary;

/// Consecutive indices of the loop, which all fall before the axis, within it or after it.
struct Piece {
  std::int64_t index;  ///< What the first of them reads.
  std::int64_t count;
  bool moves;  ///< Whether the others read the elements that follow it.
};

Piece piece_at(const backend::Shift& shift, std::size_t axis, std::int64_t start, std::int64_t most) {
  const auto [first, extent] = shift.axes[axis];
  const std::int64_t index = first + start;
  if (extent == 0) return {start, most, true};
  if (index >= 0 && index < extent) return {index, std::min(most, extent - index), true};
  const std::int64_t count = index < 0 ? std::min(most, -index) : most;
  if (shift.boundary == Boundary::wrap) return {index + (index < 0 ? extent : -extent), count, true};
  return {index < 0 ? 0 : extent - 1, count, false};
}

/// Cuts a tile into pieces along one axis after another, and copies the boxes that result.
class ShiftedCopy {
 public:
  ShiftedCopy(const backend::Stream& input, const Tile& tile)
      : input_(input),
        tile_(tile),
        size_(signed_itemsize(input.dtype)),
        extents_(tile.extents),
        strides_(input.strides) {}

  void run(char* to, const char* from, std::size_t axis, std::int64_t dense_count) {
    if (axis == extents_.size()) return pack_part(to, from, extents_, tile_.extents, strides_, size_);
    const std::int64_t extent = tile_.extents[axis];
    const std::int64_t dense_step = dense_count / extent;
    for (std::int64_t done = 0; done < extent; done += extents_[axis]) {
      const Piece piece = piece_at(input_.shift, axis, tile_.origin[axis] + done, extent - done);
      extents_[axis] = piece.count;
      strides_[axis] = piece.moves ? input_.strides[axis] : 0;
      char* part = to + done * dense_step * size_;
      if (piece.moves || input_.shift.boundary == Boundary::clamp) {
        run(part, from + piece.index * input_.strides[axis] * size_, axis + 1, dense_step);
      } else {
        clear(part, axis);
      }
    }
  }

 private:
  void clear(char* to, std::size_t axis) {
    static constexpr ElementBits zero = {};
    std::copy(tile_.extents.begin() + axis + 1, tile_.extents.end(), extents_.begin() + axis + 1);
    pack_part(to, zero.bytes, extents_, tile_.extents, Shape::filled(extents_.size(), 0), size_);
  }

  const backend::Stream& input_;
  const Tile& tile_;
  std::int64_t size_;
  Shape extents_;
  Strides strides_;
};

}  // namespace

std::optional<std::int64_t> shifted_offset(const backend::Stream& input, const Tile& tile) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < tile.origin.size(); ++axis) {
    const Piece piece = piece_at(input.shift, axis, tile.origin[axis], tile.extents[axis]);
    if (!piece.moves || piece.count < tile.extents[axis]) return std::nullopt;
    offset += piece.index * input.strides[axis];
  }
  return offset;
}

void pack_shifted(char* dense, const backend::Stream& input, const Tile& tile) {
  ShiftedCopy(input, tile).run(dense, static_cast<const char*>(input.data), 0, tile.size());
}

}  // namespace ambidex::cpu
