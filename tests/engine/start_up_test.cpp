// Starting the GPU in the background, on a stand-in, and the first runs of a real one.
#include <sys/wait.h>
#include <unistd.h>

#include "engine/placement/card.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/execute.hpp"
#include "engine/runtime/nvml.hpp"
#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using namespace std::chrono_literals;

const backend::Card data_centre_card = {"NVIDIA H100", 90, 16896, 1.98e9, 3.35e12};
const backend::Card tiny_card = {"NVIDIA GeForce MX450", 75, 896, 1.4e9, 80e9};

class Starting : public Isolated {
 protected:
  Starting() {
    settings().device = Device::automatic;
    settings().threads = 1;  // The slower the CPU, the less work justifies a start.
  }

  /// Multiplies until `stop` says so or the GPU takes over, and returns the number of products on the CPU.
  int products_on_cpu(
      int most, const std::function<bool()>& stop = [] { return false; }) const {
    int count = 0;
    while (count < most && !stop() && matmul(a_, a_).device() == Device::cpu) ++count;
    return count;
  }

  /// Leaves the start of CUDA under way in the background.
  void work_until_start_begins(const ColdGpu& gpu) const {
    products_on_cpu(100,
                    [] { return engine::runtime().history.start_up.has_begun(engine::Component::cuda); });
    while (!gpu.start.has_begun) std::this_thread::yield();
  }

  const Array a_ = random_array({700, 700}, DType::float64, 1);
};

