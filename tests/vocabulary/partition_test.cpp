#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_LARGE_SUITE(Partition);

/// Sorting each stretch between the ranks must complete the sort.
void expect_partitioned(const Array& x, const std::vector<std::int64_t>& ranks) {
  const Array sorted = sort(x);
  for (const Array& parted : {partition(x, ranks), take_along_axis(x, argpartition(x, ranks))}) {
    std::vector<Array> stretches;
    std::int64_t begin = 0;
    for (const std::int64_t rank : ranks) {
      stretches.push_back(sort(parted(ellipsis, Slice{begin, rank})));
      stretches.push_back(parted(ellipsis, Slice{rank, rank + 1}));
      begin = rank + 1;
    }
    stretches.push_back(sort(parted(ellipsis, Slice{begin})));
    EXPECT_TRUE(same(concat(stretches, -1), sorted));
  }
}

TEST_P(Partition, PutsEachRankInItsPlace) {
  for (const DType dtype : {DType::boolean, DType::int8, DType::uint32, DType::float32, DType::float64}) {
    const Array x = random_array({3, 3000}, dtype, 1);
    for (const std::vector<std::int64_t>& ranks :
         {std::vector<std::int64_t>{0}, {2999}, {1499, 1500}, {7, 900, 2998}})
      expect_partitioned(x, ranks);
  }
}

TEST_P(Partition, CopesWithOrderAndRepeats) {
  const Array counting = arange(20000.0);
  for (const Array& x : {counting, -counting, counting % 3, abs(counting - 10000), counting * 0 + 1})
    expect_partitioned(x, {5, 10000});
}

TEST_P(Partition, SharesALongRowAmongThreads) {
  settings().threads = 5;
  expect_partitioned(random_array({140000}, DType::float32, 2), {99, 70000});
}

TEST_P(Partition, KeepsNegativeZerosAndPutsNanLast) {
  const Array x = tile(asarray({-0.0, 1.0, std::nan(""), 0.0, -1.0}), {200});
  const Array parted = partition(x, {400, 799, -200});
  EXPECT_EQ(count_nonzero(signbit(parted)).item<std::int64_t>(), 400);
  EXPECT_TRUE(same(take(parted, asarray({400, 799, 800})), take(sort(x), asarray({400, 799, 800}))));
  EXPECT_TRUE(std::isnan(median(x).item<double>()));
}

TEST_P(Partition, RefusesARankOutsideTheAxis) {
  EXPECT_TRUE(mentions(error_of<IndexError>([] {
                         partition(zeros({4, 5}), {4}, 0);
                       }),
                       {"partition", "4", "(4, 5)"}));
}

}  // namespace
}  // namespace ambidex::testing
