// Writing a picture as a PNG file.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace ambidex::cli {

struct Picture {
  using Colour = std::array<std::uint8_t, 3>;

  std::int64_t width;
  std::int64_t height;
  std::array<Colour, 256> palette;
  std::vector<std::uint8_t> pixels;  ///< Places in the palette, row by row from the top.
};

/// "-" is standard output. A file appears whole or not at all. Throws FileError.
void save_png(const std::string& path, const Picture& picture);

}  // namespace ambidex::cli
