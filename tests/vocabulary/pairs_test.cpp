// Functions of each pair of rows, and the count of memory that they leave behind.
#include <cmath>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(RowPairs);

TEST_P(RowPairs, DistancesHaveTheirKnownValues) {
  const Array points = asarray({{0, 0}, {3, 4}, {-5, 12}});
  EXPECT_TRUE(same(pdist(points), asarray({5.0, 13.0, std::sqrt(128.0)})));
  EXPECT_TRUE(same(pdist(points + 1e15, 1), asarray({7.0, 17.0, 16.0})));
  EXPECT_TRUE(same(pdist(points, INFINITY), asarray({4.0, 12.0, 8.0})));
  EXPECT_TRUE(near(pdist(points, 3), cbrt(asarray({91.0, 1853.0, 1024.0})), 1e-15));
  EXPECT_EQ(pdist(zeros({1, 3})).shape(), Shape{0});
  EXPECT_THROW(pdist(points, 0), ValueError);
  EXPECT_THROW(pdist(ones({3})), ShapeError);
}

TEST_P(RowPairs, DistancesSkipNanWhenAsked) {
  const Array points = asarray<double>({{1, NAN}, {4, 2}, {NAN, 7}});
  EXPECT_TRUE(same(pdist(points, 1), full({3}, NAN)));
  EXPECT_TRUE(same(pdist(points, 1, true), asarray<double>({6, NAN, 10})));
  EXPECT_TRUE(same(pdist(points, INFINITY, true), asarray<double>({3, NAN, 5})));
}

TEST_P(RowPairs, DistancesKeepTheirOrderAcrossBlocks) {
  for (const int count : {33, 34, 100}) {
    std::vector<double> expected;
    for (int i = 0; i < count; ++i)
      for (int j = i + 1; j < count; ++j) expected.push_back(j * j - i * i);
    EXPECT_TRUE(same(pdist(square(arange(count))(whole, newaxis)), asarray(expected)));
  }
}

TEST_P(RowPairs, CrossCovarianceIsABlockOfTheWhole) {
  const Array x = random_array({5, 300}, DType::complex128, 1) + 100;
  const Slice first = {0, 2};
  const Slice rest = {2};
  EXPECT_TRUE(near(cross_cov(x[first], x[rest]), cov(x)(first, rest), 1e-13));
  EXPECT_TRUE(near(cross_corrcoef(x[first], x[rest]), corrcoef(x)(first, rest), 1e-13));
  EXPECT_THROW(cross_cov(x, ones({2, 3})), ShapeError);
}

TEST_P(RowPairs, OnlyTheDistancesStayInMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "under ASan the pool, which counts the memory, serves only huge arrays";
#endif
  const std::size_t before = memory_in_use();
  const Array distances = pdist(arange(600.0)(whole, newaxis) + zeros({40}));
  eval(distances);
  const auto bytes = static_cast<std::size_t>(distances.size()) * sizeof(double);
  EXPECT_GE(memory_in_use() - before, bytes);
  EXPECT_LT(memory_in_use() - before, 3 * bytes);
}

TEST(Collection, DeadTemporariesAreNotStored) {
  Array x = copy(ones({1 << 16}));
  const std::size_t before = memory_in_use();
  std::vector<Array> garbage;
  for (int step = 0; step < 200; ++step) {
    collect_before_storing({&x, 1}, [&](bool) { garbage.clear(); });
    garbage.push_back(std::exchange(x, x + 1));
    ASSERT_LE(memory_in_use() - before, std::size_t{2} << 20);
  }
  EXPECT_TRUE(same(x, full({1 << 16}, 201.0)));
}

}  // namespace
}  // namespace ambidex::testing
