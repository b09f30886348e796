#include "blas/program_blas.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <initializer_list>

namespace ambidex::blas {
namespace {

/// The function in the library or in what that links, unless it is our own. The library then stays loaded.
void* find_through(const char* library, int flags, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | flags);
  void* address = handle != nullptr ? dlsym(handle, name) : nullptr;
  Dl_info found = {};
  Dl_info own = {};
  dladdr(reinterpret_cast<void*>(&find_through), &own);
  return dladdr(address, &found) != 0 && found.dli_fbase != own.dli_fbase ? address : nullptr;
}

/// A module of Python or R keeps its libraries out of the global scope, so the caller's own are searched
/// next. A program that links only us has none, and gets the system's.
void* find_function(const char* name, const void* caller) {
  void* address = dlsym(RTLD_NEXT, name);
  if (Dl_info module = {}; address == nullptr && dladdr(caller, &module) != 0)
    address = find_through(module.dli_fname, RTLD_NOLOAD, name);
  for (const char* library : {"libblas.so.3", "liblapack.so.3", "libopenblas.so.0"}) {
    if (address == nullptr) address = find_through(library, RTLD_LOCAL, name);
  }
  return address;
}

}  // namespace

void* ProgramRoutine::find(const void* caller) {
  void* address = find_function(name_, caller);
  if (address == nullptr) {  // The dynamic linker would end the program likewise.
    std::fprintf(stderr, "ambidex: the program calls %s, but has no library that defines it. Link one\n",
                 name_);
    _exit(127);
  }
  address_.store(address, std::memory_order_release);
  return address;
}

bool has_32_bit_integers(const void* caller) {
  using Scale = void (*)(const std::int64_t*, const double*, double*, const std::int64_t*);
  const auto scale = reinterpret_cast<Scale>(find_function("dscal_", caller));
  const std::int64_t count = 1 - (std::int64_t{1} << 32);  // Its first four bytes say 1.
  const std::int64_t step = 1;
  const double factor = 2;
  double value = 1;
  if (scale != nullptr) scale(&count, &factor, &value, &step);
  return value == factor;
}

}  // namespace ambidex::blas
