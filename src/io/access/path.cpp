#include "io/access/path.hpp"

#include <unistd.h>

#include <utility>

#include "ambidex/error.hpp"
#include "base/text.hpp"
#include "io/access/messages.hpp"
#include "io/text/characters.hpp"

namespace ambidex::io {
namespace {

constexpr std::pair<std::string_view, Format> extensions[] = {
    {".npy", Format::npy},           {".npz", Format::npz},          {".mat", Format::mat},
    {".mtx", Format::matrix_market}, {".mm", Format::matrix_market}, {".csv", Format::commas},
    {".tsv", Format::tabs},          {".txt", Format::spaces},       {".dat", Format::spaces}};

}  // namespace

Extension extension_of(std::string_view path) {
  std::string name = lower_case(path);
  Extension extension = {std::nullopt, name.ends_with(".gz")};
  if (extension.gzip) name.resize(name.size() - 3);
  for (const auto& [ending, format] : extensions) {
    if (name.ends_with(ending)) extension.format = format;
  }
  return extension;
}

std::string known_extensions() {
  std::string list;
  for (const auto& entry : extensions) list += text("{}{}", list.empty() ? "" : ", ", entry.first);
  return list;
}

Address split_address(std::string_view operation, const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos)
    throw FileError(text("{}: {} is not a file name", operation, quote(path)));
  if (access(path.c_str(), F_OK) == 0) return {path, std::nullopt};
  for (std::size_t colon = path.find(':'); colon != std::string::npos; colon = path.find(':', colon + 1)) {
    const std::string file = path.substr(0, colon);
    const std::optional<Format> format = extension_of(file).format;
    if (file == "-" || format == Format::mat || format == Format::npz) return {file, path.substr(colon + 1)};
  }
  return {path, std::nullopt};
}

}  // namespace ambidex::io