TEST_F(Starting, ASmallJobLoadsNothing) {
  const ColdGpu gpu(data_centre_card);
  const Array small = a_(Slice{0, 300}, Slice{0, 300});
  eval(linalg::inv(small), matmul(small, small));
  for (int step = 0; step < 20'000; ++step) eval(a_(Slice{0, 2}) + step);
  EXPECT_FALSE(gpu.inquiry.has_begun);
  EXPECT_FALSE(gpu.start.has_begun);
}

TEST_F(Starting, ACardThatWouldNotHelpIsDescribedButNotStarted) {
  settings().threads = 2;
  const ColdGpu gpu(tiny_card);
  EXPECT_EQ(products_on_cpu(30), 30);
  EXPECT_TRUE(gpu.inquiry.has_ended);
  EXPECT_FALSE(gpu.start.has_begun);
}

TEST_F(Starting, TheGpuTakesOverAtTheSameStepHoweverLongItsStartTakes) {
  std::vector<int> steps;
  for (const auto delay : {0ms, 700ms}) {
    ColdGpu gpu(data_centre_card);
    gpu.delay = delay;
    const Array x = copy(a_);
    int step = 0;
    while (step < 200 && matmul(x, x).device() == Device::cpu) ++step;
    steps.push_back(step);
    EXPECT_TRUE(gpu.start.has_ended && gpu.start.ran_in_background);
    EXPECT_TRUE(gpu.libraries[0].has_ended);
    EXPECT_FALSE(gpu.libraries[1].has_begun || gpu.libraries[2].has_begun);
  }
  EXPECT_LT(steps[0], 200);
  EXPECT_EQ(steps[0], steps[1]);
}

TEST_F(Starting, ALoopsKernelsAreCompiledOnceInTheBackground) {
  const ColdGpu gpu(data_centre_card);
  Array x = copy(a_);
  for (int step = 0; step < 5000 && x.device() == Device::cpu; ++step) {
    eval(x = sin(x) + 1);
    eval(x = x * 0.5);
  }
  EXPECT_EQ(x.device(), Device::gpu);
  EXPECT_TRUE(gpu.compilation.ran_in_background);
  EXPECT_EQ(gpu.compilations, 2);
}

TEST_F(Starting, OneProgramIsCompiledAheadForEachKindOfLayout) {
  const ColdGpu gpu(data_centre_card);
  const Array row = copy(a_[0]);
  Array x = copy(a_);
  for (int step = 0; step < 5000 && x.device() == Device::cpu; ++step) {
    eval(x = sin(x) + a_);
    eval(x = sin(x) + row);
  }
  EXPECT_EQ(x.device(), Device::gpu);
  EXPECT_EQ(gpu.compilations, 2);
}

TEST_F(Starting, OnlyLargeDataWaitsOnTheGpuForANewKernel) {
  const FakeGpu gpu;
  const auto on_gpu = [](std::int64_t size) {
    const Use use(Device::gpu);
    return engine::stored(arange(size) * 0.5);
  };
  EXPECT_EQ(sin(on_gpu(50'000)).device(), Device::cpu);
  EXPECT_EQ(cos(on_gpu(5'000'000)).device(), Device::gpu);
  EXPECT_EQ(cos(on_gpu(50'000)).device(), Device::gpu);
}

TEST_F(Starting, ExplainKnowsTheCardAndStartsNothing) {
  const ColdGpu gpu(data_centre_card);
  const Array large = ones({8192, 8192});
  EXPECT_EQ(explain(matmul(large, large)).steps.back().device, Device::gpu);
  EXPECT_FALSE(gpu.start.has_begun);
}

TEST_F(Starting, AMissingLibraryMeansTheCpuAndOneWarning) {
  ColdGpu gpu(data_centre_card);
  gpu.missing = backend::GpuLibrary::blas;
  EXPECT_EQ(products_on_cpu(100), 100);
  EXPECT_TRUE(near(matmul(linalg::inv(a_), a_), eye(700), 1e-8));
  ASSERT_EQ(warnings_.size(), 1);
  EXPECT_TRUE(mentions(warnings_[0].message, {"libmissing.so", "CPU"}));
}

TEST_F(Starting, AnAlgorithmThatFindsALibraryMissingHalfwayRunsAgainOnTheCpu) {
  const FakeGpu gpu;
  engine::Job job = {"convolve", {engine::Work::Kind::product, a_.dtype(), 1e6, 1e12}, {a_}, {}};
  std::vector<Device> tried;
  const auto algorithm = [&] {
    tried.push_back(current_device());
    if (current_device() == Device::gpu)
      engine::check("fft", {backend::Status::Code::unavailable, "no cuFFT"});
  };
  engine::run_as_one(job, algorithm);
  engine::run_as_one(job, algorithm);
  EXPECT_EQ(tried, (std::vector{Device::gpu, Device::cpu, Device::cpu}));
  EXPECT_EQ(warnings_.size(), 1);
  job.pin = Device::gpu;
  EXPECT_TRUE(mentions(error_of<DeviceError>([&] { engine::run_as_one(job, algorithm); }), {"no cuFFT"}));
}

/// Whether `check` holds in a forked child.
bool holds_in_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_F(Starting, ForkWaitsForAStartAndTheChildUsesTheCpu) {
  ColdGpu gpu(data_centre_card);
  gpu.delay = 300ms;
  work_until_start_begins(gpu);
  EXPECT_TRUE(
      holds_in_child([&] { return gpu.start.has_ended && !gpu_available() && products_on_cpu(3) == 3; }));
  EXPECT_LT(products_on_cpu(200), 200);
}

TEST_F(Starting, AChildCanReadWhatTheGpuComputedUnasked) {
  const ColdGpu gpu(data_centre_card);
  ASSERT_LT(products_on_cpu(200), 200);
  const Array doubled = matmul(a_, 2 * eye(700));
  ASSERT_EQ(doubled.device(), Device::gpu);
  EXPECT_TRUE(holds_in_child([&] { return static_cast<bool>(same(doubled, a_ * 2)); }));
}

TEST_F(Starting, ExitWaitsForAStartBeforeAnyHandlerRuns) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave_during_start = [&] {
    static auto* const gpu = new ColdGpu(data_centre_card);
    gpu->delay = 300ms;
    work_until_start_begins(*gpu);
    std::atexit(
        [] { _exit(gpu->start.has_ended ? 0 : 1); });  // As CUDA's own would be, it is registered last.
    std::exit(2);
  };
  EXPECT_EXIT(leave_during_start(), ::testing::ExitedWithCode(0), "");
}

using GpuFirstRun = OnGpu;

TEST_F(GpuFirstRun, TheDriverDescribesTheCardAsCudaDoes) {
  const backend::Card started = engine::runtime().gpu().running()->card;
  const std::optional<backend::Card> described = engine::ask_driver_for_card();
  ASSERT_TRUE(described);
  EXPECT_EQ(described->architecture, started.architecture);
  const engine::PeakRates expected = engine::peak_rates(started);
  const engine::PeakRates rates = engine::peak_rates(*described);
  // NVML gives the highest clock, and CUDA the usual one.
  EXPECT_NEAR(rates.float64_flops / expected.float64_flops, 1, 0.3);
  EXPECT_NEAR(rates.memory_bytes_per_second / expected.memory_bytes_per_second, 1, 0.3);
}

TEST_F(GpuFirstRun, LibraryAlgorithmsCompileNothing) {
  for (const DType dtype : {DType::float64, DType::float32}) {
    for (const std::int64_t n : {800, 1001, 2048, 3003, 5002}) {
      const auto on_host = [](const std::function<Array()>& make) {
        const Use use(Device::cpu);
        return contiguous(make());
      };
      const Array a = on_host([&] { return random_array({n, n}, dtype, 1) + n * eye(n, dtype); });
      const Array positive = on_host([&] { return a + transpose(a); });
      const Array b = on_host([&] { return random_array({n}, dtype, 2); });
      const Array triangular = on_host([&] { return tril(a); });
      const Array columns = on_host([&] { return random_array({n, 64}, dtype, 3); });
      const std::uint64_t before = engine::runtime().gpu().running()->state().compilations;
      eval(linalg::inv(a));
      for (const Array& matrix : {a, triangular, transpose(triangular)}) {
        eval(linalg::solve(matrix, b));
        eval(linalg::solve(matrix, columns));
      }
      eval(linalg::cholesky(positive));
      EXPECT_EQ(engine::runtime().gpu().running()->state().compilations, before)
          << n << ' ' << to_string(dtype);
    }
  }
}

}  // namespace
}  // namespace ambidex::testing
