#include "png.hpp"

#include <png.h>

#include <algorithm>
#include <new>

#include "ambidex/io.hpp"

namespace ambidex::cli {
namespace {

/// libpng's state for one picture, which it encodes in memory.
class PngEncoder {
 public:
  PngEncoder() {
    // libpng lets its error handler leave by any means, as long as it does not return.
    const auto fail = [](png_structp, png_const_charp reason) {
      throw FileError(std::string("save: the picture cannot be encoded: ") + reason);
    };
    png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr);
    header_ = png_create_info_struct(png_);
  }
  ~PngEncoder() { png_destroy_write_struct(&png_, &header_); }
  PngEncoder(const PngEncoder&) = delete;
  PngEncoder& operator=(const PngEncoder&) = delete;

  std::string encode(const Picture& picture) {
    if (header_ == nullptr) throw std::bad_alloc();
    std::string bytes;
    const auto append = [](png_structp png, png_bytep data, std::size_t size) {
      static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), size);
    };
    png_set_write_fn(png_, &bytes, append, [](png_structp) {});
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // The default is a million pixels a side.
    png_set_IHDR(png_, header_, picture.width, picture.height, 8, PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    std::vector<png_color> colours;
    for (const auto& [red, green, blue] : picture.palette) colours.push_back({red, green, blue});
    png_set_PLTE(png_, header_, colours.data(), static_cast<int>(colours.size()));
    png_write_info(png_, header_);
    for (std::int64_t row = 0; row < picture.height; ++row)
      png_write_row(png_, picture.pixels.data() + row * picture.width);
    png_write_end(png_, header_);
    return bytes;
  }

 private:
  png_structp png_;
  png_infop header_;
};

}  // namespace

void save_png(const std::string& path, const Picture& picture) {
  if (std::max(picture.width, picture.height) > PNG_UINT_31_MAX) {
    throw FileError("save: " + path + ": the grid is too long for a PNG. Write it as .npy");
  }
  save_bytes(path, PngEncoder().encode(picture));
}

}  // namespace ambidex::cli
