// Rolled, padded and joined arrays within fused kernels, beside gathers of the same elements.
#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Shifts);

std::uint64_t launches_for(const Array& x) {
  engine::Counters& counters = engine::runtime().counters;
  counters = {};
  eval(x);
  return counters.cpu_calls + counters.gpu_calls;
}

Array rolled_by_gather(const Array& x, std::int64_t shift, int axis) {
  return take(x, (arange(x.shape()[axis]) - shift) % x.shape()[axis], axis);
}

Array padded_by_gather(Array x, const Shape& before, const Shape& after, PadMode mode) {
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    const Array places = arange(-before[axis], extent + after[axis]);
    const Array nearest = clip(places, 0, extent - 1);
    x = moveaxis(take(x, mode == PadMode::wrap ? places % extent : nearest, axis), axis, -1);
    if (mode == PadMode::constant) x = where(places == nearest, x, zeros({}, x.dtype()));
    x = moveaxis(x, -1, axis);
  }
  return x;
}

TEST_P(Shifts, RollsOfAnyLayoutAreReadInPlace) {
  for (const DType dtype : {DType::uint8, DType::float32, DType::complex128}) {
    const Array grid = random_array({7, 23, 41}, dtype, 1);
    for (const Array& x : {grid, permute_dims(grid, {2, 0, 1}), grid(whole, Slice{.step = -2})}) {
      for (int axis = 0; axis < 3; ++axis) {
        for (const std::int64_t shift : {1, -3, 100})
          EXPECT_TRUE(same(roll(x, {shift}, axis), rolled_by_gather(x, shift, axis)));
      }
      EXPECT_TRUE(
          same(roll(roll(x, {2, -1}, {0, 2}), {5}, 0), rolled_by_gather(rolled_by_gather(x, 7, 0), -1, 2)));
    }
  }
}

TEST_P(Shifts, APeriodicStencilIsOneLaunch) {
  const Array x = random_array({37, 1500}, DType::float64, 2);
  const auto laplacian = [&](const auto& moved) {
    return moved(1, 0) + moved(-1, 0) + moved(1, 1) + moved(-1, 1) - 4 * x;
  };
  const auto by_roll = [&](std::int64_t shift, int axis) { return roll(x, {shift}, axis); };
  const Array expected =
      laplacian([&](std::int64_t shift, int axis) { return rolled_by_gather(x, shift, axis); });
  const Array fused = laplacian(by_roll);
  EXPECT_EQ(launches_for(fused), 1);
  EXPECT_TRUE(same(fused, expected));
  for (const Axes& axes : {Axes(0), Axes(1), Axes()}) {
    const Array largest = max(laplacian(by_roll), axes);
    EXPECT_EQ(launches_for(largest), 1);
    EXPECT_TRUE(same(largest, max(expected, axes)));
  }
}

TEST_P(Shifts, SlicesOfAPaddedArrayNeverStoreIt) {
  const Array x = random_array({45, 700}, DType::float32, 3);
  for (const PadMode mode : {PadMode::constant, PadMode::edge, PadMode::wrap}) {
    const auto stencil = [](const Array& p) {
      return p(Slice{.stop = -3}, Slice{2, -1}) - p(Slice{3}, Slice{.stop = -3}) * p(Slice{1, -2}, Slice{3});
    };
    const Array expected = padded_by_gather(x, {1, 2}, {2, 1}, mode);
    const Array padded = pad(x, {1, 2}, {2, 1}, mode);
    const Array fused = stencil(padded);
    EXPECT_EQ(launches_for(fused), 1);
    EXPECT_TRUE(same(fused, stencil(expected)));
    EXPECT_TRUE(same(padded[0], expected[0]));
    EXPECT_TRUE(same(padded, expected));
  }
}

TEST_P(Shifts, MarginsMayBeWiderThanTheArray) {
  for (const Shape& shape : {Shape{1, 900}, Shape{3, 500}, Shape{900, 1}}) {
    const Array x = random_array(shape, DType::int16, 4);
    for (const PadMode mode : {PadMode::constant, PadMode::edge, PadMode::wrap}) {
      for (const Shape& widths : {Shape{1, 0}, Shape{3, 1}, Shape{7, 2}})
        EXPECT_TRUE(same(pad(x, widths, {2, 1}, mode), padded_by_gather(x, widths, {2, 1}, mode)));
    }
  }
}

TEST_P(Shifts, AJoinOnTheGpuFusesIntoItsReader) {
  const Array x = copy(random_array({3, 4000}, DType::float64, 5));
  const std::uint64_t before = engine::runtime().counters.gpu_calls;
  const Array turned =
      concat({x(whole, Slice{3999}), x(whole, Slice{0, 7}), x(whole, Slice{7, 3999})}, 1) - x;
  EXPECT_EQ(engine::runtime().counters.gpu_calls, before);
  EXPECT_EQ(launches_for(turned), 1);
  EXPECT_TRUE(same(turned, rolled_by_gather(x, 1, 1) - x));
  const Array zero = copy(full({2000}, -0.0));
  EXPECT_TRUE(same(concat({zero, zero}), full({4000}, -0.0)));
}

TEST_P(Shifts, ShortRunsInterleave) {
  for (const DType dtype : {DType::uint8, DType::float32, DType::complex128}) {
    const Array x = copy(random_array({5001, 3}, dtype, 5));
    EXPECT_TRUE(same(stack(unstack(x, 1), 1), x));
    EXPECT_TRUE(same(stack({x(whole, 2), x(whole, 0)}, -1), x(whole, Slice{.step = -2})));
    EXPECT_TRUE(same(concat({x(whole, Slice{1}), x(whole, Slice{0, 1})}, 1), rolled_by_gather(x, -1, 1)));
  }
}

TEST_P(Shifts, CrossProductsFollowTheirComponentsAlongAnyAxis) {
  const Array a = copy(random_array({2001, 3}, DType::int64, 1) % 100);
  const Array b = copy(random_array({2001, 3}, DType::int64, 2) % 100);
  const Array product = linalg::cross(a, b);
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    EXPECT_TRUE(same(product(whole, i), a(whole, j) * b(whole, k) - a(whole, k) * b(whole, j)));
  }
  EXPECT_TRUE(same(linalg::cross(transpose(a), transpose(b), 0), transpose(product)));
}

TEST_P(Shifts, WritesDoNotChangeWhatWasShifted) {
  Array x = copy(random_array({60, 70}, DType::int64, 6));
  const Array before = copy(x);
  const Array held = roll(x, {1}, 0);
  x.set({Slice{1, -1}}, roll(x[Slice{1, -1}], {1}, 1));
  EXPECT_TRUE(same(x[Slice{1, -1}], rolled_by_gather(before, 1, 1)[Slice{1, -1}]));
  EXPECT_TRUE(same(held, rolled_by_gather(before, 1, 0)));
}

}  // namespace
}  // namespace ambidex::testing
