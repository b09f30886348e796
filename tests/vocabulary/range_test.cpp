// Totals and statistics whose results fit their type, although a careless way to them would not.
#include <cmath>
#include <limits>
#include <random>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Range);
AMBIDEX_LARGE_SUITE(LargeRange);

struct Limits {
  DType dtype;
  DType complex;
  double top;  ///< The largest power of two.
  double largest;
  double epsilon;
};
constexpr std::array<Limits, 2> precisions = {
    {{DType::float32, DType::complex64, 0x1p127, std::numeric_limits<float>::max(), 0x1p-23},
     {DType::float64, DType::complex128, 0x1p1023, std::numeric_limits<double>::max(), 0x1p-52}}};

// Multiples of 4 that are reduced at once, in one tile, and in several.
constexpr std::array<std::int64_t, 3> run_lengths = {12, 1500, 21'000};

/// Calls `check` with three copies of the vector as stored rows, and then as stored columns, and their axis.
void in_rows_and_columns(const Array& vector, const std::function<void(const Array&, int)>& check) {
  SCOPED_TRACE(std::string(to_string(vector.dtype())) + to_string(vector.shape()));
  check(contiguous(broadcast_to(vector, {3, vector.size()})), 1);
  check(contiguous(broadcast_to(expand_dims(vector, 1), {vector.size(), 3})), 0);
}

/// Calls `check` with the limits of each precision, and the places in a run of each length.
void for_each_run(const std::function<void(const Limits&, const Array& places)>& check) {
  for (const Limits& limits : precisions) {
    for (const std::int64_t length : run_lengths) check(limits, contiguous(arange(length)));
  }
}

/// `a` where `first` holds, and `b` elsewhere.
Array either(const Array& first, double a, double b, DType dtype) {
  return contiguous(astype(where(first, a, b), dtype));
}

::testing::AssertionResult all_near(const Array& actual, std::complex<double> expected,
                                    double tolerance = 0) {
  for (const std::complex<double> value : actual.to_vector<std::complex<double>>()) {
    const double bound = std::isinf(std::abs(expected)) ? 0 : tolerance * std::abs(expected);
    if (value != expected && !(std::abs(value - expected) <= bound))
      return ::testing::AssertionFailure() << value << " is not " << expected;
  }
  return ::testing::AssertionSuccess();
}

TEST_P(Range, AZeroFactorOutweighsAnOverflow) {
  EXPECT_EQ(prod(arange(400.0)).item<double>(), 0);
  EXPECT_TRUE(all_near(cumulative_prod(arange(100'000.0)), 0));
  EXPECT_TRUE(all_near(prod(flip(arange(100'000.0))), 0));
  EXPECT_TRUE(all_near(nanprod(astype(arange(400), DType::complex64)), 0));
}

TEST_P(Range, ProductsComeBackFromBeyondTheRange) {
  for_each_run([](const Limits& limits, const Array& places) {
    for (const Array& first : {places % 2 == 0, places < places.size() / 2, places >= places.size() / 2}) {
      const Array factors = either(first, limits.top / 4, 4 / limits.top, limits.dtype);
      in_rows_and_columns(factors, [](const Array& x, int axis) { EXPECT_TRUE(all_near(prod(x, axis), 1)); });
      const Array turned = astype(factors, limits.complex) * std::complex<double>(0, 1);
      in_rows_and_columns(turned, [](const Array& x, int axis) { EXPECT_TRUE(all_near(prod(x, axis), 1)); });
    }
  });
}

TEST_P(Range, ASubnormalPartialProductCostsNoDigits) {
  for (const Limits& limits : precisions) {
    const double small = (1 + 0x1p-10) * std::sqrt(2 / limits.top) * std::sqrt(limits.epsilon) * 8;
    const Array x = astype(asarray({small, small, 1 / small, 1 / small}), limits.dtype);
    EXPECT_TRUE(all_near(prod(x), 1, 4 * limits.epsilon));
    EXPECT_TRUE(all_near(cumulative_prod(x)(-1), 1, 4 * limits.epsilon));
  }
}

TEST_P(Range, RunningProductsAreRightWhereverTheyFit) {
  for_each_run([](const Limits& limits, const Array& places) {
    const std::int64_t length = places.size();
    const double factor = std::sqrt(limits.top / 2);
    const Array powers = minimum(places + 1, length - 1 - places);
    for (const bool rises : {true, false}) {
      const double step = rises ? factor : 1 / factor;
      const Array beyond = where(powers == 2, step * step, rises ? HUGE_VAL : 0.0);
      const Array expected =
          astype(where(powers < 2, either(powers == 0, 1, step, DType::float64), beyond), limits.dtype);
      const Array factors = either(places < length / 2, step, 1 / step, limits.dtype);
      in_rows_and_columns(factors, [&](const Array& x, int axis) {
        EXPECT_TRUE(same(moveaxis(cumulative_prod(x, axis), axis, 1), broadcast_to(expected, {3, length})));
      });
      EXPECT_TRUE(all(cumulative_prod(astype(factors, limits.complex)) == astype(expected, limits.complex))
                      .item<bool>());
    }
  });
}

/// Signed powers of two that wander far beyond the range and back, with their exact running products. Some
/// factors are subnormal, and some of the runs hold a zero, an Inf or both.
std::pair<Array, Array> wandering_products(const Limits& limits, std::int64_t runs, std::int64_t length) {
  const int top = std::ilogb(limits.top);
  std::mt19937 generator(7);
  std::vector<double> factors;
  std::vector<double> products;
  for (std::int64_t run = 0; run < runs; ++run) {
    std::vector<int> exponents(length);
    for (std::int64_t i = 0; i < length / 2; ++i) {
      const int size = static_cast<int>(generator() % (run % 2 == 0 ? 8 : top));
      exponents[i] = run % 4 < 2 ? -size : size;
      exponents[length - 1 - i] = -exponents[i];
    }
    exponents[1] = run % 3 == 0 ? -top - 3 : exponents[1];
    double fraction = 1;
    int exponent = 0;
    for (std::int64_t i = 0; i < length; ++i) {
      double unit = generator() % 2 == 0 ? 1 : -1;
      if (run % 5 == 4 && i == length / 3) unit = 0;
      if (run % 7 >= 5 && i == length / 2) unit = HUGE_VAL;
      factors.push_back(std::ldexp(unit, exponents[i]));
      products.push_back(std::ldexp(fraction *= unit, exponent += exponents[i]));
    }
  }
  return {astype(asarray(factors, {runs, length}), limits.dtype),
          astype(asarray(products, {runs, length}), limits.dtype)};
}

TEST_P(Range, ProductsThatWanderOutOfRangeStayExact) {
  for (const Limits& limits : precisions) {
    for (const Shape& shape :
         {Shape{21, 5}, Shape{23, 45}, Shape{70, 601}, Shape{3, 50'001}, Shape{4100, 37}}) {
      SCOPED_TRACE(std::string(to_string(limits.dtype)) + to_string(shape));
      const auto [rows, products] = wandering_products(limits, shape[0], shape[1]);
      const Array columns = contiguous(moveaxis(rows, 0, 1));
      EXPECT_TRUE(same(prod(contiguous(rows), 1), products(ellipsis, -1)));
      EXPECT_TRUE(same(prod(columns, 0), products(ellipsis, -1)));
      EXPECT_TRUE(same(cumulative_prod(rows, 1), products));
      EXPECT_TRUE(same(cumulative_prod(columns, 0), moveaxis(products, 0, 1)));
    }
  }
}

TEST_P(Range, PooledMeansOfHugeAndTinyValues) {
  for (const Limits& limits : precisions) {
    for (const double size : {limits.top, 2 * limits.epsilon / limits.top}) {
      for (const std::int64_t side : {8, 150}) {
        const Array x = contiguous(full({2, side, side}, size, limits.dtype));
        for (const signal::Pair window : {signal::Pair(2), {3, 3}, {1, 3}, {3, 1}, {4, 4}}) {
          EXPECT_TRUE(all_near(signal::mean_pool2d(x, window), size));
          EXPECT_TRUE(all_near(signal::mean_pool2d(-x, window, 1), -size));
        }
      }
    }
  }
}

TEST_P(Range, SumsCancelInAnyOrder) {
  for_each_run([](const Limits& limits, const Array& places) {
    for (const Array& first : {places % 2 == 0, places < places.size() / 2}) {
      const Array terms = either(first, limits.top, -limits.top, limits.dtype);
      const Array expected = astype(cumulative_sum(where(first, 1, -1)), limits.dtype) * limits.top;
      in_rows_and_columns(terms, [&](const Array& x, int axis) {
        EXPECT_TRUE(all_near(sum(x, axis), 0));
        EXPECT_TRUE(all(moveaxis(cumulative_sum(x, axis), axis, 1) == expected).item<bool>());
      });
      EXPECT_TRUE(all_near(sum(astype(terms, limits.complex)), 0));
    }
  });
}

TEST_P(Range, MeansOfHugeAndTinyValues) {
  EXPECT_TRUE(all_near(mean(full({1'000'000}, 1e33, DType::float32)), 1e33, 8 * 0x1p-23));
  for_each_run([](const Limits& limits, const Array& places) {
    for (const double size : {limits.top, limits.largest, 4 * limits.epsilon / limits.top}) {
      in_rows_and_columns(either(places >= 0, size, 0, limits.dtype), [&](const Array& x, int axis) {
        EXPECT_TRUE(all_near(mean(x, axis), size, 8 * limits.epsilon));
      });
      in_rows_and_columns(either(places % 3 == 1, size, NAN, limits.dtype), [&](const Array& x, int axis) {
        EXPECT_TRUE(all_near(nanmean(x, axis), size, 8 * limits.epsilon));
      });
    }
    const std::complex<double> z(limits.top, -limits.top / 2);
    EXPECT_TRUE(all_near(mean(full(places.shape(), z, limits.complex)), z));
    EXPECT_TRUE(all_near(nanmean(full(places.shape(), z, limits.complex)), z));
  });
}

TEST_P(Range, SpreadsOfHugeAndTinyValues) {
  EXPECT_TRUE(all_near(stddev(asarray({-3e-25F, 3e-25F})), 3e-25F));
  for_each_run([](const Limits& limits, const Array& places) {
    const double root = std::sqrt(limits.top / 2);
    const double tolerance = 4 * limits.epsilon;
    for (const double size : {limits.top, root, 1 / root, 1 / limits.top}) {
      // The mean is -size / 2, so that a deviation is larger than any value.
      const Array values = either(places % 4 == 0, size, -size, limits.dtype);
      const double deviation = std::sqrt(0.75) * size;
      const auto variance = astype(asarray(0.75 * size * size), limits.dtype).item<double>();
      in_rows_and_columns(values, [&](const Array& x, int axis) {
        EXPECT_TRUE(all_near(stddev(x, axis), deviation, tolerance));
        EXPECT_TRUE(all_near(var(x, axis), variance, tolerance));
      });
      const Array gapped = concat({values, full({5}, NAN, limits.dtype)});
      EXPECT_TRUE(all_near(nanstddev(gapped), deviation, tolerance));
      EXPECT_TRUE(all_near(nanvar(gapped), variance, tolerance));
      EXPECT_TRUE(all_near(stddev(values * std::complex<double>(0.75, 1)), 1.25 * deviation, 2 * tolerance));
    }
    EXPECT_TRUE(
        all_near(stddev(astype(asarray({1.5, -1.5, -1.5, -1.5}) * limits.top, limits.dtype), {}, false, 1),
                 1.5 * limits.top, tolerance));
  });
}

TEST_P(Range, ConstantDataHasNoSpread) {
  for (const Limits& limits : precisions) {
    for (const std::int64_t length : {3, 777, 100'003}) {
      for (const double value : {0.1, -1e10 / 3, limits.largest / 3, 1000.1 / limits.top}) {
        SCOPED_TRACE(value);
        const Array values = full({length}, value, limits.dtype);
        in_rows_and_columns(values, [](const Array& x, int axis) {
          EXPECT_TRUE(all_near(stddev(x, axis), 0));
          EXPECT_TRUE(all_near(var(x, axis, false, 1), 0));
        });
        EXPECT_TRUE(all_near(nanstddev(concat({full({2}, NAN, limits.dtype), values})), 0));
        EXPECT_TRUE(all_near(stddev(values * std::complex<double>(1, 0.7)), 0));
      }
    }
  }
}

TEST_P(Range, TheRoundingOfTheMeanIsNoPartOfTheSpread) {
  for (const Limits& limits : precisions) {
    const Array x = either(arange(3000) % 3 == 0, 1 + limits.epsilon, 1, limits.dtype);
    EXPECT_TRUE(all_near(stddev(x), std::sqrt(2.0) / 3 * limits.epsilon, 16 * limits.epsilon));
  }
}

TEST_P(Range, InfAndNanInTheDataStillCount) {
  for_each_run([](const Limits& limits, const Array& places) {
    const Array x = either(places == 7, -HUGE_VAL, limits.top, limits.dtype);
    EXPECT_TRUE(all_near(sum(x), -HUGE_VAL));
    EXPECT_TRUE(all_near(mean(x), -HUGE_VAL));
    EXPECT_TRUE(all_near(nanmean(where(places == 9, NAN, x)), -HUGE_VAL));
    EXPECT_TRUE(all_near(cumulative_sum(x)(-1), -HUGE_VAL));
    EXPECT_TRUE(all_near(prod(where(places == 7, x, 1 / x)), -HUGE_VAL));
    EXPECT_TRUE(std::isnan(prod(where(places == 9, 0, x)).item<double>()));
    EXPECT_TRUE(std::isnan(stddev(x).item<double>()));
    EXPECT_TRUE(std::isnan(nanvar(x).item<double>()));
    EXPECT_TRUE(std::isnan(mean(where(places == 9, NAN, x)).item<double>()));
  });
}

TEST_P(Range, FusedPairsKeepTheirRange) {
  for (const Limits& limits : precisions) {
    const Array targets = contiguous(astype(arange(600) % 2 * 2 - 1, limits.dtype));
    const Array first = arange(700) < 350;
    const auto pairs = [&](double a, double b) {
      return expand_dims(targets, 1) * either(first, a, b, limits.dtype);
    };
    EXPECT_TRUE(same(mean(pairs(limits.top, limits.top / 2), 1), targets * (0.75 * limits.top)));
    EXPECT_TRUE(all_near(prod(pairs(4 / limits.top, limits.top / 4), 1), 1));
    EXPECT_TRUE(
        all_near(stddev(pairs(4 / limits.top, -4 / limits.top), 1), 4 / limits.top, 4 * limits.epsilon));
  }
}

TEST_P(LargeRange, RunsThatThreadsOrBlocksShare) {
  constexpr std::int64_t length = 1 << 20;
  for (const Limits& limits : precisions) {
    for (const Shape& shape : {Shape{2 * length, 1}, Shape{length, 3}}) {
      SCOPED_TRACE(std::string(to_string(limits.dtype)) + to_string(shape));
      const Array first = broadcast_to(expand_dims(arange(shape[0]) < shape[0] / 2, 1), shape);
      const Array terms = either(first, limits.top, -limits.top, limits.dtype);
      EXPECT_TRUE(all_near(sum(terms, 0), 0));
      EXPECT_TRUE(all_near(cumulative_sum(terms, 0)(-2), limits.top));
      EXPECT_TRUE(all_near(mean(abs(terms), 0), limits.top));
      EXPECT_TRUE(all_near(stddev(terms, 0), limits.top, 4 * limits.epsilon));
      EXPECT_TRUE(all_near(stddev(1 / terms * 4, 0), 4 / limits.top, 4 * limits.epsilon));
      EXPECT_TRUE(all_near(stddev(full(shape, 0.1, limits.dtype), 0), 0));
      const Array factors = either(first, 4 / limits.top, limits.top / 4, limits.dtype);
      EXPECT_TRUE(all_near(prod(factors, 0), 1));
      EXPECT_TRUE(all_near(cumulative_prod(factors, 0)(-2), 4 / limits.top));
    }
  }
}

TEST_P(Range, MidpointsAndNormsOfHugeAndTinyValues) {
  for (const Limits& limits : precisions) {
    const auto pair = [&](double a, double b) { return astype(asarray({a, b}), limits.dtype); };
    EXPECT_TRUE(all_near(median(pair(limits.top, 1.5 * limits.top)), 1.25 * limits.top));
    EXPECT_TRUE(all_near(quantile(pair(-limits.top, limits.top), 0.75), limits.top / 2));
    for (const double unit : {limits.top / 8, 8 / limits.top})
      EXPECT_TRUE(all_near(linalg::vector_norm(pair(3 * unit, 4 * unit)), 5 * unit, 2 * limits.epsilon));
  }
}

}  // namespace
}  // namespace ambidex::testing
