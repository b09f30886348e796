#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Sorting);
AMBIDEX_LARGE_SUITE(LargeSorting);

using Longs = std::vector<std::int64_t>;
constexpr double inf = INFINITY;
constexpr double nan = NAN;

/// Compares with std::stable_sort. `T` holds every value of the rows' type.
template <class T>
void expect_stable_sort(const Array& rows, Order order) {
  const std::vector<T> values = rows.to_vector<T>();
  const std::int64_t length = rows.shape().back();
  Longs positions(values.size());
  std::vector<T> sorted;
  for (std::int64_t start = 0; start < rows.size(); start += length) {
    const auto first = positions.begin() + start;
    std::iota(first, first + length, 0);
    std::stable_sort(first, first + length, [&](std::int64_t i, std::int64_t j) {
      const T a = values[start + (order == Order::ascending ? i : j)];
      const T b = values[start + (order == Order::ascending ? j : i)];
      return a < b || (std::isnan(b) && !std::isnan(a));
    });
    for (std::int64_t i = 0; i < length; ++i) sorted.push_back(values[start + first[i]]);
  }
  const Array result = sort(rows, -1, order);
  EXPECT_EQ(result.dtype(), rows.dtype());
  EXPECT_TRUE(same(asarray(result.to_vector<T>()), asarray(sorted)));
  EXPECT_TRUE(same(argsort(rows, -1, order), asarray(positions, rows.shape())));
}

/// Random values, among which floating types get ties, both zeros, infinities and NaN.
Array with_ties(const Shape& shape, DType dtype) {
  const Use use(Device::cpu);
  Array x = random_array(shape, dtype, 1);
  if (!is_real_floating(dtype)) return x;
  x = where(x > 0.9, nan, where(abs(x) > 0.8, x * inf, where(abs(x) < 0.3, round(x * 9), x)));
  eval(x);
  return x;
}

void expect_stable_sorts(const Shape& shape) {
  for (const DType dtype : all_dtypes) {
    if (is_complex(dtype)) continue;
    SCOPED_TRACE(std::string(to_string(dtype)) + to_string(shape));
    const Array x = with_ties(shape, dtype);
    for (const Order order : {Order::ascending, Order::descending}) {
      if (is_real_floating(dtype)) expect_stable_sort<double>(x, order);
      if (is_signed_integer(dtype)) expect_stable_sort<std::int64_t>(x, order);
      if (is_unsigned_integer(dtype) || dtype == DType::boolean) expect_stable_sort<std::uint64_t>(x, order);
    }
  }
}

TEST_P(Sorting, NanComesLastWhateverItsSign) {
  const Array x = asarray({4.0, nan, -inf, 1.0, -nan, inf, -3.0});
  EXPECT_TRUE(same(sort(x), asarray({-inf, -3.0, 1.0, 4.0, inf, nan, nan})));
  EXPECT_TRUE(same(argsort(x), asarray(Longs{2, 6, 3, 0, 5, 1, 4})));
  EXPECT_TRUE(same(argsort(x, 0, Order::descending), asarray(Longs{1, 4, 5, 0, 3, 6, 2})));
  EXPECT_EQ(signbit(sort(x)).to_vector<int>(), (std::vector{1, 1, 0, 0, 0, 0, 1}));
}

TEST_P(Sorting, IsStableForEveryType) {
  for (const Shape& shape : {Shape{1}, Shape{3000}, Shape{400, 7}, Shape{9, 600}}) expect_stable_sorts(shape);
}

TEST_P(Sorting, MediumRowsKeepTiesInOrder) {
  for (const DType dtype : {DType::float32, DType::float64})
    expect_stable_sort<double>(with_ties({3, 1200}, dtype), Order::descending);
}

TEST_P(LargeSorting, RowsOnBothSidesOfEveryBlockSize) {
  for (const std::int64_t edge : {256, 544, 1088, 2176, 4352, 8704, 17'408}) {
    for (const std::int64_t length : {edge, edge + 1}) expect_stable_sorts({2, length});
  }
  expect_stable_sorts({17'409});
}

TEST_P(LargeSorting, LongRowsAreSharedAmongThreads) {
  settings().threads = 3;
  expect_stable_sorts({2, 140'001});
}

TEST_P(Sorting, WorksAlongAnyAxisAndOnComplexNumbers) {
  EXPECT_TRUE(same(sort(asarray({{3, 1}, {2, 4}}), 0), asarray({{2, 1}, {3, 4}})));
  using Z = std::complex<double>;
  EXPECT_TRUE(same(argsort(asarray({Z(nan, 0), Z(1, 2), Z(0, nan), Z(1, -2), Z(-1, 5)})),
                   asarray(Longs{4, 3, 1, 2, 0})));
  EXPECT_EQ(sort(zeros({3, 0})).shape(), (Shape{3, 0}));
  EXPECT_THROW(sort(asarray(1.0)), AxisError);
}

TEST_P(Sorting, SearchFindsBothSidesOfARun) {
  const Array table = asarray({1.0, 2.0, 2.0, inf, nan});
  const Array keys = asarray({0.0, 2.0, inf, nan});
  EXPECT_TRUE(same(searchsorted(table, keys), asarray(Longs{0, 1, 3, 4})));
  EXPECT_TRUE(same(searchsorted(table, keys, Side::right), asarray(Longs{0, 3, 4, 5})));
  EXPECT_EQ(searchsorted(asarray({3, 1, 2}), 2.5, Side::left, asarray({1, 2, 0})).item<int>(), 2);
  EXPECT_THROW(searchsorted(zeros({2, 2}), 1), ShapeError);
}

TEST_P(Sorting, UniqueKeepsEachNanAndOneZero) {
  const Array x = asarray({{2.0, nan, -0.0}, {0.0, 2.0, nan}});
  const Unique all = unique_all(x);
  EXPECT_TRUE(same(all.values, asarray({-0.0, 2.0, nan, nan})));
  EXPECT_TRUE(same(all.indices, asarray(Longs{2, 0, 1, 5})));
  EXPECT_TRUE(same(all.inverse_indices, asarray(Longs{1, 2, 0, 0, 1, 3}, {2, 3})));
  EXPECT_TRUE(same(all.counts, asarray(Longs{2, 2, 1, 1})));
  EXPECT_TRUE(same(unique_values(x), all.values));
  EXPECT_TRUE(same(unique_counts(x).counts, all.counts));
  EXPECT_TRUE(same(unique_inverse(x).inverse_indices, all.inverse_indices));
}

}  // namespace
}  // namespace ambidex::testing
