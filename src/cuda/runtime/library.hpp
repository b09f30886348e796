// NVIDIA's libraries are opened when they are first needed: together they take most of a second to load.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ambidex::cuda {

/// The folders that may hold NVIDIA's libraries, beyond the system's path, in the order of searching: under
/// CUDA_HOME, where pip and conda install them, and where the toolkit was at build time. `own_folder` holds
/// this module.
std::vector<std::filesystem::path> library_folders(const std::filesystem::path& own_folder);

/// A shared library that stays loaded. Both calls throw backend::Failure, with the code `unavailable`.
class Library {
 public:
  /// Looks on the system's path, and then in `library_folders`.
  explicit Library(const std::string& file);

  template <class Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace ambidex::cuda

/// The function `name` of `library`, with the type that its header declares.
#define AMBIDEX_IMPORT(library, name) (library).find<decltype(name)>(#name)
