// `load` for programs that were built with release 0.1.0, whose options had fewer fields.
#include "ambidex/io.hpp"

namespace ambidex::io {

struct ReleasedLoadOptions {
  std::optional<DType> dtype;
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<std::int64_t> skip_rows;
  std::optional<std::int64_t> skip_columns;
  std::optional<double> missing;
  std::optional<std::int64_t> max_bytes;
  std::function<void(const std::string&)> on_note;
  std::function<void(double)> on_progress;
};

// The symbol is that of ambidex::load(const std::string&, const LoadOptions&), without the options' tag.
Array released_load(const std::string& path, const ReleasedLoadOptions& old) asm(
    "_ZN7ambidex4loadERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERKNS_11LoadOptionsE");

Array released_load(const std::string& path, const ReleasedLoadOptions& old) {
  return load(path, {old.dtype, old.delimiter, old.decimal, old.skip_rows, old.skip_columns, old.missing,
                     old.max_bytes, old.on_note, old.on_progress});
}

}  // namespace ambidex::io
