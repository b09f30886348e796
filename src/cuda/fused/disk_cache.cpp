// An entry is one line, "ambidex-kernel 1 <digest of the key> <digest of the code>", and then the code.
#include "cuda/fused/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <vector>

#include "base/file_replacement.hpp"
#include "base/text.hpp"

namespace ambidex::cuda {
namespace {

namespace fs = std::filesystem;

// Listing the folder takes time, so only about one write in this many does it.
constexpr unsigned writes_between_prunings = 16;

/// 128-bit FNV-1a, in hexadecimal.
std::string digest(const std::string& bytes) {
  __extension__ using Wide = unsigned __int128;
  constexpr Wide prime = (Wide{1} << 88) + 0x13b;
  Wide hash = (Wide{0x6c62272e07bb0142} << 64) + 0x62b821756295c58d;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  return text("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64), static_cast<std::uint64_t>(hash));
}

std::string header(const std::string& key, const std::string& code) {
  return text("ambidex-kernel 1 {} {}", digest(key), digest(code));
}

}  // namespace

DiskCache::DiskCache(const std::string& directory, std::uintmax_t capacity)
    : folder_(directory.empty() ? fs::path() : fs::path(directory) / "kernels"), capacity_(capacity) {}

fs::path DiskCache::entry_path(const std::string& key) const { return folder_ / (digest(key) + ".kernel"); }

std::optional<std::string> DiskCache::read(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = entry_path(key);
  // Code that another user could have written is never run.
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      (status.st_uid != geteuid() && status.st_uid != 0) ||
      static_cast<std::uintmax_t>(status.st_size) > capacity_) {
    return std::nullopt;
  }
  std::ifstream file(path, std::ios::binary);
  std::string line;
  if (!std::getline(file, line)) return std::nullopt;
  std::string code(std::istreambuf_iterator<char>(file), {});
  if (line != header(key, code)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return code;
}

void DiskCache::write(const std::string& key, const std::string& code) const {
  if (folder_.empty()) return;
  std::error_code error;
  fs::create_directories(folder_, error);
  // An entry that a power cut damages is only a miss, so nothing waits for the disk.
  FileReplacement entry(entry_path(key), S_IRUSR | S_IWUSR);
  if (!entry.file().is_open() || !entry.file().write(header(key, code) + "\n" + code) || !entry.commit())
    return;
  if (std::hash<std::string>()(key) % writes_between_prunings == 0) prune();
}

void DiskCache::prune() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.find(".kernel") == std::string::npos && !name.starts_with(FileReplacement::temporary_prefix))
      continue;
    std::error_code vanished;
    const std::uintmax_t size = entry->file_size(vanished);
    if (!vanished) entries.push_back({entry->last_write_time(vanished), size, entry->path()});
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used > b.used; });
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > capacity_) fs::remove(entry.path, error);
  }
}

}  // namespace ambidex::cuda
