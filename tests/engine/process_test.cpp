// Threads, fork, interrupts, settings and memory over a program's life.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <thread>

#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/threads.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Threads);

TEST_P(Threads, EachThreadGetsItsOwnProduct) {
  const Array identity = eye(96);
  std::vector<std::jthread> threads;
  for (int k = 1; k <= 8; ++k) {
    threads.emplace_back([&, k] {
      for (int round = 0; round < 10; ++round) {
        EXPECT_TRUE(same(matmul(full({96, 96}, 1.0 * k), identity), full({96, 96}, 1.0 * k)));
      }
    });
  }
}

TEST_P(Threads, ManyThreadsMayEvaluateOnePendingArray) {
  for (int round = 0; round < 20; ++round) {
    const Array shared = sum(reshape(arange(40'000.0) + round, {4, -1}), 1);
    std::vector<std::jthread> threads;
    while (threads.size() < 4) {
      threads.emplace_back([=] { EXPECT_EQ((shared * 2)[0].item<double>(), 10'000.0 * (9999 + 2 * round)); });
    }
  }
}

using Process = Isolated;

TEST_F(Process, AForkedChildComputesAtOnce) {
  settings().device = Device::automatic;
  settings().threads = 4;
  gpu_available();
  const Array x = asarray(std::vector<double>(1'000'000, 1));
  ASSERT_EQ(sum(x).item<int>(), 1'000'000);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const bool right = sum(x).item<int>() == 1'000'000 && max(matmul(eye(300), eye(300))).item<int>() == 1;
    _exit(right && !gpu_available() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Process, TheThreadCountDoesNotChangeASum) {
  const Use use(Device::cpu);
  const Array x = random_array({1'000'003}, DType::float32, 1);
  settings().threads = 1;
  const Array alone = contiguous(sum(x));
  settings().threads = 7;
  EXPECT_TRUE(same(sum(x), alone));
}

TEST_F(Process, AnInterruptStopsLongWorkAndLosesNothing) {
  const Use use(Device::cpu);
  const Array x = arange(1'000'000.0);
  const InterruptCheck old = set_interrupt_check([] { return true; });
  EXPECT_THROW(eval(sum(sin(x(whole, newaxis) * x))), Interrupted);
  set_interrupt_check(old);
  EXPECT_EQ(max(x).item<double>(), 999'999);
}

/// Runs one task on the caller and one on a worker, which polls for a minute unless it is stopped.
bool worker_is_stopped(const std::function<void()>& callers_task) {
  settings().threads = 2;
  const std::thread::id caller = std::this_thread::get_id();
  std::latch started(2);
  std::atomic<bool> ran_out = false;
  const InterruptCheck old = set_interrupt_check([] { return true; });
  const std::string error = error_of<Interrupted>([&] {
    cpu::parallel_for(2, [&](std::int64_t) {
      started.arrive_and_wait();
      if (std::this_thread::get_id() == caller) return callers_task();
      for (int poll = 0; poll < 60'000; ++poll) {
        cpu::poll_interrupt_in_task();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      ran_out = true;
    });
  });
  set_interrupt_check(old);
  return error == "interrupted" && !ran_out;
}

TEST_F(Process, AnInterruptReachesATaskThatAWorkerHasBegun) {
  EXPECT_TRUE(worker_is_stopped([] {
    for (;;) cpu::poll_interrupt_in_task();
  }));
}

TEST_F(Process, AnInterruptIsHeardWhileTheCallerOnlyWaits) {
  EXPECT_TRUE(worker_is_stopped([] {}));
}

TEST_F(Process, UnreadResultsDoNotKeepTheirInputsAlive) {
  const Use use(Device::cpu);
  const std::vector<double> values(std::size_t{9} << 20, 1);
  const std::size_t before = cpu::memory_use().in_use;
  cpu::reset_peak_memory();
  std::vector<Array> sums;
  Array total = zeros({});
  while (sums.size() < 12) sums.push_back(sum(asarray(values)));
  for (int step = 0; step < 12; ++step) total = total + asarray(values);
  EXPECT_LT(cpu::memory_use().peak - before, 7 * values.size() * sizeof(double));
  EXPECT_EQ(sums[0].item<std::size_t>(), values.size());
  EXPECT_EQ(total[0].item<int>(), 12);
}

TEST_F(Process, BadSettingsNameTheirVariable) {
  for (const char* name :
       {"AMBIDEX_DEVICE", "AMBIDEX_THREADS", "AMBIDEX_SIMD", "AMBIDEX_GPU_MEMORY_LIMIT", "AMBIDEX_DISABLE"}) {
    const char* old = std::getenv(name);
    const std::string saved = old != nullptr ? old : "";
    setenv(name, "-3x", 1);
    EXPECT_TRUE(mentions(error_of<ValueError>(read_settings), {name, "-3x"}));
    setenv(name, saved.c_str(), 1);
  }
}

TEST(Pool, BlocksOfEverNewSizesDoNotPileUp) {
  constexpr std::size_t largest = 256 << 20;  // No page of it is touched.
  trim_memory();
  for (std::size_t bytes = largest / 4; bytes <= largest; bytes += bytes / 7)
    cpu::release(cpu::allocate(bytes), bytes);
  EXPECT_LE(cpu::memory_use().cached, 2 * largest);  // A block for each size would make six.
  trim_memory();
}

TEST(Pool, OnlyAPinnedBlockServesAnArrayOfAThirdOfItsSize) {
  constexpr std::size_t small = 64 << 20;
  constexpr cpu::Pinner pinner = {[](void*, std::size_t) noexcept { return true; }, [](void*) noexcept {}};
  for (const bool is_pinned : {false, true}) {
    trim_memory();
    const std::size_t before = cpu::memory_use().in_use;
    void* large = cpu::allocate(3 * small);
    for (int trip = 0; is_pinned && trip < 2; ++trip) cpu::prepare_for_transfer(large, pinner);
    cpu::release(large, 3 * small);
    const cpu::Scratch next(small);
    EXPECT_EQ(cpu::memory_use().in_use - before, is_pinned ? 3 * small : small);
  }
  trim_memory();
}

}  // namespace
}  // namespace ambidex::testing
