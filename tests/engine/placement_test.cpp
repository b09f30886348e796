// Placement, transfers and running out of GPU memory, on the stand-in.
#include "engine/placement/placement.hpp"

#include "engine/graph/node.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/choice.hpp"
#include "engine/runtime/runtime.hpp"
#include "ops/linalg/factors.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

engine::Counters& counters() { return engine::runtime().counters; }

constexpr std::size_t mebibyte = 1 << 20;

class Placement : public Isolated {
 protected:
  Placement() {
    settings().device = Device::automatic;
    settings().threads = 2;
    counters() = {};
  }
};

TEST_F(Placement, LightWorkStaysAndHeavyWorkMoves) {
  const FakeGpu gpu;
  const Array a = random_array({800, 800}, DType::float64, 1);
  EXPECT_EQ((a + 1).device(), Device::cpu);
  const Array square = matmul(a, a);
  EXPECT_EQ(square.device(), Device::gpu);
  EXPECT_EQ((square + 1).device(), Device::gpu);
  EXPECT_EQ(counters().uploads, 1);
  EXPECT_EQ(counters().downloads, 0);
}

TEST_F(Placement, AnAlgorithmsResultMustComeBackToo) {
  const ops::Problem problem = ops::square_problem("inv", random_array({50, 8, 8}, DType::float64, 1));
  const engine::Situation situation = engine::survey(ops::elimination_job(problem, 2), {});
  EXPECT_EQ(situation.upload_bytes, 50 * 8 * 8 * sizeof(double));
  EXPECT_EQ(situation.return_bytes, situation.upload_bytes);
  EXPECT_EQ(engine::survey(ops::spectrum_job(problem, {}, false), {}).return_bytes, 50 * 8 * sizeof(double));
}

