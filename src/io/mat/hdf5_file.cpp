#include "io/mat/hdf5_file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>

#include <mutex>

#include "base/modules.hpp"
#include "io/access/messages.hpp"

namespace ambidex::io {
namespace {

// Not every build of HDF5 is safe across threads. No other lock of ours is taken under this one.
std::mutex hdf5_mutex;

/// `fork` takes locks in the reverse order of their registration, and this one must follow the engine's.
[[gnu::constructor(101)]] void guard_hdf5_across_fork() {
  constexpr auto unlock = [] { hdf5_mutex.unlock(); };
  pthread_atfork([] { hdf5_mutex.lock(); }, unlock, unlock);
}

/// A copy of the source under a name, since HDF5 opens files by name alone.
class NamedCopy {
 public:
  explicit NamedCopy(const Source& source) : path_(temporary_directory() + "/ambidex-XXXXXX") {
    const Descriptor file(mkostemp(path_.data(), O_CLOEXEC));
    const auto refuse = [&] { source.fail("cannot keep a working copy in TMPDIR: " + system_reason()); };
    if (!file.is_open()) refuse();
    remover_.reset(path_.c_str());
    source.stream(0, source.size(), [&](std::string_view bytes) {
      if (!file.write(bytes)) refuse();
    });
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<const char, int (*)(const char*)> remover_{nullptr, unlink};
};

/// Runs `call` alone among the calls to HDF5, and reports its failure through the source.
template <class Call>
auto call_hdf5(const Source& source, const Call& call) {
  try {
    const std::scoped_lock lock(hdf5_mutex);
    return call();
  } catch (const Hdf5Failure& failure) {
    source.fail(failure.cause ? failure.problem + ": " + quote(*failure.cause) : failure.problem);
  }
}

std::unique_ptr<Hdf5Reader> open_hdf5_reader(const std::string& path) {
  const auto open = reinterpret_cast<OpenHdf5>(module_function("libambidex_hdf5.so", open_hdf5_symbol));
  if (open == nullptr) {
    throw Hdf5Failure{"version 7.3 needs Ambidex's HDF5 module, which cannot be loaded: " +
                      printable(dlerror()) + ". Install Ambidex again, or save the file with -v7"};
  }
  std::unique_ptr<Hdf5Reader> reader(open(hdf5_reader_version, path.c_str()));
  if (!reader)
    throw Hdf5Failure{"the HDF5 module comes from another build of Ambidex. Install both together"};
  return reader;
}

}  // namespace

Hdf5File::Hdf5File(const Source& source) : source_(source) {
  std::optional<NamedCopy> copy;  // The open file outlives its name.
  if (source.path().empty()) copy.emplace(source);
  reader_ = call_hdf5(source_, [&] { return open_hdf5_reader(copy ? copy->path() : source.path()); });
}

Hdf5File::~Hdf5File() {
  const std::scoped_lock lock(hdf5_mutex);
  reader_.reset();
}

std::vector<std::string> Hdf5File::members(const std::string& group) const {
  return call_hdf5(source_, [&] { return reader_->members(group); });
}

std::optional<Hdf5File::Dataset> Hdf5File::dataset(const std::string& object) const {
  return call_hdf5(source_, [&] { return reader_->dataset(object); });
}

std::string Hdf5File::text_attribute(const std::string& object, const char* name) const {
  return call_hdf5(source_, [&] { return reader_->text_attribute(object, name); });
}

std::optional<std::int64_t> Hdf5File::integer_attribute(const std::string& object, const char* name) const {
  return call_hdf5(source_, [&] { return reader_->integer_attribute(object, name); });
}

void Hdf5File::read(const std::string& object, DType dtype, void* data) const {
  call_hdf5(source_, [&] { reader_->read(object, dtype, data); });
}

}  // namespace ambidex::io
