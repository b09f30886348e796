#include "png.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <new>
#include <string_view>

#include "ambidex/error.hpp"

namespace ambidex::cli {
namespace {

namespace fs = std::filesystem;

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

/// Writes and closes a stream, which is null if it could not be opened.
std::error_code deliver(std::FILE* stream, const std::string& bytes, bool to_disk) {
  const bool written = stream != nullptr &&
                       std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
                       std::fflush(stream) == 0 && (!to_disk || fsync(fileno(stream)) == 0);
  const std::error_code error(written ? 0 : errno, std::generic_category());
  if (stream != nullptr && stream != stdout) std::fclose(stream);
  return error;
}

/// Pipes and devices cannot be replaced, and are written directly.
std::error_code replace_file(const std::string& path, const std::string& bytes) {
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old))
    return deliver(std::fopen(path.c_str(), "wb"), bytes, false);
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0) return {errno, std::generic_category()};
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) return error;
  const fs::path temporary = target.parent_path() / (".ambidex-" + std::to_string(getpid()) + ".png");
  std::FILE* stream = std::fopen(temporary.c_str(), "wbx");
  if (stream == nullptr) return {errno, std::generic_category()};
  error = deliver(stream, bytes, true);
  if (!error && fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
  if (!error) fs::rename(temporary, target, error);
  if (error) std::remove(temporary.c_str());
  return error;
}

}  // namespace

void save_png(const std::string& path, const Picture& picture) {
  if (std::max(picture.width, picture.height) > std::numeric_limits<std::int32_t>::max()) {
    throw FileError("save: " + path + ": the grid is too long for a PNG. Write it as .npy");
  }
  const std::string bytes = encode(picture);
  const std::error_code error = path == "-" ? deliver(stdout, bytes, false) : replace_file(path, bytes);
  if (error) throw FileError("save: " + path + ": " + error.message());
}

}  // namespace ambidex::cli
