#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Statistics);

using Longs = std::vector<std::int64_t>;
constexpr double missing = NAN;

TEST_P(Statistics, VarianceKeepsItsDigitsFarFromZero) {
  const Array x = tile(asarray({4.0, 7.0, 13.0, 16.0}), {1000}) + 1e9;
  EXPECT_EQ(var(x).item<double>(), 22.5);
  EXPECT_EQ(stddev(asarray({1, 3, 5}), {}, false, 1).item<double>(), 2);
  EXPECT_EQ(var(asarray({std::complex(3.0, 4.0), std::complex(-3.0, -4.0)})).item<double>(), 25);
  EXPECT_TRUE(std::isnan(var(asarray({1.0, 2.0}), {}, false, 2).item<double>()));
}

TEST_P(Statistics, NanIsSkippedOnlyOnRequest) {
  const Array x =
      asarray({{missing, 6.0, -2.0, missing, 2.0}, {missing, missing, missing, missing, missing}});
  EXPECT_TRUE(same(nansum(x, 1), asarray({6.0, 0.0})));
  EXPECT_TRUE(same(nanprod(x, 1), asarray({-24.0, 1.0})));
  EXPECT_TRUE(same(nanmean(x, 1), asarray({2.0, missing})));
  EXPECT_TRUE(same(nanstddev(x, 1, false, 1), asarray({4.0, missing})));
  EXPECT_TRUE(same(nanmin(x, 1), asarray({-2.0, missing})));
  EXPECT_TRUE(same(nanmax(x, 1), asarray({6.0, missing})));
  EXPECT_TRUE(same(nanmedian(x, 1), asarray({2.0, missing})));
  EXPECT_TRUE(same(median(x, 1), asarray({missing, missing})));
  EXPECT_EQ(nanargmin(x).item<int>(), 2);
  EXPECT_EQ(argmin(x).item<int>(), 0);
  EXPECT_THROW(nanargmax(x, 1), ValueError);
  EXPECT_EQ(count_nonzero(x).item<int>(), 10);
}

TEST_P(Statistics, TheFirstExtremeOfALongRunIsFoundInAnyBlock) {
  constexpr std::int64_t length = 100'003;
  Array x = random_array({3, length}, DType::float32, 1);
  x.set({0, asarray({70'000, 129, 128})}, 2);
  x.set({1, -1}, 2);
  x.set({2, asarray({-1, -10})}, missing);
  EXPECT_TRUE(same(argmax(x, 1), asarray(Longs{128, length - 1, length - 10})));
  EXPECT_EQ(argmin(x).item<std::int64_t>(), 3 * length - 10);
}

TEST_P(Statistics, TheFirstExtremeOfAVeryLongRunOfBytesIsFound) {
  constexpr std::int64_t length = (1 << 25) + 3;
  Array x = zeros({length}, DType::int8);
  x.set({asarray({length - 1, length - 200})}, 1);
  EXPECT_EQ(argmax(x).item<std::int64_t>(), length - 200);
}

TEST_P(Statistics, RowsAndColumnsHaveTheSameFirstExtremes) {
  for (const DType dtype :
       {DType::boolean, DType::int8, DType::uint16, DType::int64, DType::float32, DType::float64}) {
    for (const std::int64_t length : {1, 7, 33, 515, 2051, 140'001}) {
      // Few distinct values make ties, and the zeros have both signs.
      Array x = astype(round(pow(random_array({4, length}, DType::float64, length), 101) * 40), dtype);
      x.set({1}, 0);
      if (is_floating(dtype)) x.set({2, asarray({length / 2, length - 1})}, missing);
      const Array rows = copy(x);
      const Array columns = copy(transpose(x));
      EXPECT_TRUE(same(argmax(rows, 1), argmax(columns, 0))) << to_string(dtype) << length;
      EXPECT_TRUE(same(argmin(rows, 1), argmin(columns, 0))) << to_string(dtype) << length;
      EXPECT_TRUE(same(argmax(rows), argmax(transpose(columns)))) << to_string(dtype) << length;
    }
  }
}

TEST_P(Statistics, QuantilesInterpolateAndComeFirst) {
  const Array x = asarray({{7, 1, 3, 5}, {0, 0, 40, 20}});
  EXPECT_TRUE(
      same(quantile(x, asarray({0.0, 0.25, 1.0}), 1), asarray({{1.0, 0.0}, {2.5, 0.0}, {7.0, 40.0}})));
  EXPECT_TRUE(same(median(x, {}, true), full({1, 1}, 4.0)));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { quantile(x, 50); }), {"quantile", "50"}));
}

TEST_P(Statistics, HistogramClosesItsLastBin) {
  const Array x = tile(asarray({0.0, 1.0, 1.5, 3.0, 3.5, -1.0, missing}), {300});
  EXPECT_TRUE(same(histogram(x, 3, std::pair(0.0, 3.0)).counts, asarray(Longs{300, 600, 300})));
  EXPECT_TRUE(same(histogram(x, asarray({0, 1, 4}), full_like(x, 0.5)).counts, asarray({150.0, 600.0})));
  EXPECT_TRUE(same(histogram(asarray({2, 2}), 2).edges, asarray({1.5, 2.0, 2.5})));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { histogram(x); }), {"histogram", "nan"}));
}

TEST_P(Statistics, InterpolationHoldsItsEnds) {
  const Array points = asarray({0, 2, 3});
  const Array values = asarray({10.0, 20.0, -4.0});
  const Array x = asarray({-1.0, 0.0, 0.5, 2.5, 3.0, 9.0, missing});
  EXPECT_TRUE(same(interp(x, points, values), asarray({10.0, 10.0, 12.5, 8.0, -4.0, -4.0, missing})));
  EXPECT_TRUE(same(interp(x, points, values, 1, 2), asarray({1.0, 10.0, 12.5, 8.0, -4.0, 2.0, missing})));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { interp(x, values, values); }), {"20 at 1", "-4"}));
}

}  // namespace
}  // namespace ambidex::testing
