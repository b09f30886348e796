// The BLAS and LAPACK that the program would call if we were not in their way.
#pragma once

#include <atomic>

namespace ambidex::blas {

class ProgramRoutine {
 public:
  constexpr explicit ProgramRoutine(const char* name) : name_(name) {}

  /// `caller` is an address in the code that called us.
  template <class... Arguments>
  void operator()(const void* caller, Arguments... arguments) {
    void* address = address_.load(std::memory_order_acquire);
    reinterpret_cast<void (*)(Arguments...)>(address != nullptr ? address : find(caller))(arguments...);
  }

 private:
  void* find(const void* caller);

  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

/// Some builds give the usual names to routines with 64-bit integers, whose calls we would misread.
bool has_32_bit_integers(const void* caller);

}  // namespace ambidex::blas
