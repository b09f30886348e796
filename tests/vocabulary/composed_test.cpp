#include <cmath>
#include <numbers>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Composed);

using Longs = std::vector<std::int64_t>;

TEST_P(Composed, ElementwiseFunctionsHaveTheirKnownValues) {
  EXPECT_TRUE(same(gcd(asarray({12, -12, 0}), 18), asarray({6, 6, 18})));
  EXPECT_TRUE(same(lcm(asarray({12, -12, 0}), 18), asarray({36, 36, 0})));
  EXPECT_TRUE(same(fmod(asarray({-7, 7}), 3), asarray({-1, 1})));
  EXPECT_TRUE(same(bitwise_count(asarray({-7, 256})), asarray<std::uint8_t>({3, 1})));
  EXPECT_TRUE(same(fmax(asarray<double>({NAN, 1, 3}), 2), asarray({2.0, 2.0, 3.0})));
  EXPECT_TRUE(same(heaviside(asarray<double>({-2, 0, 3, NAN}), 0.5), asarray<double>({0, 0.5, 1, NAN})));
  EXPECT_EQ(ldexp(asarray(0x1p-1074 * 11), -3).item<double>(), 0x1p-1074);
  EXPECT_EQ(frexp(0x1p-1074).exponent.item<int>(), -1073);
  EXPECT_EQ(make_complex(1.0, INFINITY).item<std::complex<double>>(), std::complex<double>(1, INFINITY));
  EXPECT_TRUE(near(logaddexp2(asarray({3.0, 2000.0}), asarray({3.0, 0.0})), asarray({4.0, 2000.0}), 1e-15));
  EXPECT_TRUE(near(sinc(asarray({0.0, 0.5})), asarray({1.0, 2 / std::numbers::pi}), 1e-15));
  EXPECT_TRUE(near(angle(asarray(std::complex(0.0, -2.0))), asarray(-std::numbers::pi / 2), 1e-15));
  EXPECT_TRUE(same(isclose(asarray<double>({1, INFINITY, NAN}), asarray<double>({1 + 1e-9, INFINITY, NAN})),
                   asarray({true, true, false})));
  EXPECT_THROW(gcd(1.5, 2), DTypeError);
}

TEST_P(Composed, EinsumAgreesWithProductsAndSums) {
  const Array a = random_array({3, 20, 30}, DType::float64, 1);
  const Array b = random_array({30, 25}, DType::float64, 2);
  const Array v = random_array({25}, DType::float64, 3);
  EXPECT_TRUE(near(einsum("...ij,jk", {a, b}), matmul(a, b), 1e-13));
  EXPECT_TRUE(near(einsum("bij,jk,k->ib", {a, b, v}), transpose(matmul(a, matmul(b, v))), 1e-13));
  EXPECT_TRUE(near(einsum("ii", {b[Slice{0, 25}]}), linalg::trace(b[Slice{0, 25}]), 1e-13));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { einsum("ij,jk", {b, b}); }), {"einsum", "(30, 25)"}));
  for (const char* subscripts : {"i,i", "ij", "i->j", "i->ii", "i$", "......i", "i->i->i"})
    EXPECT_THROW(einsum(subscripts, {v}), ValueError) << subscripts;
}

TEST_P(Composed, EinsumTakesAChainInACheapOrder) {
  // From left to right, the first product would have 10^12 elements.
  const Array v = ones({1'000'000});
  EXPECT_EQ(sum(einsum("i,j,j->i", {v, v, v})).item<double>(), 1e12);
}

TEST_P(Composed, KronRepeatsBlocks) {
  EXPECT_TRUE(same(kron(asarray({{1}, {2}}), asarray({1, 10})), asarray({{1, 10}, {2, 20}})));
}

