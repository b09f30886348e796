// libFuzzer's entry. Any bytes must give a FileError that is one line of text, or an array that survives a
// round trip. AMBIDEX_FUZZ_FORMAT names the reader to stay with.
#include <sys/mman.h>
#include <unistd.h>

#include <ambidex/ambidex.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace ax = ambidex;

namespace {

/// A file in memory.
class Scratch {
 public:
  explicit Scratch(std::string_view bytes = "") : descriptor_(memfd_create("fuzz", 0)) {
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  }
  ~Scratch() { close(descriptor_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

void require(bool condition, std::string_view claim) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", std::string(claim).c_str());
  std::abort();
}

void require_one_line(std::string_view message) {
  require(std::none_of(message.begin(), message.end(), [](char c) { return c >= 0 && c < ' '; }), message);
}

/// Most bytes leave the options alone.
ax::LoadOptions options_from(std::uint8_t byte) {
  ax::LoadOptions options = {.max_bytes = 1 << 12, .on_note = require_one_line};
  if (byte < 0x80) return options;
  if ((byte & 1) != 0) options.dtype = (byte & 2) != 0 ? ax::DType::int16 : ax::DType::float32;
  if ((byte & 2) != 0) options.delimiter = (byte & 4) != 0 ? ',' : ' ';
  if ((byte & 4) != 0) options.decimal = (byte & 8) != 0 ? ',' : '.';
  if ((byte & 16) != 0) options.skip_rows = byte & 1;
  if ((byte & 32) != 0) options.skip_columns = byte & 3;
  if ((byte & 64) != 0) options.missing = -1;
  return options;
}

void require_round_trip(const ax::Array& array, const std::string& format) {
  const Scratch file;
  ax::save(file.path(), array, {.format = format});
  const ax::Array back = ax::load(file.path(), {.dtype = array.dtype()});
  require(back.size() == array.size() && (array.ndim() < 2 || back.shape() == array.shape()),
          "the same shape");
  if (array.size() == 0) return;
  const ax::Array reshaped = ax::reshape(back, array.shape());
  require(ax::all((reshaped == array) | (ax::isnan(reshaped) & ax::isnan(array))).item<bool>(),
          "the same values");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks it up by name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const chosen = std::getenv("AMBIDEX_FUZZ_FORMAT");
  require(chosen != nullptr, "AMBIDEX_FUZZ_FORMAT is set");
  const std::string format = chosen;
  if (size == 0) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // A file with another format's signature would lead away from the reader.
  if (format == "npy" && !bytes.starts_with("\x93NUMPY")) return 0;
  if (format == "mtx" && bytes.find("atrixMarket") == std::string_view::npos) return 0;

  try {
    if (format != "csv" && format != "npy") ax::sparse::load(Scratch(bytes).path(), options_from(0));
  } catch (const ax::FileError& error) {
    require_one_line(error.what());
  }

  std::optional<ax::Array> array;
  try {
    // The end bytes also choose the options, so that a sample file can serve as a seed.
    array = ax::load(Scratch(bytes).path(),
                     format == "csv" ? options_from(data[0] ^ data[size - 1]) : options_from(0));
  } catch (const ax::FileError& error) {
    require_one_line(error.what());
    return 0;
  }
  const bool fits_text = array->ndim() <= 2 && array->size() > 0;
  require_round_trip(*array, format == "mat" || !fits_text ? "npy" : format);
  return 0;
}
