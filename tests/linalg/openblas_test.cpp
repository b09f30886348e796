// The limits under which our threads call OpenBLAS.
#include "cpu/linalg/openblas.hpp"

#include <dlfcn.h>

#include <atomic>
#include <thread>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

class OpenBlas : public Isolated {
 protected:
  void SetUp() override {
    if (get_threads_ == nullptr) GTEST_SKIP() << "the BLAS is not OpenBLAS";
  }

  template <class Function>
  static Function* find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }

  int (*get_threads_)() = find<int()>("openblas_get_num_threads");
  void (*set_threads_)(int) = find<void(int)>("openblas_set_num_threads");
};

TEST_F(OpenBlas, NoMoreThreadsEnterThanItHasBuffersFor) {
  const std::string configuration = find<const char*()>("openblas_get_config")();
  const std::size_t equals = configuration.rfind('=');
  const int buffers =
      std::max(50, equals == std::string::npos ? 0 : 2 * std::stoi(configuration.substr(equals + 1)));
  settings().threads = 192;
  std::atomic<int> inside = 0;
  std::vector<int> crowds(400);
  cpu::parallel_blas_ranges(std::ssize(crowds), 1, [&](std::int64_t i, std::int64_t) {
    crowds[i] = ++inside;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    --inside;
  });
  EXPECT_GE(std::ranges::min(crowds), 1);
  EXPECT_LE(std::ranges::max(crowds), buffers / 2);
}

TEST_F(OpenBlas, ItKeepsToOneThreadWithinOurLoopsAndNoLonger) {
  const int original = get_threads_();
  set_threads_(2);
  const int outside = get_threads_();
  cpu::parallel_blas_ranges(8, 1, [&](std::int64_t, std::int64_t) { EXPECT_EQ(get_threads_(), 1); });
  cpu::parallel_blas_ranges(8, 8, [&](std::int64_t, std::int64_t) { EXPECT_EQ(get_threads_(), outside); });
  EXPECT_THROW(cpu::parallel_blas_ranges(8, 1, [](std::int64_t, std::int64_t) { throw Interrupted("stop"); }),
               Interrupted);
  EXPECT_EQ(get_threads_(), outside);
  set_threads_(original);
}

}  // namespace
}  // namespace ambidex::testing
