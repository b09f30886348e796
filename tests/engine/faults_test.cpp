// Running out of memory at every allocation, losing the GPU, and leaving in the middle of work.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <thread>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace {

/// The number of this thread's allocations that succeed before one fails. Below 0, all do.
thread_local std::int64_t allocations_left = -1;

bool allocation_fails() { return allocations_left >= 0 && allocations_left-- == 0; }

}  // namespace

// These replace the system's for the whole program. They are not inlined, or GCC sees `free` after `new`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  void* data = allocation_fails() ? nullptr : std::malloc(bytes);
  if (data == nullptr) throw std::bad_alloc();
  return data;
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return allocation_fails() ? nullptr : std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* data) noexcept { std::free(data); }
[[gnu::noinline]] void operator delete(void* data, std::size_t /*bytes*/) noexcept { std::free(data); }

/// Only the library's own calls can fail, because FFTW aborts when its do.
extern "C" int posix_memalign(void** data, std::size_t alignment, std::size_t bytes) noexcept {
  Dl_info caller = {};
  const bool is_ours = allocations_left >= 0 && dladdr(__builtin_return_address(0), &caller) != 0 &&
                       std::string_view(caller.dli_fname).find("libambidex") != std::string_view::npos;
  if (is_ours && allocation_fails()) return ENOMEM;
  *data = std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
  return *data != nullptr ? 0 : ENOMEM;
}

namespace ambidex::testing {
namespace {

class Faults : public Isolated {
 protected:
  Faults() { settings().threads = 1; }

  /// Pending work, a write, a product, an inverse, a sort, a scan, a mask, a transform and a loop.
  Array mixed_work() const {
    Array x = exp(a_ / 40) + transpose(a_);
    x.set({Slice{0, 3}}, 2);
    x = matmul(x, linalg::inv(a_)) + a_;
    const Array ordered = cumulative_sum(sort(x), 0);
    const auto halve = [](const std::vector<Array>& state) { return std::vector{state[0] / 2}; };
    return concat({iterate(halve, {ordered[ordered > 0]}, 2).state[0], abs(fft::rfft(x[5])), sum(x, 0)});
  }

  /// Fails the first allocation that `countdown` governs, then the second, until the work needs no more.
  void expect_each_failure_is_survived(std::int64_t& countdown) const {
    const Array original = copy(a_);
    const Array expected = contiguous(mixed_work());
    int errors = 0;
    for (std::int64_t index = 0, left = 0; left <= 0; ++index) {
      std::optional<Array> result;
      countdown = index;
      try {
        result = mixed_work();
        inspect(*result, Device::cpu);
      } catch (const OutOfMemory&) {
        ++errors;
      } catch (const std::bad_alloc&) {
        ++errors;
      }
      left = std::exchange(countdown, -1);
      // An evaluation that failed can be asked for again.
      ASSERT_TRUE(!result || near(*result, expected, 1e-12)) << index;
    }
    EXPECT_GT(errors, 0);
    EXPECT_TRUE(same(a_, original));
  }

  const Array a_ = contiguous(random_array({36, 36}, DType::float64, 1) + 30 * eye(36));
};

TEST_F(Faults, HostMemoryMayRunOutAtAnyAllocation) {
  settings().device = Device::cpu;
  expect_each_failure_is_survived(allocations_left);
}

TEST_F(Faults, GpuMemoryMayRunOutAtAnyAllocation) {
  const FakeGpu gpu;
  settings().device = Device::gpu;
  expect_each_failure_is_survived(FakeGpu::allocations_left);
}

/// These start the test program anew.
class GpuEnding : public OnGpu {
 protected:
  GpuEnding() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

[[noreturn]] void read_after_a_wild_access() {
  const Array sound = contiguous(ones({5000}) + 1);
  static float nowhere = 0;
  const auto wild = [] {
    eval(sum(borrow({&nowhere + (std::int64_t{1} << 44), DType::float32, {5000}, {}, Device::gpu})));
  };
  const bool says_so =
      mentions(error_of<DeviceError>(wild), {"context is lost"}) &&
      mentions(error_of<DeviceError>([&] { sound.to_vector<double>(); }), {"context is lost"});
  const Use use(Device::cpu);
  std::exit(says_so && sum(arange(5000)).item<int>() == 12'497'500 ? 0 : 1);
}

TEST_F(GpuEnding, ALostContextIsNamedAndTheCpuGoesOn) {
  EXPECT_EXIT(read_after_a_wild_access(), ::testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_amid_work() {
  static std::atomic<int> rounds = 0;
  std::thread([] {
    for (Array x = ones({1500, 1500});; ++rounds) x = contiguous(sin(x + transpose(x)));
  }).detach();
  while (rounds < 3) std::this_thread::yield();
  std::exit(0);
}

TEST_F(GpuEnding, ExitWithWorkInFlightIsClean) {
  EXPECT_EXIT(exit_amid_work(), ::testing::ExitedWithCode(0), "");
}

TEST_F(Faults, ExitWithWorkInFlightIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  settings().device = Device::cpu;
  settings().threads = 3;
  EXPECT_EXIT(exit_amid_work(), ::testing::ExitedWithCode(0), "");
}

using GpuSizes = OnGpu;

TEST_F(GpuSizes, ArraysPast2To31ElementsAndBatchesPast65535) {
  constexpr std::int64_t rows = (1 << 16) + 1;
  constexpr std::int64_t columns = (1 << 15) + 3;
  Array x = contiguous(ones({rows, columns}, DType::uint8) * 2);
  x.set({-1, -1}, 9);
  EXPECT_EQ(sum(x).item<std::int64_t>(), 2 * rows * columns + 7);
  EXPECT_EQ(sum(x, 0)[-1].item<std::int64_t>(), 2 * rows + 7);
  EXPECT_EQ(argmax(contiguous(transpose(x))).item<std::int64_t>(), rows * columns - 1);
  EXPECT_TRUE(same(nonzero(reshape(x, {-1}) > 2)[0], full({1}, rows * columns - 1)));
  EXPECT_EQ(sort(reshape(x, {-1}))[-1].item<int>(), 9);
  for (const std::int64_t n : {3, 33}) {
    const Array scales = reshape(arange(1.0, 70'001.0), {-1, 1, 1});
    EXPECT_LT(max(abs(linalg::inv(scales * eye(n)) * scales - eye(n))).item<double>(), 1e-15);
  }
}

}  // namespace
}  // namespace ambidex::testing
