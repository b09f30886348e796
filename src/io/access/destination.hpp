// The file that one call of `save` writes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ambidex/io.hpp"
#include "base/file_replacement.hpp"
#include "base/function_ref.hpp"
#include "io/access/progress.hpp"

namespace ambidex::io {

/// Bytes go to a nameless file in the target's folder, which takes the target's place only when it is whole
/// and on disk. A failure or a kill therefore leaves the old file, and nothing else. Pipes, devices and
/// standard output cannot be replaced, and are written directly.
class Destination {
 public:
  /// "-" is standard output.
  Destination(const std::string& path, const SaveOptions& options, bool gzip);

  void write(std::string_view bytes);

  /// The bulk of a binary file.
  void write_block(std::string_view bytes);

  /// The bulk of a text file: `make(i, bytes)` fills `count` pieces in parallel, which are written in order.
  void write_pieces(std::int64_t count, FunctionRef<void(std::int64_t, std::string&)> make);

  /// The file that will take the target's place, unless the target is written directly.
  std::optional<FileReplacement>& replacement() { return replacement_; }

  void commit();

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  const Descriptor& file() const { return replacement_ ? replacement_->file() : stream_; }
  void write_raw(std::string_view bytes);
  void advance(std::int64_t units);

  std::string name_;
  bool gzip_;
  Progress progress_;
  std::optional<FileReplacement> replacement_;
  Descriptor stream_;  ///< What is written directly, if there is no replacement.
};

}  // namespace ambidex::io
