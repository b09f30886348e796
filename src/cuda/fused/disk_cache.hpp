// Compiled kernels kept between runs. The cache only ever saves time: no fault in it is an error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace ambidex::cuda {

class DiskCache {
 public:
  /// An empty `directory` means no cache. The least recently used entries go once it holds `capacity` bytes.
  explicit DiskCache(const std::string& directory, std::uintmax_t capacity = std::uintmax_t{256} << 20);

  /// Nothing for an entry that is missing, damaged or someone else's.
  std::optional<std::string> read(const std::string& key) const;
  void write(const std::string& key, const std::string& code) const;

 private:
  std::filesystem::path entry_path(const std::string& key) const;
  void prune() const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace ambidex::cuda
