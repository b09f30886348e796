// NVIDIA's libraries are opened when they are first needed: together they take most of a second to load.
#pragma once

#include <string>

namespace ambidex::cuda {

/// A shared library that stays loaded. Both calls throw backend::Failure.
class Library {
 public:
  /// Looks on the system's path, then under CUDA_HOME, and then where the toolkit was at build time.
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
