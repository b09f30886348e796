// Arrays to and from C++'s own containers, loops over their elements, and Eigen.
#include <numeric>

#include "ambidex/eigen.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Containers);

static_assert(!ContiguousElements<std::string> && !ContiguousElements<char[4]>);
static_assert(!ContiguousElements<std::vector<std::string>> && !ContiguousElements<double>);

TEST_P(Containers, AnyContiguousRangeIsCopied) {
  std::array<float, 4> fixed = {1, 2, 3, 4};
  const Array copied = asarray(fixed);
  fixed[0] = 9;
  EXPECT_TRUE(same(copied, asarray({1.0F, 2.0F, 3.0F, 4.0F})));
  EXPECT_TRUE(same(asarray(std::span(fixed).last(2)), asarray({3.0F, 4.0F})));
  const int built_in[] = {1, 2, 3, 4};
  EXPECT_TRUE(same(asarray(built_in, {2, 2}), asarray({{1, 2}, {3, 4}})));
  EXPECT_TRUE(same(asarray(std::array{true, false}), asarray({true, false})));
  EXPECT_TRUE(same(asarray(std::span<const double>()), zeros({0})));
  EXPECT_THROW(asarray(fixed, {3}), ShapeError);
}

TEST_P(Containers, AViewReadsTheValuesOfItsTime) {
  Array a = transpose(reshape(arange(6.0), {2, 3})) * 2;
  const TypedView<const double, 2> view(a);
  a.set({0, 0}, 7);
  EXPECT_EQ(view.extent(0), 3);
  EXPECT_EQ(view(2, 1), 10);
  EXPECT_EQ(std::vector(view.begin(), view.end()), (std::vector<double>{0, 6, 2, 8, 4, 10}));
  EXPECT_EQ((TypedView<const double, 0>(sum(a))()), 37);
  EXPECT_EQ((TypedView<const double, 2>(zeros({3, 0})).size()), 0);
  EXPECT_EQ((TypedView<const double, 2>(broadcast_to(arange(3.0), {2, 3}))(1, 2)), 2);
}

TEST_P(Containers, AViewWritesToItsArrayAlone) {
  const Array original = transpose(reshape(arange(6.0), {2, 3}));
  Array a = original;
  Array blank = zeros({2, 1, 2}, DType::int32);
  {
    const TypedView<double, 2> view(a);
    view(0, 1) = -1;
    const TypedView<std::int32_t, 3> counted(blank);
    std::iota(counted.begin(), counted.end(), 1);
    EXPECT_EQ(counted(1, 0, 1), 4);
  }
  EXPECT_TRUE(same(a, asarray({{0.0, -1.0}, {1.0, 4.0}, {2.0, 5.0}})));
  EXPECT_EQ(original(0, 1).item<double>(), 3);
  EXPECT_EQ(blank.to_vector<int>(), (std::vector{1, 2, 3, 4}));
}

TEST_P(Containers, AViewRefusesWhatItCannotShow) {
  const Array a = zeros({2, 3});
  EXPECT_TRUE(mentions(error_of<DTypeError>([&] { const TypedView<const float, 2> view(a); }),
                       {"float32", "float64", "astype"}));
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] { const TypedView<const double, 1> view(a); }), {"(2, 3)"}));
  std::array<double, 4> memory = {};
  Array by_rows = borrow({memory.data(), DType::float64, {2, 2}});
  const TypedView<double, 2> rows(by_rows);
  rows(0, 1) = 5;
  EXPECT_EQ(memory[1], 5);
  Array by_columns = borrow({memory.data(), DType::float64, {2, 2}, {1, 2}});
  EXPECT_THROW((TypedView<double, 2>{by_columns}), ValueError);
}

TEST_P(Containers, EigenKeepsRowsAndColumnsInEitherOrder) {
  const Array a = asarray({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  const auto by_columns = to_eigen<Eigen::MatrixXd>(a);
  const auto by_rows = to_eigen<Eigen::Matrix<double, 2, 3, Eigen::RowMajor>>(a);
  EXPECT_EQ(by_columns(0, 1), 2);
  EXPECT_EQ(by_rows(0, 1), 2);
  EXPECT_TRUE(same(from_eigen(by_columns), a));
  EXPECT_TRUE(same(from_eigen(by_rows), a));
  EXPECT_TRUE(same(from_eigen(by_columns.row(1)), a[1]));
  EXPECT_EQ(to_eigen<Eigen::VectorXf>(a[1])(2), 6.0F);
  EXPECT_EQ(to_eigen<Eigen::RowVector3d>(a[1])(2), 6);
  EXPECT_TRUE(same(from_eigen(to_eigen<Eigen::MatrixXd>(zeros({0, 3}))), zeros({0, 3})));
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] { to_eigen<Eigen::VectorXf>(a); }), {"(2, 3)", "(any, 1)"}));
}

}  // namespace
}  // namespace ambidex::testing
