#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Arranging);

using Longs = std::vector<std::int64_t>;

Array matrix() { return asarray({{1, 2, 3}, {4, 5, 6}}); }

TEST_P(Arranging, JoiningPromotesAndChecksShapes) {
  EXPECT_TRUE(same(concat({matrix(), reshape(asarray({0.5, 1.5}), {2, 1})}, 1),
                   asarray({{1.0, 2.0, 3.0, 0.5}, {4.0, 5.0, 6.0, 1.5}})));
  EXPECT_TRUE(same(stack(unstack(matrix()), 1), transpose(matrix())));
  EXPECT_TRUE(
      same(concat({arange(3), zeros({0}, DType::int8), arange(3, 5000), arange(5000, 5002)}), arange(5002)));
  EXPECT_TRUE(mentions(error_of<ShapeError>([] {
                         concat({matrix(), zeros({2, 2})});
                       }),
                       {"(2, 3)", "(2, 2)"}));
  EXPECT_THROW(stack({}), ValueError);
}

TEST_P(Arranging, RollsAndRepeats) {
  EXPECT_TRUE(same(roll(matrix(), {1}), asarray({{6, 1, 2}, {3, 4, 5}})));
  EXPECT_TRUE(same(roll(matrix(), {1, -4}, {0, 1}), asarray({{5, 6, 4}, {2, 3, 1}})));
  EXPECT_TRUE(same(repeat(matrix()[0], 2), asarray({1, 1, 2, 2, 3, 3})));
  EXPECT_TRUE(same(repeat(matrix(), asarray({2, 0, 1}), 1), asarray({{1, 1, 3}, {4, 4, 6}})));
  EXPECT_TRUE(same(tile(asarray({1, 2}), {2, 2}), asarray({{1, 2, 1, 2}, {1, 2, 1, 2}})));
  EXPECT_THROW(repeat(matrix(), -1), ValueError);
  EXPECT_THROW(tile(matrix(), {INT64_MAX, 1}), ShapeError);
}

TEST_P(Arranging, MakesGridsAndTriangles) {
  const std::vector<Array> grids = meshgrid({asarray({1, 2, 3}), asarray({7, 8})});
  EXPECT_TRUE(same(grids[0], asarray({{1, 2, 3}, {1, 2, 3}})));
  EXPECT_TRUE(same(grids[1], asarray({{7, 7, 7}, {8, 8, 8}})));
  EXPECT_TRUE(same(tril(matrix()), asarray({{1, 0, 0}, {4, 5, 0}})));
  EXPECT_TRUE(same(triu(matrix(), 1), asarray({{0, 2, 3}, {0, 0, 6}})));
  EXPECT_EQ(moveaxis(zeros({2, 3, 4, 5}), {0, -1}, {2, 0}).shape(), (Shape{5, 3, 2, 4}));
}

TEST_P(Arranging, TakesAndAddsByPosition) {
  EXPECT_TRUE(same(take(matrix(), asarray({-1, 0}), 1), asarray({{3, 1}, {6, 4}})));
  EXPECT_TRUE(same(take_along_axis(flip(matrix()), asarray({{0, 2}, {-2, 1}})), asarray({{6, 4}, {2, 2}})));
  EXPECT_THROW(take(matrix(), asarray({6})), IndexError);
  const std::vector<Array> places = nonzero(matrix() % 2);
  EXPECT_TRUE(same(stack(places), asarray(Longs{0, 0, 1, 0, 2, 1}, {2, 3})));

  const Array before = zeros({3});
  Array totals = before;
  scatter_add(totals, {arange(3001) % 2}, 0.5);
  EXPECT_TRUE(same(totals, asarray({750.5, 750.0, 0.0})));
  EXPECT_TRUE(same(before, zeros({3})));
  EXPECT_THROW(scatter_add(totals, {asarray({0, 3})}, 1), IndexError);
  EXPECT_EQ(totals[0].item<double>(), 750.5);
}

TEST_P(Arranging, ContractsOverAxes) {
  EXPECT_EQ(tensordot(matrix(), matrix()).item<int>(), 91);
  EXPECT_TRUE(
      same(tensordot(matrix() * 1.0, matrix(), Shape{1}, Shape{1}), asarray({{14.0, 32.0}, {32.0, 77.0}})));
  EXPECT_TRUE(same(vecdot(matrix(), asarray({1, 0, -1})), asarray({-2, -2})));
  EXPECT_EQ(vecdot(asarray({std::complex(0.0, 2.0)}), asarray({std::complex(0.0, 3.0)}))
                .item<std::complex<double>>(),
            6.0);
  EXPECT_THROW(vecdot(matrix(), asarray({1})), ShapeError);
}

TEST_P(Arranging, AWindowReadsAndWritesWhateverTheParentsLayout) {
  const std::vector<Index> every_other = {Slice{.step = -2}};
  const Window flat = Window({2, 3}).reshaped({-1}).value().sliced(every_other);
  const Window columns = Window({2, 3}).rearranged(transpose);
  for (Array parent : {matrix(), transpose(copy(transpose(matrix()))), matrix() + 0}) {
    EXPECT_TRUE(same(flat.read(parent), asarray({6, 4, 2})));
    flat.set(parent, {1}, 0);
    columns.set(parent, {2}, asarray({7, 8}));
    EXPECT_TRUE(same(parent, asarray({{1, 2, 7}, {0, 5, 8}})));
  }
  EXPECT_FALSE(columns.reshaped({6}).has_value());
  EXPECT_THROW(columns.read(zeros({5})), ShapeError);
  EXPECT_THROW(columns.rearranged([](const Array& x) { return x + 1; }), ValueError);
}

}  // namespace
}  // namespace ambidex::testing
