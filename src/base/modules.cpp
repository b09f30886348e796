#include "base/modules.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace ambidex {
inline namespace base {
namespace {

/// Resolved when the library loads, because a relative path would follow the working directory.
const std::filesystem::path* const module_folder = [] {
  Dl_info library{};
  std::error_code error;
  dladdr(&module_folder, &library);
  return new std::filesystem::path(std::filesystem::canonical(library.dli_fname, error).parent_path());
}();

}  // namespace

void* module_function(const char* file, const char* symbol) {
  void* module = dlopen((*module_folder / file).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  return module != nullptr ? dlsym(module, symbol) : nullptr;
}

}  // namespace base
}  // namespace ambidex