TEST_P(Composed, PaddingReachesFurtherThanTheArrayIsLong) {
  const Array x = asarray({1, 2, 3});
  EXPECT_EQ(pad(x, {2}, {1}, PadMode::constant, 9).to_vector<std::int64_t>(), (Longs{9, 9, 1, 2, 3, 9}));
  EXPECT_EQ(pad(x, {2}, {1}, PadMode::edge).to_vector<std::int64_t>(), (Longs{1, 1, 1, 2, 3, 3}));
  EXPECT_EQ(pad(x, {5}, {0}, PadMode::reflect).to_vector<std::int64_t>(), (Longs{2, 1, 2, 3, 2, 1, 2, 3}));
  EXPECT_EQ(pad(x, {0}, {5}, PadMode::symmetric).to_vector<std::int64_t>(), (Longs{1, 2, 3, 3, 2, 1, 1, 2}));
  EXPECT_EQ(pad(arange(5), {2}, {3}, PadMode::reflect).to_vector<std::int64_t>(),
            (Longs{2, 1, 0, 1, 2, 3, 4, 3, 2, 1}));
  EXPECT_EQ(pad(arange(5), {3}, {1}, PadMode::symmetric).to_vector<std::int64_t>(),
            (Longs{2, 1, 0, 0, 1, 2, 3, 4, 4}));
  const Array tiled = random_array({40, 50}, DType::float32, 4);
  EXPECT_TRUE(same(pad(tiled, {40, 0}, {40, 50}, PadMode::wrap), tile(tiled, {3, 2})));
  EXPECT_THROW(pad(x, {-1}, {0}), ValueError);
  EXPECT_THROW(pad(zeros({0}), {1}, {0}, PadMode::edge), ValueError);
}

TEST_P(Composed, CountsFallInTheirBins) {
  EXPECT_EQ(bincount(arange(3000) % 3, std::nullopt, 4).to_vector<std::int64_t>(),
            (Longs{1000, 1000, 1000, 0}));
  EXPECT_TRUE(same(bincount(asarray({2, 0, 2}), asarray({0.5, 1.0, 2.0})), asarray({1.0, 0.0, 2.5})));
  EXPECT_THROW(bincount(asarray({-1})), ValueError);
  const Array counts = histogramdd({asarray<double>({0, 2, 2, 3, NAN}), asarray({0, 0, 1, 0, 0})},
                                   {arange(3), asarray({0.0, 0.5, 1.0})});
  EXPECT_EQ(counts.to_vector<std::int64_t>(), (Longs{1, 0, 1, 1}));
}

TEST_P(Composed, CovarianceKeepsItsDigitsFarFromZero) {
  const Array x = tile(asarray({{4.0, 7.0, 13.0, 16.0}, {-8.0, -14.0, -26.0, -32.0}}), {500}) + 1e9;
  EXPECT_TRUE(same(cov(x, 0), asarray({{22.5, -45.0}, {-45.0, 90.0}})));
  EXPECT_TRUE(near(cov(asarray({{0.0, 4.0}}), 0, asarray({3, 1})), asarray({{3.0}}), 1e-15));
  EXPECT_TRUE(near(corrcoef(x * 1e200), asarray({{1.0, -1.0}, {-1.0, 1.0}}), 1e-12));
}

TEST_P(Composed, CalculusIsExactForLowDegrees) {
  const Array x = square(arange(1.0, 1500.0)) / 1024;
  const Array parabola = polyval(asarray({3, 0, 1}), x);
  EXPECT_TRUE(near(gradient(parabola, x, 0, 2), 6 * x, 1e-10));
  EXPECT_TRUE(same(gradient(asarray({0, 1, 4, 9}), 0.5), asarray({2.0, 4.0, 8.0, 10.0})));
  EXPECT_TRUE(near(trapezoid(2 * x, diff(x)), square(x[-1]) - square(x[0]), 1e-14));
  EXPECT_TRUE(near(unwrap(arange(2000.0) % 7, 7, 3.5), arange(2000.0), 1e-15));
  EXPECT_THROW(gradient(ones({2}), 1, 0, 2), ShapeError);
}

TEST_P(Composed, RunningExtremesTakeTheirAxisAsRunningTotalsDo) {
  EXPECT_TRUE(same(cumulative_max(asarray({1.0, 3.0, 2.0})), asarray({1.0, 3.0, 3.0})));
  EXPECT_TRUE(same(cumulative_max(asarray(2.0)), asarray({2.0})));
  const Array table = asarray<int>({{2, 3}, {1, 0}});
  EXPECT_TRUE(same(cumulative_min(table, 1), asarray<int>({{2, 2}, {1, 0}})));
  EXPECT_THROW(cumulative_min(table), ValueError);
}

