#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Cumulative);
AMBIDEX_LARGE_SUITE(LargeCumulative);

using Longs = std::vector<std::int64_t>;

/// Running totals along the middle of three axes, one element after another.
template <class T>
Array serial_totals(const Array& x, bool product) {
  std::vector<T> values = x.to_vector<T>();
  const std::int64_t inner = x.shape()[2];
  for (std::int64_t i = 0; i < x.size(); ++i) {
    if (i / inner % x.shape()[1] > 0)
      values[i] = product ? values[i - inner] * values[i] : values[i - inner] + values[i];
  }
  return asarray(values, x.shape());
}

TEST_P(Cumulative, MatchesASerialLoopForEveryTypeAndLayout) {
  for (const Shape& shape : {Shape{1, 9001, 1}, Shape{300, 5, 1}, Shape{2, 8200, 3}, Shape{2, 3, 1100}}) {
    for (const DType dtype : all_dtypes) {
      if (dtype == DType::boolean) continue;
      SCOPED_TRACE(std::string(to_string(dtype)) + to_string(shape));
      const Array x = random_array(shape, dtype, 2, -1e-3, 1e-3);
      const Array factors = is_integer(dtype) ? x | 1 : x + 1;
      const Array sums = cumulative_sum(x, 1, dtype);
      const Array products = cumulative_prod(factors, 1, dtype);
      if (is_integer(dtype)) {
        EXPECT_TRUE(same(sums, astype(serial_totals<std::uint64_t>(x, false), dtype)));
        EXPECT_TRUE(same(products, astype(serial_totals<std::uint64_t>(factors, true), dtype)));
      } else {
        // Rounding errors add up as a random walk of about 100 steps' length.
        const double tolerance = 200 * (itemsize(dtype) == (is_complex(dtype) ? 8 : 4) ? 0x1p-23 : 0x1p-52);
        EXPECT_TRUE(near(sums, serial_totals<std::complex<double>>(x, false), tolerance));
        EXPECT_TRUE(near(products, serial_totals<std::complex<double>>(factors, true), tolerance));
      }
    }
  }
}

TEST_P(Cumulative, FollowsTheStandardsOptions) {
  const Array flags = asarray({true, false, true});
  EXPECT_TRUE(same(cumulative_sum(flags, {}, {}, true), asarray(Longs{0, 1, 1, 2})));
  EXPECT_TRUE(same(cumulative_prod(asarray({2.0, 3.0}), 0, {}, true), asarray({1.0, 2.0, 6.0})));
  EXPECT_TRUE(all(cumulative_sum(ones({300}, DType::boolean), 0, DType::boolean)).item<bool>());
  EXPECT_THROW(cumulative_sum(zeros({2, 2})), ValueError);
  EXPECT_TRUE(same(diff(asarray({1, 4, 9, 16}), 0, 2, asarray(0, DType::int32)), asarray({2, 2, 2})));
  EXPECT_TRUE(same(diff(flags), asarray({true, true})));
}

TEST(CumulativeOnCpu, ThreadsChangeNoBit) {
  const Use use(Device::cpu);
  const Array x = random_array({300'001}, DType::float64, 3);
  const int threads = std::exchange(settings().threads, 1);
  const Array alone = cumulative_sum(x);
  settings().threads = 4;
  EXPECT_TRUE(same(cumulative_sum(x), alone));
  settings().threads = threads;
}

TEST_P(LargeCumulative, SinglePrecisionCountsPastItsLastWholeNumber) {
  constexpr std::int64_t length = 20'971'520;
  EXPECT_EQ(cumulative_sum(ones({length}, DType::float32))[-1].item<std::int64_t>(), length);
  EXPECT_EQ(cumulative_sum(ones({length, 2}, DType::float32), 0)(-1, 1).item<std::int64_t>(), length);
}

TEST_P(LargeCumulative, RunsPastTwoToTheThirtyOne) {
  Array x = zeros({(std::int64_t{1} << 31) + 5}, DType::uint8);
  x.set({0}, 3);
  x.set({-1}, 4);
  const Array totals = cumulative_sum(x, 0, DType::uint8);
  EXPECT_TRUE(all(totals[Slice{.stop = -1}] == 3).item<bool>());
  EXPECT_EQ(totals[-1].item<int>(), 7);
}

}  // namespace
}  // namespace ambidex::testing
