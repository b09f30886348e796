#include "io/access/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <vector>

#include "base/text.hpp"
#include "cpu/runtime/threads.hpp"
#include "io/access/gzip.hpp"
#include "io/access/messages.hpp"

namespace ambidex::io {
namespace {

// The rest is the wait for the disk.
constexpr double bulk_share = 0.95;

/// Where symbolic links lead, even if nothing is there yet.
std::string follow_links(std::string path) {
  constexpr int most_links = 40;
  std::string link(PATH_MAX, '\0');
  for (int i = 0; i < most_links; ++i) {
    const ssize_t length = readlink(path.c_str(), link.data(), link.size());
    if (length <= 0) break;
    path = (link[0] == '/' ? "" : folder_of(path)) + link.substr(0, static_cast<std::size_t>(length));
  }
  return path;
}

/// Such a name may lead to a plain file that the shell has opened, which must be added to, not replaced.
bool names_open_stream(const std::string& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

}  // namespace

Destination::Destination(const std::string& path, const SaveOptions& options, bool gzip)
    : name_(path == "-" ? "standard output" : printable(path)), gzip_(gzip), progress_(options.on_progress) {
  struct stat old = {};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  if (path == "-") {
    std::fflush(stdout);
    stream_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && (!S_ISREG(old.st_mode) || names_open_stream(path))) {
    stream_ = Descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else if (exists ? faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0 : errno == ENOENT) {
    replacement_.emplace(follow_links(path), DEFFILEMODE);
  }
  if (!file().is_open()) fail("cannot write it: " + system_reason());
  if (exists && replacement_) {
    // Only some users and some file systems can keep these, and the data matters more.
    [[maybe_unused]] const int ignored = fchown(file().number(), old.st_uid, old.st_gid);
    fchmod(file().number(), old.st_mode & ACCESSPERMS);
  }
}

void Destination::write_raw(std::string_view bytes) {
  if (!file().write(bytes)) fail("cannot write it: " + system_reason());
}

void Destination::write(std::string_view bytes) { write_raw(gzip_ ? gzip_member(bytes) : bytes); }

void Destination::advance(std::int64_t units) {
  // Starting the disk now leaves little for `commit` to wait for.
  if (replacement_) sync_file_range(file().number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  progress_.advance(units);
}

void Destination::write_block(std::string_view bytes) {
  constexpr std::size_t step = 16 << 20;
  progress_.begin(std::ssize(bytes), bulk_share);
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    write(bytes.substr(at, step));
    advance(std::ssize(bytes.substr(at, step)));
  }
}

void Destination::write_pieces(std::int64_t count, FunctionRef<void(std::int64_t, std::string&)> make) {
  const std::int64_t batch = std::min<std::int64_t>(count, std::int64_t{4} * cpu::thread_count());
  std::vector<std::string> pieces(static_cast<std::size_t>(batch));
  progress_.begin(count, bulk_share);
  for (std::int64_t first = 0; first < count; first += batch) {
    const std::int64_t size = std::min(batch, count - first);
    cpu::parallel_for(size, [&](std::int64_t i) {
      make(first + i, pieces[i]);
      if (gzip_) pieces[i] = gzip_member(pieces[i]);
    });
    for (std::int64_t i = 0; i < size; ++i) write_raw(pieces[i]);
    advance(size);
  }
}

void Destination::commit() {
  if (replacement_ && fsync(file().number()) != 0 && errno != EINVAL)
    fail("cannot write it: " + system_reason());
  progress_.finish();  // It may throw, so it comes before the old file goes.
  if (replacement_ && !replacement_->commit()) fail("cannot write it: " + system_reason());
}

void Destination::fail(std::string_view problem) const {
  throw FileError(text("save: {}: {}", name_, problem));
}

}  // namespace ambidex::io
