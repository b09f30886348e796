// Fixtures that run one test on every way of computing.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "ambidex/ambidex.hpp"
#include "base/settings.hpp"
#include "support/fake_gpu.hpp"

namespace ambidex::testing {

/// Restores the settings after each test, and collects warnings instead of printing them.
class Isolated : public ::testing::Test {
 protected:
  Isolated();
  ~Isolated() override;

  /// Skips the test without a real GPU, or fails it under AMBIDEX_REQUIRE_GPU=1.
  static void require_gpu();

  std::vector<Warning> warnings_;

 private:
  Settings saved_;
  WarningHandler saved_handler_;
};

/// For tests of the real GPU alone, pinned to it. Their suites' names start with "Gpu".
class OnGpu : public Isolated {
 protected:
  void SetUp() override;
};

/// The same for kernels that need compute capability 9.0.
class OnHopper : public OnGpu {
 protected:
  void SetUp() override;
};

/// The parameter is "cpu" or a SIMD target, "gpu", "auto", or "stand_in" for FakeGpu.
/// It applies to every thread.
class OnEachDevice : public Isolated, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;

 private:
  std::optional<FakeGpu> stand_in_;
};

inline std::string target_name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace ambidex::testing

// A build with ASan has no GPU, so there "auto" would run the code of the widest SIMD target again.
#ifdef __SANITIZE_ADDRESS__
#define AMBIDEX_TARGETS "avx512", "avx2", "baseline", "gpu", "stand_in"
#else
#define AMBIDEX_TARGETS "avx512", "avx2", "baseline", "gpu", "auto", "stand_in"
#endif

/// Declares `Suite`, whose TEST_P tests run on each target.
#define AMBIDEX_DEVICE_SUITE(Suite)               \
  using Suite = ::ambidex::testing::OnEachDevice; \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values(AMBIDEX_TARGETS), ::ambidex::testing::target_name)

/// The same for costly tests: the widest SIMD target and the GPU.
#define AMBIDEX_LARGE_SUITE(Suite)                \
  using Suite = ::ambidex::testing::OnEachDevice; \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("cpu", "gpu"), ::ambidex::testing::target_name)
