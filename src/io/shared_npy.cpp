// .npy files that several processes read or write at once, for ambidex/detail/for_distributed.hpp.
#include <fcntl.h>
#include <sys/stat.h>

#include "ambidex/detail/for_distributed.hpp"
#include "base/text.hpp"
#include "io/access/limits.hpp"
#include "io/access/messages.hpp"
#include "io/access/path.hpp"
#include "io/foreign.hpp"
#include "io/formats.hpp"
#include "io/npy.hpp"

namespace ambidex::detail {
namespace {

/// Only a plain file can be used at many places at once. Even opening a pipe could wait for ever.
const std::string& plain_file(std::string_view operation, const std::string& path) {
  io::split_address(operation, path);  // It refuses what cannot be a name.
  struct stat status = {};
  if (path == "-" || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) {
    throw FileError(text("{}: {} is not a plain file, so the ranks cannot share it. Name a .npy file",
                         operation, io::quote(path)));
  }
  return path;
}

/// The file's identity, which follows the path in a handle.
std::string identity_of(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 ? text(" {} {}", status.st_dev, status.st_ino) : " unknown";
}

}  // namespace

struct NpyReader::State {
  explicit State(const std::string& path) : source(plain_file("load", path), options) {}

  LoadOptions options;
  io::Source source;
  io::NpyHeader header;
};

NpyReader::NpyReader(const std::string& path) : state_(std::make_unique<State>(path)) {
  const io::Source& source = state_->source;
  if (source.size() == 0) fail("it is empty");
  io::refuse_foreign_format(source);
  if (!io::is_npy(source)) {
    fail(
        "it is not an uncompressed .npy file, which is the only format that ranks can read in parts. "
        "Convert it first: ambidex convert FILE -o x.npy");
  }
  const auto read = [&](std::int64_t offset, std::span<char> bytes) { source.read(offset, bytes); };
  state_->header = io::read_npy_header(source, {source.size(), read, false});
}

NpyReader::~NpyReader() = default;

const Shape& NpyReader::shape() const { return state_->header.shape; }
DType NpyReader::dtype() const { return state_->header.dtype; }
bool NpyReader::has_fortran_order() const { return state_->header.fortran_order; }
void NpyReader::require_room(const Shape& part) const { io::require_room(state_->source, part, dtype()); }
void NpyReader::fail(const std::string& problem) const { state_->source.fail(problem); }

void NpyReader::read(std::int64_t first, std::int64_t count, void* elements) const {
  const io::NpyHeader& header = state_->header;
  const auto width = static_cast<std::int64_t>(header.is_half ? 2 : itemsize(header.dtype));
  const std::span<char> bytes(static_cast<char*>(elements), static_cast<std::size_t>(count * width));
  state_->source.read(header.data_offset + first * width, bytes);
  io::make_native(header, bytes);
}

Array conversion_losses(const Array& array, const Array& converted) { return io::losses(array, converted); }

struct NpyReplacement::State {
  explicit State(const std::string& path) : destination(plain_file("save", path), options, false) {}

  SaveOptions options;
  io::Destination destination;
};

NpyReplacement::NpyReplacement(const std::string& path, const Shape& shape, DType dtype)
    : state_(std::make_unique<State>(path)) {
  const io::Extension extension = io::extension_of(path);
  if (extension.format != io::Format::npy || extension.gzip || !state_->destination.replacement())
    state_->destination.fail("the only format that ranks can write in parts is .npy. Name a .npy file");
  state_->destination.write(io::npy_header(dtype, shape));
}

NpyReplacement::~NpyReplacement() = default;

std::string NpyReplacement::handle() const {
  const FileReplacement& file = *state_->destination.replacement();
  return file.handle() + identity_of(text("/proc/self/fd/{}", file.file().number()));
}

std::string NpyReplacement::name() {
  const std::string& name = state_->destination.replacement()->name();
  if (name.empty()) state_->destination.fail("cannot write it: " + io::system_reason());
  return name;
}

void NpyReplacement::commit() { state_->destination.commit(); }

struct NpyWriter::State {
  [[noreturn]] void fail(std::string_view remedy = "") const {
    const std::string reason = io::system_reason();
    throw FileError(text("save: {}: cannot write it: {}{}", io::printable(path), reason, remedy));
  }

  std::string path;
  std::int64_t data_offset;
  std::int64_t width;
  Descriptor file;
};

NpyWriter::NpyWriter(const std::string& path, const Shape& shape, DType dtype)
    : state_(new State{path, std::ssize(io::npy_header(dtype, shape)),
                       static_cast<std::int64_t>(itemsize(dtype)), Descriptor()}) {}

NpyWriter::~NpyWriter() = default;

bool NpyWriter::open_handle(const std::string& handle) {
  const std::string path = handle.substr(0, handle.find(' '));
  if (path + identity_of(path) != handle) return false;
  state_->file = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return state_->file.is_open();
}

void NpyWriter::open_name(const std::string& name) {
  state_->file = Descriptor(::open(name.c_str(), O_WRONLY | O_CLOEXEC));
  if (!state_->file.is_open()) state_->fail(". Choose a folder that all the ranks share");
}

void NpyWriter::write(std::int64_t first, std::int64_t count, const void* elements) const {
  const int file = state_->file.number();
  const std::int64_t offset = state_->data_offset + first * state_->width;
  const std::int64_t size = count * state_->width;
  // Without a lock, NFS may write whole pages, and so undo a neighbour's bytes. Other systems may have none.
  struct flock range = {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = size, .l_pid = 0};
  fcntl(file, F_SETLKW, &range);
  if (lseek(file, offset, SEEK_SET) < 0 ||
      !state_->file.write({static_cast<const char*>(elements), static_cast<std::size_t>(size)}))
    state_->fail();
  range.l_type = F_UNLCK;
  fcntl(file, F_SETLK, &range);
}

void NpyWriter::finish() const {
  if (fsync(state_->file.number()) != 0 && errno != EINVAL) state_->fail();
}

}  // namespace ambidex::detail
