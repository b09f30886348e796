// Cutting a loop nest into boxes that fit the first-level cache, and moving them in and out of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/program.hpp"

namespace ambidex::cpu {

inline constexpr std::int64_t cache_line = 64;

inline std::int64_t signed_itemsize(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

/// Extents for tiles of at most `capacity` elements, which follow the memory order of the streams.
Shape choose_tile_extents(const backend::Launch& launch, std::int64_t capacity);

/// Indices of a launch's first axis, from `begin` to below `end`.
struct Rows {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool empty() const { return begin >= end; }
  bool operator==(const Rows&) const = default;
};

/// A box within the loop nest. Its values lie densely, in the order of the nest's axes.
struct Tile {
  Shape origin;
  Shape extents;

  std::int64_t size() const { return element_count(extents); }
  std::int64_t offset_in(const Strides& strides) const {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < origin.size(); ++axis) offset += origin[axis] * strides[axis];
    return offset;
  }
};

/// Steps a tile along the axes from `first` to below `last`, in row-major order.
class TileWalk {
 public:
  TileWalk(const Shape& shape, const Shape& tile_extents, std::size_t first, std::size_t last)
      : shape_(shape), steps_(tile_extents), first_(first), last_(last) {}

  std::int64_t count() const;
  /// The elements of a whole tile, and of `tile`, along this walk's axes.
  std::int64_t full_size() const { return size_along(steps_); }
  std::int64_t size_of(const Tile& tile) const { return size_along(tile.extents); }

  void seek(Tile& tile, std::int64_t index) const;
  /// Returns false if the tile was the last, and so has become the first.
  bool advance(Tile& tile) const {
    for (std::size_t axis = last_; axis-- > first_;) {
      const std::int64_t next = tile.origin[axis] + steps_[axis];
      place(tile, axis, next < shape_[axis] ? next : 0);
      if (next < shape_[axis]) return true;
    }
    return false;
  }

 private:
  void place(Tile& tile, std::size_t axis, std::int64_t origin) const {
    tile.origin[axis] = origin;
    tile.extents[axis] = std::min(steps_[axis], shape_[axis] - origin);
  }
  std::int64_t size_along(const Shape& extents) const {
    std::int64_t size = 1;
    for (std::size_t axis = first_; axis < last_; ++axis) size *= extents[axis];
    return size;
  }

  const Shape& shape_;
  const Shape& steps_;
  std::size_t first_;
  std::size_t last_;
};

/// Copies a strided box into dense memory, and back. With a `row_pitch`, the box has at most two axes longer
/// than 1, which are its last, and its rows lie that far apart on the dense side.
void pack(void* dense, const void* strided, const Shape& extents, const Strides& strides,
          std::size_t itemsize, std::int64_t row_pitch = 0);
void unpack(void* strided, const void* dense, const Shape& extents, const Strides& strides,
            std::size_t itemsize, std::int64_t row_pitch = 0);

/// `pack` into a part of a dense box of extents `whole`.
void pack_part(void* dense, const void* strided, const Shape& extents, const Shape& whole,
               const Strides& strides, std::size_t itemsize);

/// Asks for the cache lines of a box that lies across memory, where the hardware sees no pattern to follow.
void fetch_crosswise(const void* strided, const Shape& extents, const Strides& strides, std::size_t itemsize);

/// Fills a dense box with `origin` plus each element's offset under `strides`.
void write_offsets(std::int64_t* dense, std::int64_t origin, const Shape& extents, const Strides& strides);

void fill_elements(void* dense, const void* element, std::int64_t count, std::size_t itemsize);

}  // namespace ambidex::cpu
