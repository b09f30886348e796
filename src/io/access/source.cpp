#include "io/access/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/notify.hpp"
#include "base/text.hpp"
#include "io/access/messages.hpp"

namespace ambidex::io {
namespace {

Descriptor nameless_file() {
  Descriptor file(::open(temporary_directory().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  return file.is_open() ? std::move(file) : Descriptor(memfd_create("ambidex", MFD_CLOEXEC));
}

}  // namespace

std::string temporary_directory() {
  const char* directory = std::getenv("TMPDIR");
  return directory != nullptr && *directory != '\0' ? directory : "/tmp";
}

Source::Source(const std::string& path, const LoadOptions& options)
    : path_(path == "-" ? "" : path),
      name_(path == "-" ? "standard input" : printable(path)),
      options_(options),
      progress_(options.on_progress),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status = {};
  if (!file_.is_open() || fstat(descriptor(), &status) != 0) fail("cannot open it: " + system_reason());
  if (S_ISDIR(status.st_mode)) fail("it is a directory");
  const bool is_device = S_ISBLK(status.st_mode) || (S_ISCHR(status.st_mode) && isatty(descriptor()) == 0);
  if (is_device) fail(path == "-" ? "nothing is piped or redirected to it" : "it is a device, not a file");
  size_ = status.st_size;
  // Files that the kernel makes up as they are read claim to be empty.
  if (!S_ISREG(status.st_mode) || size_ == 0 || lseek(descriptor(), 0, SEEK_CUR) != 0) copy_pipe();
}

void Source::copy_pipe() {
  replace([&](Sink sink) {
    std::vector<char> buffer(1 << 16);
    while (true) {
      poll_interrupt();
      const ssize_t count = ::read(descriptor(), buffer.data(), buffer.size());
      if (count == 0) return;
      if (count < 0 && errno != EINTR) fail("cannot read it: " + system_reason());
      if (count > 0) sink({buffer.data(), static_cast<std::size_t>(count)});
    }
  });
}

void Source::read(std::int64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor(), bytes.data(), bytes.size(), offset);
    if (count == 0) fail(text("it is cut short: it ends before byte {}", offset + std::ssize(bytes)));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("cannot read it: " + system_reason());
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += count;
  }
}

std::string Source::peek(std::int64_t offset, std::int64_t count) const {
  std::string bytes(static_cast<std::size_t>(std::clamp<std::int64_t>(size_ - offset, 0, count)), '\0');
  read(offset, bytes);
  return bytes;
}

void Source::stream(std::int64_t begin, std::int64_t end, Sink sink) const {
  std::string buffer;
  for (; begin < end; begin += piece_bytes) {
    buffer.resize(static_cast<std::size_t>(std::min(piece_bytes, end - begin)));
    read(begin, buffer);
    sink(buffer);
  }
}

void Source::replace(FunctionRef<void(Sink)> produce) {
  Descriptor copy = nameless_file();
  std::int64_t size = 0;
  const auto refuse = [&] {
    const std::string reason = system_reason();
    fail(text("cannot keep a working copy in {}: {}. Set TMPDIR to a folder with room",
              printable(temporary_directory()), reason));
  };
  if (!copy.is_open()) refuse();
  produce([&](std::string_view bytes) {
    if (!copy.write(bytes)) refuse();
    size += std::ssize(bytes);
  });
  file_ = std::move(copy);
  size_ = size;
  path_.clear();
}

void Source::name_member(std::string_view member) { name_ += ":" + printable(member); }

void Source::fail(std::string_view problem) const { throw FileError(text("load: {}: {}", name_, problem)); }

void Source::fail_at(std::int64_t line, std::int64_t column, std::string_view problem) const {
  throw FileError(
      text("load: {}, line {}{}: {}", name_, line, column > 0 ? text(", column {}", column) : "", problem));
}

void Source::note(std::string_view remark) const {
  if (options_.on_note) options_.on_note(text("{}: {}", name_, remark));
}

}  // namespace ambidex::io
