// A forked child must find every lock free, whatever other threads were doing.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/notify.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using Forking = Isolated;

TEST_F(Forking, TheChildCanWarnWhileAnotherThreadReplacesTheHandler) {
  const auto replace_and_warn = [] {
    set_warning_handler([](const Warning&) {});
    warn(Warning::Kind::configuration, "unheard");
  };
  replace_and_warn();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) replace_and_warn();
  });
  for (int attempt = 0; attempt < 100; ++attempt) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      // It allocates nothing, since a sanitizer's allocator may itself be locked.
      warn(Warning::Kind::configuration, "unheard");
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace ambidex::testing
