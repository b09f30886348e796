#include "png.hpp"

#include <zlib.h>

#include <limits>
#include <new>
#include <string_view>

#include "ambidex/io.hpp"

namespace ambidex::cli {
namespace {

constexpr std::size_t longest_chunk = std::size_t{1} << 24;

std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string chunk(std::string_view type, std::string_view content) {
  const std::string body = std::string(type).append(content);
  return big_endian(content.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string compressed_rows(const Picture& picture) {
  std::vector<Bytef> rows;
  for (auto row = picture.pixels.begin(); row != picture.pixels.end(); row += picture.width) {
    rows.push_back(0);  // No filter.
    rows.insert(rows.end(), row, row + picture.width);
  }
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size()) != Z_OK)
    throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

std::string encode(const Picture& picture) {
  const std::string eight_bit_palette = {8, 3, 0, 0, 0};
  std::string colours;
  for (const Picture::Colour& colour : picture.palette) colours.append(colour.begin(), colour.end());
  std::string file =
      "\x89PNG\r\n\x1a\n" +
      chunk("IHDR", big_endian(picture.width) + big_endian(picture.height) + eight_bit_palette) +
      chunk("PLTE", colours);
  const std::string rows = compressed_rows(picture);
  for (std::size_t done = 0; done < rows.size(); done += longest_chunk) {
    file += chunk("IDAT", std::string_view(rows).substr(done, longest_chunk));
  }
  return file + chunk("IEND", "");
}

}  // namespace

void save_png(const std::string& path, const Picture& picture) {
  if (std::max(picture.width, picture.height) > std::numeric_limits<std::int32_t>::max()) {
    throw FileError("save: " + path + ": the grid is too long for a PNG. Write it as .npy");
  }
  save_bytes(path, encode(picture));
}

}  // namespace ambidex::cli
