// How a call to a back end ends. No exception crosses the function table.
#pragma once

#include <exception>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "ambidex/error.hpp"

namespace ambidex::backend {

struct [[nodiscard]] Status {
  enum class Code {
    ok,
    declined,       ///< A tuned kernel leaves this case to the general path. Nothing was written.
    out_of_memory,  ///< Nothing that the call reads was changed, so it can be tried again.
    interrupted,
    unavailable,  ///< A library that the call needs is not installed.
    failed,
  };
  Code code = Code::ok;
  std::string message = {};

  bool ok() const { return code == Code::ok; }
};

/// What a back end throws within itself.
struct Failure {
  Status status;
};

[[noreturn]] inline void fail(std::string message) {
  throw Failure{{Status::Code::failed, std::move(message)}};
}

/// Turns a throwing function into a table entry. A function that returns false has declined.
template <auto Function, class... Arguments>
Status guarded(Arguments... arguments) noexcept {
  using Code = Status::Code;
  try {
    if constexpr (std::is_void_v<decltype(Function(arguments...))>) {
      Function(arguments...);
      return {};
    } else {
      return {Function(arguments...) ? Code::ok : Code::declined};
    }
  } catch (Failure& failure) {
    return std::move(failure.status);
  } catch (const Interrupted&) {
    return {Code::interrupted};
  } catch (const std::bad_alloc&) {
    return {Code::out_of_memory, "no host memory"};
  } catch (const std::exception& error) {
    return {Code::failed, error.what()};
  }
}

}  // namespace ambidex::backend
