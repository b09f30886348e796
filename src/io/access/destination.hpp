// The file that one call of `save` writes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ambidex/io.hpp"
#include "base/function_ref.hpp"
#include "io/access/descriptor.hpp"
#include "io/access/progress.hpp"

namespace ambidex::io {

/// Bytes go to a nameless file in the target's folder, which takes the target's place only when it is whole
/// and on disk. A failure or a kill therefore leaves the old file, and nothing else. Pipes, devices and
/// standard output cannot be replaced, and are written directly.
class Destination {
 public:
  /// "-" is standard output.
  Destination(const std::string& path, const SaveOptions& options, bool gzip);
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  void write(std::string_view bytes);

  /// The bulk of a binary file.
  void write_block(std::string_view bytes);

  /// The bulk of a text file: `make(i, bytes)` fills `count` pieces in parallel, which are written in order.
  void write_pieces(std::int64_t count, FunctionRef<void(std::int64_t, std::string&)> make);

  void commit();

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void open_beside(const std::string& path);
  void write_raw(std::string_view bytes);
  void advance(std::int64_t units);
  /// Calls `create` with hidden names beside the target until one is free.
  void claim_name(FunctionRef<bool(const char*)> create);

  std::string name_;
  std::string target_;     ///< Empty when writing directly.
  std::string temporary_;  ///< The new file's name, while it has one other than the target.
  bool gzip_;
  Progress progress_;
  Descriptor file_;
};

}  // namespace ambidex::io
