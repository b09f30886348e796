// OpenBLAS picks its kernels by the processor's model number. On a model newer than itself it falls back to
// those of the Pentium 4, at a fifth of the speed. This picks them by the instruction set instead.
#include <dlfcn.h>
#include <link.h>
#include <strings.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace ambidex::cpu {
namespace {

const char* fitting_core_type() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return "OPENBLAS_CORETYPE=SkylakeX";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "OPENBLAS_CORETYPE=Haswell";
#endif
  return nullptr;
}

const link_map* library_of(void* address) {
  Dl_info symbol = {};
  void* library = nullptr;
  dladdr1(address, &symbol, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

/// A library that was loaded before this one may be in the middle of a call on another thread.
bool arrived_with_us(void* address) {
  const link_map* theirs = library_of(address);
  const link_map* each = library_of(reinterpret_cast<void*>(&fitting_core_type));
  while (each != nullptr && each != theirs) each = each->l_next;
  return each != nullptr;
}

template <class Function>
Function* openblas_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

[[gnu::constructor]] void correct_blas_kernel() {
  const auto core_name = openblas_function<const char*()>("openblas_get_corename");
  const auto forget = openblas_function<void()>("gotoblas_dynamic_quit");
  const auto choose = openblas_function<void()>("gotoblas_dynamic_init");
  const char* wanted = fitting_core_type();
  if (core_name == nullptr || forget == nullptr || choose == nullptr || wanted == nullptr) return;
  if (std::getenv("OPENBLAS_CORETYPE") != nullptr || strcasecmp(core_name(), "Prescott") != 0) return;
  // A front end defines this symbol if no other thread of its host calls the BLAS.
  const bool is_idle = dlsym(RTLD_DEFAULT, "ambidex_blas_is_idle") != nullptr;
  if (!is_idle && !arrived_with_us(reinterpret_cast<void*>(choose))) return;

  // Unlike setenv, this frees nothing that another thread may be reading.
  static auto* const extended = new std::vector<char*>{const_cast<char*>(wanted)};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) extended->push_back(*entry);
  extended->push_back(nullptr);
  char** const original = environ;
  environ = extended->data();
  forget();
  choose();
  environ = original;
}

}  // namespace
}  // namespace ambidex::cpu
