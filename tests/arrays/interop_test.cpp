// Creation, printing, and memory that is shared with other code.
#include <cmath>
#include <numeric>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Interop);

TEST_P(Interop, RangesHaveExactEnds) {
  EXPECT_TRUE(same(arange(10, 0, -3), asarray<std::int64_t>({10, 7, 4, 1})));
  EXPECT_TRUE(same(arange(0, 1, 0.25, DType::float32), asarray({0.0F, 0.25F, 0.5F, 0.75F})));
  EXPECT_TRUE(
      same(arange(UINT64_MAX - 2, UINT64_MAX, 1, DType::uint64), asarray({UINT64_MAX - 2, UINT64_MAX - 1})));
  EXPECT_EQ(linspace(0.1, 0.7, 5000)[-1].item<double>(), 0.7);
  EXPECT_TRUE(same(eye(2, 3, 1, DType::int32), asarray({{0, 1, 0}, {0, 0, 1}})));
  EXPECT_THROW(arange(0, 1, 0), ValueError);
  EXPECT_THROW(arange(0, 300, 1, DType::uint8), OverflowError);
}

TEST_P(Interop, ImpossibleSizesAreErrors) {
  EXPECT_THROW(zeros({-1}), ShapeError);
  EXPECT_THROW(zeros({1LL << 40, 1LL << 40}), ShapeError);
  EXPECT_THROW(zeros({1LL << 30, 1}) + zeros({1LL << 30}), ShapeError);
  EXPECT_THROW(reshape(ones({6}), {4, -1}), ShapeError);
  EXPECT_THROW(asarray({{1, 2}, {3}}), ShapeError);
  if (GetParam() == "stand_in") return;
  EXPECT_TRUE(mentions(error_of<OutOfMemory>([] { eval(ones({1LL << 50}, DType::uint8)); }),
                       {"1125899906842624 bytes"}));
  EXPECT_EQ(sum(ones({5000})).item<int>(), 5000);
}

TEST_P(Interop, PrintingShowsEdgesOfLargeArrays) {
  EXPECT_EQ(to_string(asarray({{1.5, -2.0}, {3.0, 40.0}})), "[[1.5 -2.]\n [ 3. 40.]]");
  EXPECT_EQ(to_string(arange(2000)), "[   0    1    2 ... 1997 1998 1999]");
  EXPECT_EQ(to_string(asarray(std::complex<double>(1, -2))), "1.-2.j");
  EXPECT_EQ(to_string(asarray({true, false})), "[ True False]");
}

TEST_P(Interop, PrintingComputesOnlyWhatItShows) {
  const Array side = arange(1'000'000);
  EXPECT_EQ(to_string((side(whole, newaxis) + side) % 10),
            "[[0 1 2 ... 7 8 9]\n [1 2 3 ... 8 9 0]\n [2 3 4 ... 9 0 1]\n ...\n"
            " [7 8 9 ... 4 5 6]\n [8 9 0 ... 5 6 7]\n [9 0 1 ... 6 7 8]]");
  const Array stored = copy(reshape(arange(2000) % 10, {1000, 1, 2}));
  EXPECT_EQ(to_string(transpose(stored)), "[[[0 2 4 ... 4 6 8]]\n\n [[1 3 5 ... 5 7 9]]]");
  const std::string many_axes = to_string(ones(Shape::filled(12, 10), DType::int8));
  EXPECT_EQ(std::ranges::count(many_axes, '1'), 6 * 6 * 6 * 6 * 6 * 6);
  EXPECT_TRUE(many_axes.ends_with("\n ...]"));
}

TEST_P(Interop, ImportedMemoryIsCopied) {
  std::vector<double> source(400'000);
  std::iota(source.begin(), source.end(), 0);
  const Array by_columns = copy_from(source.data(), DType::float64, {2, 200'000}, Strides{1, 2});
  const Array backwards = copy_from(&source.back(), DType::float64, {200'000}, Strides{-2});
  const Array pending = by_columns[1] + backwards;
  std::fill(source.begin(), source.end(), -1);
  EXPECT_TRUE(same(pending, full({200'000}, 400'000.0)));
  const std::array<std::uint8_t, 3> flags = {0, 1, 200};
  EXPECT_EQ(sum(copy_from(flags.data(), DType::boolean, {3})).item<int>(), 2);
}

TEST_P(Interop, BorrowedMemoryIsReadAtTheCallAndWrittenThrough) {
  std::vector<float> owner(5000, 1);
  Array x = borrow({owner.data(), DType::float32, {5000}});
  const Array first = sum(x * 2);
  owner[0] = 11;
  EXPECT_EQ(sum(x).item<float>(), 5010);
  EXPECT_EQ(first.item<float>(), 10'000);
  x += 1;
  x.set({Slice{1}}, x[Slice{.stop = -1}]);
  EXPECT_EQ(std::vector(owner.begin(), owner.begin() + 3), (std::vector<float>{12, 12, 2}));

  Array frozen = borrow({.data = owner.data(), .dtype = DType::float32, .shape = {5000}, .writable = false});
  frozen.set({0}, -1);
  EXPECT_EQ(owner[0], 12);
  EXPECT_EQ(frozen[0].item<float>(), -1);
}

TEST_P(Interop, LendingUnsharesAndStaysCurrent) {
  Array x = arange(5000.0) * 2;
  const Array twin = x;
  eval(x);
  Memory memory = lend(x, Device::cpu);
  static_cast<double*>(memory.data)[1] = -5;
  EXPECT_EQ(min(x).item<double>(), -5);
  static_cast<double*>(memory.data)[1] = -6;
  EXPECT_EQ(min(x).item<double>(), -6);
  EXPECT_EQ(min(twin).item<double>(), 0);
  x = Array();
  EXPECT_EQ(static_cast<double*>(memory.data)[2], 4);
}

TEST_P(Interop, InspectedMemoryKeepsItsValues) {
  Array x = arange(5000.0) + 1;
  const Memory memory = inspect(x, Device::cpu);
  x.set({0}, 9);
  x *= 2;
  eval(x);
  EXPECT_EQ(*static_cast<const double*>(memory.data), 1);
}

using GpuInterop = OnGpu;

TEST_F(GpuInterop, GpuMemoryIsLentAndBorrowedWithoutACopy) {
  Array x = arange(5000.0);
  const Memory memory = lend(x);
  ASSERT_EQ(memory.device, Device::gpu);
  Array alias = borrow(memory);
  alias.set({Slice{0, 2}}, -1);
  EXPECT_EQ(inspect(alias).data, memory.data);
  EXPECT_EQ((x[Slice{0, 3}].to_vector<int>()), (std::vector{-1, -1, 2}));
}

}  // namespace
}  // namespace ambidex::testing