TEST_P(Composed, RunningExtremesOfLongAndShortRowsAndOfColumns) {
  for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
    for (const Shape& shape : {Shape{1, 400'001}, Shape{700, 45}}) {
      const Array trend = reshape(arange(element_count(shape)), shape) - element_count(shape);
      Array x = astype(trend + random_array(shape, DType::float64, 1, -900, 900), dtype);
      if (dtype != DType::int64) x.set({0, shape[1] - 9}, NAN);
      const std::vector<double> values = x.to_vector<double>();
      for (const int axis : {0, 1}) {
        std::vector<double> expected = values;
        const std::size_t step = axis == 0 ? shape[1] : 1;
        for (std::size_t i = step; i < expected.size(); ++i) {
          const double earlier = expected[i - step];
          const bool continues = axis == 0 || i % shape[1] != 0;
          if (continues && (std::isnan(earlier) || earlier > expected[i])) expected[i] = earlier;
        }
        const Array greatest = astype(reshape(asarray(expected), shape), dtype);
        EXPECT_TRUE(same(cumulative_max(x, axis), greatest));
        EXPECT_TRUE(same(cumulative_min(-x, axis), -greatest));
      }
    }
  }
}

TEST_P(Composed, FoldsKeepTheOrderOfTheirOperands) {
  const Combiner last_not_zero = [](Operand a, Operand b) { return where(b != 0, b, std::move(a)); };
  const Array counted = arange(2999);
  const Array marks = where(counted % 7 == 0, counted, 0);
  EXPECT_TRUE(same(associative_scan(last_not_zero, marks), counted - counted % 7));
  EXPECT_EQ(associative_reduce(last_not_zero, marks).item<int>(), 2996);
  for (const bool is_associative : {true, false}) {
    Array target = full({1000}, -1);
    scatter_reduce(last_not_zero, is_associative, target, {counted % 999}, marks);
    EXPECT_EQ(target[asarray({0, 1, 2, 999})].to_vector<std::int64_t>(), (Longs{-1, -1, 1001, -1}));
  }
  EXPECT_THROW(associative_reduce(last_not_zero, zeros({0})), ShapeError);
}

TEST_P(Composed, ShortRowsOfEveryLengthAreSorted) {
  for (std::int64_t length = 1; length <= 50; ++length) {
    const Array x = round(random_array({40, length}, DType::float64, length, -9, 9));
    const Array order = argsort(x);
    const Array sorted = sort(x);
    EXPECT_TRUE(same(sorted, take_along_axis(x, order)));
    EXPECT_TRUE(all((diff(sorted) > 0) | ((diff(sorted) == 0) & (diff(order) > 0))).item<bool>()) << length;
  }
}

TEST_P(Composed, AProductWithItsOwnTransposeAgreesWithTheGeneralOne) {
  for (const DType dtype : {DType::float64, DType::complex128}) {
    const Array a = random_array({90, 50}, dtype, 1)(Slice{1}, Slice{3, 40});
    for (const Array& left : {a, transpose(a)}) {
      const Array gram = matmul(left, transpose(left));
      EXPECT_TRUE(near(gram, matmul(left, copy(transpose(left))), 1e-14));
      EXPECT_TRUE(gram.device() == Device::gpu || same(gram, transpose(gram)));
    }
  }
}

TEST_P(Composed, ManyTinyProductsAgreeWithFew) {
  const Array a = random_array({500, 3, 3}, DType::float64, 1);
  const Array b = random_array({500, 3, 2}, DType::float64, 2);
  const Slice few = {.step = 9};
  EXPECT_TRUE(near(matmul(a, b)[few], matmul(a[few], b[few]), 1e-15));
}

TEST_P(Composed, MembershipAndKeysAreExact) {
  EXPECT_TRUE(same(nonzero(isin(arange(-999, 999), asarray({7, -3, 7})))[0], asarray(Longs{996, 1006})));
  constexpr std::uint64_t large = std::uint64_t{1} << 60;
  EXPECT_TRUE(same(
      isin(asarray<std::int64_t>({-1, large, large + 1}), asarray<std::uint64_t>({large, ~std::uint64_t{0}})),
      asarray({false, true, false})));
  EXPECT_EQ(lexsort({asarray({1, 0, 0}), asarray({5, 9, 5})}).to_vector<std::int64_t>(), (Longs{2, 0, 1}));
}

}  // namespace
}  // namespace ambidex::testing
