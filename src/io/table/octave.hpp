// Octave's `save` writes text whose comments can change what the numbers mean.
#pragma once

#include <atomic>
#include <string_view>

#include "io/access/source.hpp"

namespace ambidex::io {

/// Refuses such a file unless it holds one full matrix, which reads as any table does.
class OctaveGuard {
 public:
  explicit OctaveGuard(const Source& source) : source_(source) {}

  /// Any thread may call this.
  void check(std::string_view comment) {
    if (comment.starts_with("# ndims: ")) refuse("an array that is not written as rows");
    if (!comment.starts_with("# type: ")) return;
    for (const std::string_view type :
         {"diagonal matrix", "permutation matrix", "sparse", "range", "cell", "struct", "string"}) {
      if (comment.find(type) != std::string_view::npos) refuse("a value that is not a full matrix");
    }
    if ((comment.ends_with("matrix") || comment.ends_with("scalar")) && ++variables_ > 1)
      refuse("several variables");
  }

 private:
  [[noreturn]] void refuse(const std::string& contents) const {
    source_.fail("it is Octave's own text format, and holds " + contents + ". Use save -v7 in Octave");
  }

  const Source& source_;
  std::atomic<int> variables_{0};
};

}  // namespace ambidex::io
