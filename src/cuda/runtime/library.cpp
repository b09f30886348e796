#include "cuda/runtime/library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <optional>

#include "backend/status.hpp"
#include "base/text.hpp"

namespace ambidex::cuda {
namespace {

namespace fs = std::filesystem;

/// Where NVIDIA's wheels put their libraries, below site-packages.
constexpr const char* wheel_folder = "nvidia/cu13/lib";

/// A relative path is ignored, since it would load code from the working directory.
std::optional<fs::path> folder_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value == '/' ? std::optional<fs::path>(value) : std::nullopt;
}

/// The `lib` folder of a conda or virtual environment, and the wheels of each Python in it.
void add_environment(std::vector<fs::path>& folders, const fs::path& lib) {
  folders.push_back(lib);
  std::error_code error;
  for (fs::directory_iterator entry(lib, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with("python3"))
      folders.push_back(entry->path() / "site-packages" / wheel_folder);
  }
}

fs::path module_folder() {
  Dl_info module{};
  if (dladdr(reinterpret_cast<void*>(&module_folder), &module) == 0) return {};
  return fs::path(module.dli_fname).parent_path();
}

[[noreturn]] void refuse_library(const std::string& reason) {
  throw backend::Failure{
      {backend::Status::Code::unavailable,
       reason + ". Install CUDA 13's libraries with pip, conda or the toolkit, or point CUDA_HOME at them"}};
}

}  // namespace

std::vector<fs::path> library_folders(const fs::path& own_folder) {
  std::vector<fs::path> folders;
  if (const auto home = folder_in("CUDA_HOME")) folders = {*home / "lib64", *home / "lib"};
  if (own_folder.is_absolute()) {
    // As a Python package, the module lies in lib/python3.N/site-packages/ambidex.
    const fs::path packages = own_folder.parent_path();
    const bool is_package = packages.filename().string().ends_with("-packages");
    folders.push_back(packages / wheel_folder);
    add_environment(folders, is_package ? packages.parent_path().parent_path() : own_folder);
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = folder_in(variable)) add_environment(folders, *prefix / "lib");
  }
  folders.emplace_back(AMBIDEX_CUDA_LIBRARY_DIR);
  return folders;
}

Library::Library(const std::string& file) : file_(file) {
  const auto opens = [&](const fs::path& path) {
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    return handle_ != nullptr;
  };
  if (opens(file)) return;
  const std::string reason = dlerror();
  for (const fs::path& folder : library_folders(module_folder())) {
    if (opens(folder / file)) return;
  }
  refuse_library(reason);
}

void* Library::address_of(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (address == nullptr) refuse_library(text("{} lacks {}", file_, name));
  return address;
}

}  // namespace ambidex::cuda
