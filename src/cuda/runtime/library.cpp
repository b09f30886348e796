#include "cuda/runtime/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "backend/status.hpp"
#include "base/text.hpp"

namespace ambidex::cuda {

Library::Library(const std::string& file) : file_(file) {
  std::vector<std::string> candidates = {file};
  if (const char* home = std::getenv("CUDA_HOME"); home != nullptr && *home == '/') {
    candidates.push_back(text("{}/lib64/{}", home, file));
  }
  candidates.push_back(text("{}/{}", AMBIDEX_CUDA_LIBRARY_DIR, file));
  std::string reason;
  for (const std::string& path : candidates) {
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (handle_ != nullptr) return;
    if (reason.empty()) reason = dlerror();
  }
  backend::fail(text("{}. Install the CUDA 13 toolkit, or point CUDA_HOME at it", reason));
}

void* Library::address_of(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) backend::fail(text("{} lacks {}. Install the CUDA 13 toolkit", file_, name));
  return address;
}

}  // namespace ambidex::cuda
