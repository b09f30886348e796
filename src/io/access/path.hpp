// What a path says: the file, the array within it, and the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ambidex::io {

enum class Format { npy, npz, mat, matrix_market, commas, tabs, spaces };

struct Extension {
  std::optional<Format> format;  ///< Nothing for an extension that means nothing here.
  bool gzip = false;
};

/// Reads the end of a name such as "a.CSV" or "a.mtx.gz".
Extension extension_of(std::string_view path);

/// ".npy, .npz, ...", for messages.
std::string known_extensions();

struct Address {
  std::string file;
  std::optional<std::string> member;
};

/// Splits "file.mat:name", "file.npz:name" and "-:name", unless a file has that whole name. Throws FileError,
/// in the name of `operation`, for a path that no file can have.
Address split_address(std::string_view operation, const std::string& path);

}  // namespace ambidex::io
