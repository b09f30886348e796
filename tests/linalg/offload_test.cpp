// The core's side of the drop-in BLAS. tests/package/drop_in_test.sh runs the reference testers through it.
#include <bit>
#include <cmath>
#include <numeric>

#include "backend/blas_call.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using backend::BlasCall;
using backend::BlasRoutine;
using Route = backend::BlasOutcome::Route;

constexpr std::array every_routine = {BlasRoutine::gemm,  BlasRoutine::syrk, BlasRoutine::trsm,
                                      BlasRoutine::getrf, BlasRoutine::gesv, BlasRoutine::getri,
                                      BlasRoutine::potrf};

/// A caller's memory: three positive definite matrices, with a row of NaN below each.
struct CallerMemory {
  static constexpr std::int64_t order = 70;
  static constexpr std::int64_t leading = order + 1;
  static constexpr std::int64_t each = leading * order;

  CallerMemory() {
    for (std::int64_t at = 0; at < 3 * each; ++at) {
      const std::int64_t i = at % leading;
      const std::int64_t j = at % each / leading;
      const std::int64_t which = at / each;
      if (i < order) values[at] = i == j ? order : std::sin(static_cast<double>(i * j + which));
    }
    std::iota(pivots.begin(), pivots.end(), 1);
  }

  Route run(BlasRoutine routine, bool forced = true) {
    const auto matrix = [&](std::int64_t which, bool is_used) {
      return is_used ? backend::CallerMatrix{&values[which * each], order, order, leading}
                     : backend::CallerMatrix();
    };
    const bool is_product = routine <= BlasRoutine::syrk;
    const BlasCall call = {.routine = routine,
                           .dtype = DType::float64,
                           .a = matrix(0, true),
                           .b = matrix(1, routine == BlasRoutine::gemm || routine == BlasRoutine::trsm ||
                                              routine == BlasRoutine::gesv),
                           .c = matrix(2, is_product),
                           .alpha = routine <= BlasRoutine::trsm ? &factor : nullptr,
                           .beta = is_product ? &factor : nullptr,
                           .pivots = pivots.data(),
                           .upper = true,
                           .multiply_adds = order * order * order,
                           .forced = forced};
    return ambidex_offload_1(&call).route;
  }

  bool operator==(const CallerMemory& other) const {
    const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
    return std::ranges::equal(values, other.values, {}, bits, bits) && pivots == other.pivots;
  }

  std::vector<double> values = std::vector<double>(3 * each, NAN);
  std::vector<std::int32_t> pivots = std::vector<std::int32_t>(order);
  double factor = 0.5;
};

using Offload = Isolated;

TEST_F(Offload, AGpuThatFailsAtAnyPointLeavesTheOperandsAsTheyWere) {
  for (const BlasRoutine routine : every_routine) {
    CallerMemory expected;
    {
      const Use use(Device::cpu);
      ASSERT_EQ(expected.run(routine), Route::forced);
    }
    const FakeGpu gpu;
    const Use use(Device::gpu);
    Route route = Route::returned;
    std::int64_t allocations = 0;
    for (; route == Route::returned; ++allocations) {
      ASSERT_LT(allocations, 100);
      FakeGpu::allocations_left = allocations;
      CallerMemory memory;
      route = memory.run(routine);
      FakeGpu::allocations_left = -1;
      EXPECT_TRUE(memory == (route == Route::moved ? expected : CallerMemory())) << static_cast<int>(routine);
    }
    EXPECT_EQ(route, Route::moved);
    EXPECT_GT(allocations, 1);
  }
}

TEST_F(Offload, ValuesThatAreNotFiniteGoToTheProgramsOwnLibrary) {
  for (const BlasRoutine routine : every_routine) {
    for (const double value : {NAN, INFINITY}) {
      CallerMemory memory;
      memory.values[5 * CallerMemory::leading + 3] = value;
      const CallerMemory before = memory;
      EXPECT_EQ(memory.run(routine), Route::returned) << static_cast<int>(routine);
      EXPECT_TRUE(memory == before);
    }
  }
}

TEST_F(Offload, TheOtherTriangleIsNeitherReadNorWritten) {
  for (const auto& [routine, which] :
       {std::pair(BlasRoutine::trsm, 0), {BlasRoutine::potrf, 0}, {BlasRoutine::syrk, 2}}) {
    CallerMemory memory;
    double& below = memory.values[which * CallerMemory::each + 3 * CallerMemory::leading + 5];
    below = -INFINITY;
    EXPECT_NE(memory.run(routine), Route::returned);
    EXPECT_EQ(below, -INFINITY);
    EXPECT_FALSE(memory == CallerMemory());
  }
}

TEST_F(Offload, PivotsOutOfRangeAreNotFollowed) {
  CallerMemory memory;
  memory.pivots[4] = 1'000'000;
  EXPECT_EQ(memory.run(BlasRoutine::getri), Route::returned);
}

TEST_F(Offload, OnlyACallThatRepaysItsCopiesMoves) {
  const ColdGpu gpu({"NVIDIA H100", 90, 132 * 128, 1.98e9, 3.35e12, 2});
  const Use use(Device::automatic);
  CallerMemory memory;
  EXPECT_EQ(memory.run(BlasRoutine::gemm, false), Route::kept);
  EXPECT_TRUE(memory == CallerMemory());
  EXPECT_FALSE(gpu.start.has_begun);

  // The stand-in would take too long over a product that is really this much work.
  std::vector<double> c(4, NAN);
  std::vector<double> a = {1, 2, 3, 4};
  const double one = 1;
  const double zero = 0;
  const BlasCall call = {.routine = BlasRoutine::gemm,
                         .dtype = DType::float64,
                         .a = {a.data(), 2, 2, 2},
                         .b = {a.data(), 2, 2, 2},
                         .c = {c.data(), 2, 2, 2},
                         .alpha = &one,
                         .beta = &zero,
                         .multiply_adds = 1e13};
  EXPECT_EQ(ambidex_offload_1(&call).route, Route::moved);
  EXPECT_EQ(c, (std::vector<double>{7, 10, 15, 22}));
}

}  // namespace
}  // namespace ambidex::testing
