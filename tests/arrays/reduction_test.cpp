#include <cmath>

#include "base/shapes.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Reduction);
AMBIDEX_LARGE_SUITE(LargeReduction);

/// A serial loop in extended precision.
Array reference(const Array& x, AxisMask axes, long double start,
                long double (*combine)(long double, long double)) {
  const Shape kept = reduced_shape(x.shape(), axes, true);
  const Strides strides = broadcast_strides(kept, row_major_strides(kept), kept.size());
  std::vector<long double> totals(static_cast<std::size_t>(element_count(kept)), start);
  for (std::int64_t flat = 0; const double value : x.to_vector<double>()) {
    std::int64_t target = 0;
    std::int64_t rest = flat++;
    for (std::size_t axis = kept.size(); axis-- > 0; rest /= x.shape()[axis])
      target += rest % x.shape()[axis] * strides[axis];
    totals[target] = combine(totals[target], value);
  }
  return asarray(std::vector<double>(totals.begin(), totals.end()), reduced_shape(x.shape(), axes, false));
}

void expect_all_axes_match(const Array& x, double tolerance) {
  for (AxisMask mask = 0; mask < axis_bit(x.shape().size()); ++mask) {
    Shape axes;
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (has_axis(mask, axis)) axes.push_back(axis);
    }
    SCOPED_TRACE(to_string(x.shape()) + " along " + to_string(axes));
    const Array total = sum(x, axes);
    const Array largest = max(x, axes);
    eval(total, largest);
    EXPECT_TRUE(
        near(total, reference(x, mask, 0, [](long double a, long double b) { return a + b; }), tolerance));
    EXPECT_TRUE(
        near(largest,
             reference(x, mask, -INFINITY, [](long double a, long double b) { return std::max(a, b); }), 0));
  }
}

TEST_P(Reduction, Float32MatchesASerialLoopOverAnyAxes) {
  for (const Shape& shape : {Shape{100'003}, Shape{3, 40'000}, Shape{40'001, 3}, Shape{300, 516}, Shape{2, 5},
                             Shape{7, 33, 130}}) {
    expect_all_axes_match(random_array(shape, DType::float32, 1, 0, 1), 6e-7);
  }
}

TEST_P(Reduction, ViewsMatchASerialLoop) {
  const Array x = random_array({12, 50, 70}, DType::float64, 2, 0, 1);
  expect_all_axes_match(permute_dims(x, {2, 0, 1})(Slice{1, {}, 3}, whole, Slice{.step = -1}), 2e-15);
  expect_all_axes_match(broadcast_to(x(0, 0), {40, 70}), 2e-15);
}

TEST_P(Reduction, NarrowTypesAreSummedExactly) {
  for (const DType dtype : {DType::boolean, DType::int8, DType::uint32})
    expect_all_axes_match(random_array({130, 264}, dtype, 3), 0);
}

TEST_P(Reduction, NanPropagatesAndComesFirst) {
  const Array x = asarray<double>({NAN, 6, -2, NAN, 3});
  EXPECT_TRUE(std::isnan(min(x).item<double>()));
  EXPECT_EQ(argmin(x).item<int>(), 0);
  Array big = random_array({50'000}, DType::float32, 4);
  big.set({asarray({49'999, 777})}, NAN);
  EXPECT_TRUE(std::isnan(max(big).item<double>()));
  EXPECT_EQ(argmax(big).item<int>(), 777);
  EXPECT_TRUE(same(argmax(asarray({{1, 9, 9}, {4, 2, 4}}), 1), asarray<std::int64_t>({1, 0})));
}

TEST_P(Reduction, ProductsAndTruthsReduce) {
  EXPECT_EQ(prod(arange(1, 21)).item<std::int64_t>(), 2'432'902'008'176'640'000);
  EXPECT_EQ(prod(full({4002}, std::complex<double>(0, 1))).item<std::complex<double>>(), -1.0);
  EXPECT_TRUE(same(all(reshape(arange(6000), {2, 3000}), 1), asarray({false, true})));
  EXPECT_TRUE(any(arange(6000) == 5999).item<bool>());
  EXPECT_EQ(mean(arange(5)).item<double>(), 2);
}

TEST_P(Reduction, EmptyAxesHaveIdentitiesButNoExtremes) {
  EXPECT_TRUE(same(sum(zeros({0, 3}), 0), zeros({3})));
  EXPECT_TRUE(same(prod(zeros({2, 0}), 1, true), ones({2, 1})));
  EXPECT_TRUE(std::isnan(mean(zeros({0})).item<double>()));
  EXPECT_EQ(max(zeros({0, 3}), 1).shape(), Shape{0});
  EXPECT_THROW(max(zeros({0, 3}), 0), ShapeError);
  EXPECT_TRUE(mentions(error_of<AxisError>([] { sum(ones({2}), 1); }), {"sum", "axis 1"}));
  EXPECT_THROW(sum(ones({2, 2}), {0, -2}), AxisError);
}

TEST_P(LargeReduction, ColumnMeansOfManyOnesAreExactInEitherOrder) {
  constexpr std::int64_t rows = 20'971'520;
  EXPECT_TRUE(same(mean(contiguous(ones({rows, 2}, DType::float32)), 0), ones({2}, DType::float32)));
  EXPECT_TRUE(
      same(mean(transpose(contiguous(ones({2, rows}, DType::float32))), 0), ones({2}, DType::float32)));
}

TEST_P(LargeReduction, CountsBeyond32BitsWork) {
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 5;
  const Array row = contiguous(ones({count / 3}, DType::uint8));
  EXPECT_EQ(sum(broadcast_to(row, {3, count / 3}), {}, false, DType::uint8).item<int>(), count % 256);
}

}  // namespace
}  // namespace ambidex::testing
