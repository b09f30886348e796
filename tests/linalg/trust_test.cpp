// What `inv` and `solve` say when the answer cannot be trusted.
#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Trust);

TEST_P(Trust, ALastZeroPivotIsSingular) {
  EXPECT_TRUE(mentions(error_of<SingularMatrix>([] {
                         linalg::inv(asarray({{2, 6}, {1, 3}}));
                       }),
                       {"inv", "column 1"}));
}

TEST_P(Trust, TheZeroColumnIsNamedExactly) {
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t n : {7, 33, 150}) {
      for (const std::int64_t column : {std::int64_t{0}, n / 2, n - 1}) {
        Array a = random_array({n, n}, dtype, 1);
        a.set({whole, column}, 0);
        const std::string wanted = "column " + std::to_string(column) + " ";
        EXPECT_TRUE(mentions(error_of<SingularMatrix>([&] { linalg::inv(a); }), {wanted}));
        EXPECT_TRUE(
            mentions(error_of<SingularMatrix>([&] { linalg::solve(a, ones({n}, dtype)); }), {wanted}));
      }
    }
  }
}

TEST_P(Trust, ANearlySingularSystemIsSolvedWithAWarning) {
  const Array a = asarray({{1.0, 1.0}, {1.0, 1 + 0x1p-52}});
  EXPECT_TRUE(near(linalg::solve(a, asarray({2.0, 2.0})), asarray({2.0, 0.0}), 0));
  ASSERT_EQ(warnings_.size(), 1);
  EXPECT_EQ(warnings_[0].kind, Warning::Kind::ill_conditioned);
  EXPECT_TRUE(mentions(warnings_[0].message, {"solve", "5.6e-17"}));
}

TEST_P(Trust, APermutationNeedsPivoting) {
  EXPECT_TRUE(same(linalg::solve(asarray({{0, 2, 0}, {0, 0, 4}, {8, 0, 0}}), asarray({4, 12, 8})),
                   asarray({1.0, 2.0, 3.0})));
}

TEST_P(Trust, NanAndInfAreRefusedByName) {
  const Array a = asarray<double>({{2, 1, 0}, {NAN, 3, 1}, {4, 1, 5}});
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::inv(a); }), {"NaN", "(1, 0)"}));
  EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::solve(a, ones({3})); }), {"NaN"}));
  for (const std::int64_t n : {3, 100}) {
    Array b = ones({n});
    b.set({2}, INFINITY);
    EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::solve(eye(n), b); }),
                         {"right-hand side", "Inf", "(2, 0)"}));
    Array large = random_array({n, n}, DType::complex64, 2);
    large.set({n - 1, 1}, std::complex<double>(0, NAN));
    EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::inv(large); }), {"NaN"}));
  }
}

TEST_P(Trust, AResultThatOverflowsIsAnError) {
  for (const std::int64_t n : {2, 70}) {
    EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::inv(eye(n) * 1e-320); }), {"overflows"}));
    EXPECT_TRUE(mentions(error_of<NotFinite>([&] { linalg::solve(eye(n) * 1e-200, full({n}, 1e200)); }),
                         {"overflows"}));
  }
}

TEST_P(Trust, BadUnitsAreNotBadConditioning) {
  for (const std::int64_t n : {5, 90}) {
    const Array units = pow(10.0, linspace(-140, 140, n));
    const Array a = (random_array({n, n}, DType::float64, 3) + n * eye(n)) * units(whole, newaxis);
    EXPECT_GT(linalg::try_inv(a).rcond.item<double>(), 0.01);
    EXPECT_GT(linalg::try_solve(a, ones({n})).rcond.item<double>(), 0.01);
    EXPECT_EQ(linalg::try_inv(eye(n) * units * flip(units)(whole, newaxis)).status.item<int>(), 0);
  }
}

TEST_P(Trust, SingularIntegerMatricesNeverPassSilently) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const std::int64_t n = seed % 2 == 0 ? 6 : 60;
    const Array a = matmul(round(random_array({n, n - 1}, DType::float64, seed, -9, 9)),
                           round(random_array({n - 1, n}, DType::float64, seed + 100, -9, 9)));
    EXPECT_NE(linalg::try_inv(a).status.item<int>(), 0) << seed;
    EXPECT_NE(linalg::try_solve(a, ones({n})).status.item<int>(), 0) << seed;
  }
}

TEST_P(Trust, ABatchReportsOnEachMatrix) {
  for (const std::int64_t n : {2, 40}) {
    Array a = broadcast_to(2 * eye(n), {2, 2, n, n});
    a.set({0, 1, Slice{0, 2}, Slice{0, 2}}, asarray({{1.0, 1.0}, {1.0, 1 + 0x1p-52}}));
    a.set({1, 0, 1, 1}, 0);
    a.set({1, 1, 0, 1}, NAN);
    for (const linalg::Outcome& outcome : {linalg::try_inv(a), linalg::try_solve(a, eye(n))}) {
      EXPECT_TRUE(same(outcome.status, asarray({{0, 1}, {2, 3}})));
      EXPECT_TRUE(near(outcome.value(0, 0), eye(n) / 2, 0));
      EXPECT_TRUE(all(isnan(outcome.value[1])).item<bool>());
      EXPECT_TRUE(same(outcome.rcond[1], asarray<double>({0, NAN})));
      EXPECT_EQ(outcome.rcond(0, 0).item<double>(), 1);
    }
    EXPECT_TRUE(warnings_.empty());
    EXPECT_TRUE(mentions(error_of<SingularMatrix>([&] { linalg::inv(a); }),
                         {"matrix (1, 0) of the batch", "column 1"}));
  }
}

TEST_P(Trust, ShapesAreCheckedAtTheCall) {
  EXPECT_TRUE(mentions(error_of<ShapeError>([] { linalg::inv(ones({2, 3})); }), {"inv", "(2, 3)"}));
  EXPECT_TRUE(mentions(error_of<ShapeError>([] { linalg::solve(eye(3), ones({4})); }), {"(3, 3)", "(4,)"}));
  EXPECT_THROW(linalg::solve(eye(3), asarray(1.0)), ShapeError);
  EXPECT_EQ(linalg::inv(zeros({0, 0})).shape(), (Shape{0, 0}));
  EXPECT_EQ(linalg::inv(zeros({0, 3, 3})).shape(), (Shape{0, 3, 3}));
  EXPECT_EQ(linalg::solve(eye(3), zeros({3, 0})).shape(), (Shape{3, 0}));
  EXPECT_THROW(linalg::solve(zeros({3, 3}), zeros({3, 0})), SingularMatrix);
}

}  // namespace
}  // namespace ambidex::testing
