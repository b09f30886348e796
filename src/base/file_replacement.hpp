// Replacing a file atomically.
#pragma once

#include <sys/types.h>

#include <string>

#include "base/descriptor.hpp"
#include "base/function_ref.hpp"

namespace ambidex {
inline namespace base {

/// A new file in the target's folder, which takes the target's place in one step. Until then it has no name
/// if the file system allows that, so that even a kill leaves nothing behind.
///
/// Failures are reported as by the system's own calls, with `errno` set.
class FileReplacement {
 public:
  /// The names that it may have meanwhile start like this.
  static constexpr const char* temporary_prefix = ".ambidex-";

  /// `file` is not open if it failed. The umask applies to `permissions`.
  FileReplacement(std::string target, mode_t permissions);
  ~FileReplacement();
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;

  const Descriptor& file() const { return file_; }

  /// A path by which this user's other processes on this machine can open the file, although it has no name.
  std::string handle() const;

  /// Gives the file a hidden name if it has none yet, and returns its name. Empty if that fails.
  const std::string& name();

  /// Call `fsync` first if the contents must survive a power cut.
  [[nodiscard]] bool commit();

 private:
  /// Calls `create` with hidden names beside the target until one is free.
  bool claim_name(FunctionRef<bool(const char*)> create);

  std::string target_;
  std::string temporary_;  ///< The new file's name, while it has one other than the target.
  Descriptor file_;
};

/// The folder of `path`, with its closing slash.
std::string folder_of(const std::string& path);

}  // namespace base
}  // namespace ambidex
