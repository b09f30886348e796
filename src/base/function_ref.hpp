// A reference to any callable. Unlike std::function it never allocates, and must not outlive its target.
#pragma once

#include <type_traits>
#include <utility>

namespace ambidex {
inline namespace base {

template <class Signature>
class FunctionRef;

template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
  requires std::is_invocable_r_v<Result, const Callable&, Arguments...> FunctionRef(const Callable& callable)
      : target_(&callable), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(target_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* target_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace base
}  // namespace ambidex
