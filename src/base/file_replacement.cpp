#include "base/file_replacement.hpp"

#include <fcntl.h>

#include <cstdio>

#include "base/text.hpp"

namespace ambidex {
inline namespace base {

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

FileReplacement::FileReplacement(std::string target, mode_t permissions) : target_(std::move(target)) {
  if (access("/proc/self/fd", X_OK) == 0)  // Naming the file later goes through this folder.
    file_ = Descriptor(::open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions));
  if (file_.is_open()) return;
  claim_name([&](const char* name) {
    file_ = Descriptor(::open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions));
    return file_.is_open();
  });
}

FileReplacement::~FileReplacement() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

bool FileReplacement::claim_name(FunctionRef<bool(const char*)> create) {
  for (int attempt = 0; temporary_.empty(); ++attempt) {
    std::string name = text("{}{}{}-{}.tmp", folder_of(target_), temporary_prefix, getpid(), attempt);
    if (create(name.c_str())) {
      temporary_ = std::move(name);
    } else if (errno != EEXIST) {
      return false;
    }
  }
  return true;
}

std::string FileReplacement::handle() const { return text("/proc/{}/fd/{}", getpid(), file_.number()); }

const std::string& FileReplacement::name() {
  const std::string own = text("/proc/self/fd/{}", file_.number());
  claim_name([&](const char* name) {
    return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
  return temporary_;
}

bool FileReplacement::commit() {
  if (name().empty() || std::rename(temporary_.c_str(), target_.c_str()) != 0) return false;
  temporary_.clear();
  return true;
}

}  // namespace base
}  // namespace ambidex