TEST_F(Placement, ALoopOfLightStepsEndsUpOnTheGpu) {
  const FakeGpu gpu;
  Array x = random_array({500'000}, DType::float32, 2);
  for (int step = 0; step < 2000; ++step) {
    x = x * 0.5 + 1;
    eval(x);
  }
  EXPECT_GT(counters().cpu_calls, 0);
  EXPECT_GT(counters().gpu_calls, 1000);
  EXPECT_EQ(counters().uploads, 1);
}

/// A float64 grid that lies only on the GPU.
Array grid_on_gpu(std::int64_t n) {
  const Use use(Device::gpu);
  return copy(ones({n, n}));
}

void copy_row(Array& grid) {
  grid.set({0}, grid[1] * 0.5);
  engine::stored(grid);
}

TEST_F(Placement, AFewSmallWritesBetweenLargeStepsStayWithTheirData) {
  const FakeGpu gpu;
  Array grid = grid_on_gpu(120);
  const auto turn = [&] {
    engine::stored(grid = sin(exp(-grid)));
    for (int edge = 0; edge < 10; ++edge) copy_row(grid);
  };
  {
    const Use use(Device::gpu);
    turn();  // Its kernels are compiled now.
  }
  for (int step = 0; step < 50; ++step) turn();
  EXPECT_EQ(counters().downloads, 0);
}

TEST_F(Placement, ALongLoopOfSmallWritesBringsItsDataHomeOnce) {
  const FakeGpu gpu;
  Array grid = grid_on_gpu(120);
  {
    const Use use(Device::gpu);
    copy_row(grid);
  }
  for (int step = 0; step < 500; ++step) copy_row(grid);
  EXPECT_EQ(grid.device(), Device::cpu);
  EXPECT_EQ(counters().downloads, 1);
  EXPECT_EQ(counters().uploads, 0);
}

TEST_F(Placement, ALoopThatWaitsForEachSmallStepComesHome) {
  const FakeGpu gpu;
  for (const bool waits : {false, true}) {
    Array grid = grid_on_gpu(100);
    const auto turn = [&] {
      engine::stored(grid = grid * 0.5 + 1);
      if (waits) eval(grid);
    };
    {
      const Use use(Device::gpu);
      turn();
    }
    for (int step = 0; step < 100; ++step) turn();
    EXPECT_EQ(grid.device(), waits ? Device::cpu : Device::gpu);
  }
}

/// A turn of a loop whose first step would be somewhat faster on the GPU, and whose reads would wait for it.
void step_and_read(Array& grid, int reads) {
  engine::stored(grid = grid * 0.5 + 1);
  for (int i = 0; i < reads; ++i) ASSERT_GE(grid(i, i).item<double>(), 1);
}

TEST_F(Placement, ALoopWhoseReadsCostMoreThanItsStepsGainKeepsToTheCpu) {
  const FakeGpu gpu;
  Array grid = grid_on_gpu(200);
  constexpr int turns = 5000;
  for (int turn = 0; turn < turns; ++turn) step_and_read(grid, 3);
  EXPECT_LT(counters().downloads, turns / 10);
}

TEST_F(Placement, ALoopReturnsToTheGpuOnceItStopsReading) {
  const FakeGpu gpu;
  Array grid = grid_on_gpu(200);
  for (int turn = 0; turn < 5000; ++turn) step_and_read(grid, 3);
  counters() = {};
  for (int turn = 0; turn < 5000; ++turn) step_and_read(grid, 0);
  EXPECT_GT(counters().gpu_calls, 3 * counters().cpu_calls);
}

TEST_F(Placement, SmallWritesThatOutweighTheStepBetweenThemBringItsDataHome) {
  const FakeGpu gpu;
  const Array source = grid_on_gpu(64);
  Array grid = grid_on_gpu(64);
  const auto turn = [&] {
    engine::stored(grid = grid * 0.5 + source);
    for (int edge = 0; edge < 4; ++edge) copy_row(grid);
  };
  {
    const Use use(Device::gpu);
    turn();
  }
  for (int step = 0; step < 1000; ++step) turn();
  EXPECT_EQ(grid.device(), Device::cpu);
}

void run_into_debt() {
  const engine::Ledger& ledger = engine::runtime().history.ledger;
  Array grid = grid_on_gpu(200);
  for (int turn = 0; turn < 5000 && !ledger.bars(0); ++turn) step_and_read(grid, 3);
  ASSERT_TRUE(ledger.bars(0));
}

TEST_F(Placement, LossesOnLightWorkDoNotKeepHeavyWorkFromTheGpu) {
  const FakeGpu gpu;
  const Array a = random_array({800, 800}, DType::float64, 1);
  eval(matmul(a, a));
  run_into_debt();
  EXPECT_EQ(matmul(a, a).device(), Device::gpu);
}

TEST_F(Placement, LossesOnLightWorkDoNotFetchEveryResultOfPinnedWork) {
  const FakeGpu gpu;
  run_into_debt();
  counters() = {};
  for (int turn = 0; turn < 1000; ++turn) engine::stored(grid_on_gpu(200) * 0.5 + 1);
  EXPECT_LT(counters().downloads, 100);
}

TEST_F(Placement, AnArrayThatCollectsManySmallResultsJoinsThemOnTheGpu) {
  const FakeGpu gpu;
  const Array source = grid_on_gpu(1500);
  Array rows = random_array({1000, 1500}, DType::float64, 1);
  const auto collect = [&] {
    for (std::int64_t i = 0; i < 1000; ++i) {
      const Array row = [&] {
        const Use use(Device::gpu);
        return engine::stored(source[i] * 2);
      }();
      rows.set({i}, row);
      engine::stored(rows);
    }
  };
  for (int round = 0; round < 4; ++round) collect();  // Long enough for its kernel to be compiled.
  EXPECT_EQ(counters().uploads, 1);
  counters() = {};
  collect();
  EXPECT_EQ(counters().downloads, 0);
  EXPECT_TRUE(same(rows, full({1000, 1500}, 2.0)));
}

TEST_F(Placement, AColumnCostsACacheLineForEachElement) {
  const Array matrix = random_array({20'000, 16}, DType::float64, 1);
  const auto predicted = [](const Array& x) { return *explain(x + 1).steps.back().cpu_seconds; };
  EXPECT_GT(predicted(matrix(Slice{}, 3)), 2 * predicted(random_array({20'000}, DType::float64, 2)));
}

TEST_F(Placement, ABroadcastDoesNotRepeatACostlyFunction) {
  const Array column = random_array({2000, 1}, DType::float64, 1);
  const Array spread = broadcast_to(exp(column), {2000, 50});
  EXPECT_EQ(explain(spread + 1).steps.front().description, "exp: (2000, 1) float64");
  EXPECT_TRUE(same(spread(whole, 49), exp(column)(whole, 0)));
}

TEST_F(Placement, ACompiledFunctionOfManySmallCallsEndsUpOnTheGpu) {
  const FakeGpu gpu;
  const Array a = eye(100);
  auto advance = compile([](Array x, const Array& matrix) {
    for (int step = 0; step < 100; ++step) x = matmul(matrix, x) * 0.5 + 1;
    return x;
  });
  Array x = zeros({100, 100});
  for (int round = 0; round < 100 && x.device() != Device::gpu; ++round) x = advance(x, a);
  EXPECT_EQ(x.device(), Device::gpu);
  EXPECT_TRUE(near(x, full({100, 100}, 2.0), 1e-15));
}

TEST_F(Placement, GainsOnTheGpuLetALimitedAmountOfNewDataMoveAtOnce) {
  const FakeGpu gpu;
  const Array a = random_array({1000, 1000}, DType::float32, 1);
  const auto doubled = [] { return (random_array({1'000'000}, DType::float64, 2) * 2).device(); };
  {
    const Use use(Device::gpu);
    doubled();  // Its kernel is compiled now.
  }
  EXPECT_EQ(doubled(), Device::cpu);
  for (int turn = 0; turn < 6; ++turn) eval(matmul(a, a) * 2);
  int moved = 0;
  while (moved < 100 && doubled() == Device::gpu) ++moved;
  EXPECT_GT(moved, 0);
  EXPECT_LT(moved, 100);
}

TEST_F(Placement, RepeatedSearchesOfHostDataEndUpOnTheGpu) {
  const FakeGpu gpu;
  Array x = random_array({2'000'000}, DType::float32, 2);
  x.set({1'234'567}, 2);
  for (int step = 0; step < 200; ++step) ASSERT_EQ(argmax(x).item<int>(), 1'234'567);
  EXPECT_GT(counters().cpu_calls, 0);
  EXPECT_GT(counters().gpu_calls, 100);
}

TEST_F(Placement, APinHoldsForWorkEvaluatedLater) {
  const FakeGpu gpu;
  Array pinned;
  {
    const Use outer(Device::gpu);
    pinned = ones({4}) + 1;
    const Use inner(Device::cpu);
    EXPECT_EQ(current_device(), Device::cpu);
  }
  EXPECT_EQ(current_device(), Device::automatic);
  EXPECT_EQ(pinned.device(), Device::gpu);
}

TEST_F(Placement, APinToAMissingGpuSaysWhy) {
  if (gpu_available()) GTEST_SKIP() << "this machine has a GPU";
  ASSERT_FALSE(info().no_gpu_reason.empty());
  EXPECT_TRUE(mentions(error_of<DeviceError>([] { const Use use(Device::gpu); }), {info().no_gpu_reason}));
  settings().device = Device::gpu;
  EXPECT_THROW(eval(ones({4}) + 1), DeviceError);
}

TEST_F(Placement, ReadingOneElementMovesOneElement) {
  const FakeGpu gpu;
  const Use use(Device::gpu);
  const Array x = arange(100'000.0) * 2;
  EXPECT_EQ(x[7].item<double>(), 14);
  EXPECT_EQ(counters().downloaded_bytes, sizeof(double));
}

TEST_F(Placement, AnElementHoldsNothingOfItsArray) {
  const FakeGpu gpu;
  for (const Device device : {Device::gpu, Device::automatic}) {
    Array x = [] {
      const Use use(Device::gpu);
      return copy(arange(100'000.0));
    }();
    const Use use(device);
    const Array element = x[7];
    EXPECT_TRUE(engine::is_sole_owner(x));
    x.set({7}, 0);
    EXPECT_EQ(element.item<double>(), 7);
  }
  EXPECT_LE(counters().downloaded_bytes, 2 * sizeof(double));
}

TEST_F(Placement, AMillionStepsCompileAFewKernelsInFlatMemory) {
  const FakeGpu gpu;
  const Use use(Device::gpu);
  Array x = zeros({4});
  for (int step = 0; step < 1'000'000; ++step) x = x + step;
  EXPECT_EQ(x[0].item<double>(), 499'999'500'000);
  EXPECT_LT(FakeGpu::state().compilations, 6);
  EXPECT_LT(FakeGpu::state().peak_bytes, 1000);
}

TEST_F(Placement, OldArraysAreEvictedAndKeepTheirValues) {
  const FakeGpu gpu(5 * mebibyte);
  const Use use(Device::gpu);
  std::vector<Array> arrays;
  for (int i = 0; i < 12; ++i) eval(arrays.emplace_back(full({mebibyte / 8}, i) + 1));
  EXPECT_GT(counters().evictions, 0);
  for (int i = 0; i < 12; ++i) EXPECT_EQ(min(arrays[i]).item<int>(), i + 1);
}

TEST_F(Placement, WorkTooLargeForTheGpuUsesTheCpuUnlessPinned) {
  const FakeGpu gpu(4 * mebibyte);
  const Array a = random_array({600, 600}, DType::float64, 3);
  EXPECT_TRUE(near(matmul(linalg::inv(a), a), eye(600), 1e-9));
  const Use use(Device::gpu);
  const Array pending = a + transpose(a);
  EXPECT_TRUE(mentions(error_of<OutOfMemory>([&] { eval(pending); }), {"2880000"}));
  EXPECT_EQ(sum(ones({2000})).item<int>(), 2000);
}

using GpuMemory = OnGpu;

[[noreturn]] void work_without_a_pool() {
  const Array a = random_array({1500, 1500}, DType::float64, 1);
  const bool right = near(matmul(linalg::inv(a), a), eye(1500), 1e-7);
  trim_memory();
  std::exit(right ? 0 : 1);
}

TEST_F(GpuMemory, ACardWithoutPoolsWorksThroughPlainAllocations) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The new process reads the variable.
  setenv("AMBIDEX_DISABLE", "memory_pool", 1);
  EXPECT_EXIT(work_without_a_pool(), ::testing::ExitedWithCode(0), "");
  unsetenv("AMBIDEX_DISABLE");
}

TEST_F(GpuMemory, ALimitEvictsAndThenFailsWithTheByteCounts) {
  settings().gpu_memory_limit = 64 * mebibyte;
  const Array first = ones({7 * mebibyte}) + 1;
  eval(first);
  EXPECT_EQ(sum(contiguous(ones({7 * mebibyte}))).item<std::size_t>(), 7 * mebibyte);
  EXPECT_EQ(sum(first).item<std::size_t>(), 14 * mebibyte);
  EXPECT_TRUE(mentions(error_of<OutOfMemory>([] { eval(ones({9 * mebibyte})); }),
                       {"75497472", "AMBIDEX_GPU_MEMORY_LIMIT", "67108864"}));
}

TEST_F(GpuMemory, TransfersOfAnySizeKeepEveryByte) {
  for (const std::int64_t size : {1, 70'000, 4'194'305, 50'000'001}) {
    // Repeats reuse pooled host blocks, which are then pinned.
    for (std::uint64_t round = 0; round < 3; ++round) {
      const Array x = random_array({size}, DType::uint8, round);
      EXPECT_TRUE(same(copy(x), x)) << size;
    }
  }
}

}  // namespace
}  // namespace ambidex::testing
