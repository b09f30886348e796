// The paths that a short product can take on Hopper, each on its own.
#include <random>

#include "engine/runtime/execute.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using Sides = std::array<std::int64_t, 3>;  ///< m, k and n.

/// Small integers, in a random layout and alignment, within a border of NaN.
Array bordered_integers(std::int64_t count, std::int64_t rows, std::int64_t columns, DType dtype,
                        std::mt19937_64& random) {
  const bool turned = random() % 2 == 0;
  if (turned) std::swap(rows, columns);
  const std::int64_t border = std::array{0, 1, 4}[random() % 3];
  const Slice down = {border, border + rows};
  const Slice across = {border, border + columns};
  const Use use(Device::cpu);
  Array store = full({count, rows + 2 * border, columns + 2 * border}, NAN, dtype);
  store.set({whole, down, across}, round(random_array({count, rows, columns}, dtype, random(), -3, 3)));
  eval(store);
  return turned ? matrix_transpose(store(whole, down, across)) : store(whole, down, across);
}

/// Sides of every order of magnitude, for a product that the CPU can check in a moment.
Sides random_sides(std::int64_t count, std::mt19937_64& random) {
  constexpr std::int64_t most_values = 1 << 21;
  while (true) {
    Sides sides = {};
    for (std::int64_t& side : sides) {
      const std::uint64_t below = std::uint64_t{2} << random() % 15;
      side = static_cast<std::int64_t>(random() % below) + 1;
      if (random() % 2 == 0) side = (side + 3) / 4 * 4;
    }
    const auto [m, k, n] = sides;
    if (count * (m * k + k * n + m * n) <= most_values) return sides;
  }
}

/// For the path that `feature` switches and `uses` counts.
template <Feature feature, std::uint64_t backend::GpuState::*uses>
class ProductPath : public OnHopper {
 protected:
  ProductPath() {
    for (const Feature other : {Feature::split_product, Feature::small_product, Feature::medium_product}) {
      if (other != feature) settings().disable(other);
    }
  }

  /// Evaluates the pending product, and returns whether this path made it.
  static bool is_taken(const Array& c) {
    const std::uint64_t before = engine::start_gpu()->state().*uses;
    eval(c);
    return engine::start_gpu()->state().*uses > before;
  }

  static void expect_accurate_in_each_order(const Sides& sides, DType dtype, double worst_score) {
    const auto [m, k, n] = sides;
    for (int turned = 0; turned < 4; ++turned) {
      const Array a =
          turned % 2 == 0 ? random_array({m, k}, dtype, 1) : transpose(random_array({k, m}, dtype, 1));
      const Array b =
          turned / 2 == 0 ? random_array({k, n}, dtype, 2) : transpose(random_array({n, k}, dtype, 2));
      const Array c = matmul(a, b);
      SCOPED_TRACE(to_string(Shape{m, k, n, turned}));
      EXPECT_TRUE(is_taken(c));
      EXPECT_LT(product_score(c, a, b), worst_score);
    }
  }

  /// No sum is rounded, so one term that is lost, repeated or read from the border shows.
  static void expect_exact_on_random_shapes(DType dtype) {
    constexpr int trials = 200;
    std::mt19937_64 random(11);
    int taken = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const std::int64_t count = trial % 5 == 0 ? 3 : 1;
      const auto [m, k, n] = random_sides(count, random);
      const Array a = bordered_integers(count, m, k, dtype, random);
      const Array b = bordered_integers(trial % 10 == 0 ? 1 : count, k, n, dtype, random);
      const Array c = bordered_integers(count, m, n, dtype, random);
      const auto product = [&] { return trial % 3 == 0 ? 2 * matmul(a, b) - 0.5 * c : matmul(a, b); };
      eval(full(c.shape(), NAN, dtype));
      const Array actual = product();
      taken += is_taken(actual) ? 1 : 0;
      const Use use(Device::cpu);
      EXPECT_TRUE(all(actual == product()).template item<bool>())
          << trial << to_string(Shape{count, m, k, n});
    }
    EXPECT_GT(taken, trials / 2);
  }

  static void expect_special_values_in_their_rows() {
    Array a = ones({40, 40}, DType::float32);
    a.set({1, 2}, INFINITY);
    a.set({2, 39}, NAN);
    a.set({3}, 0x1p-140);
    a.set({4}, 3e38);
    const Array c = matmul(a, ones({40, 2}, DType::float32));
    EXPECT_TRUE(is_taken(c));
    const Array expected = asarray({40.0F, INFINITY, NAN, 40 * 0x1p-140F, INFINITY, 40.0F});
    EXPECT_TRUE(same(c(Slice{0, 6}, 1), expected));
  }

  /// Squares the matrix as on another card, and again with the path switched off.
  static void expect_accurate_without(const Array& a) {
    for (const Feature disabled : {Feature::hopper, feature}) {
      const Settings saved = settings();
      settings().disable(disabled);
      const Array c = matmul(a, a);
      EXPECT_FALSE(is_taken(c));
      EXPECT_LT(product_score(c, a, a), 16);
      settings() = saved;
    }
  }
};

using GpuSmallProduct = ProductPath<Feature::small_product, &backend::GpuState::small_products>;
using GpuMediumProduct = ProductPath<Feature::medium_product, &backend::GpuState::medium_products>;
using GpuPlannedProduct = ProductPath<Feature::planned_product, &backend::GpuState::planned_products>;

// Square, tall and flat tiles, from a warp to a tile, through a block and a cluster, to several parts.
TEST_F(GpuSmallProduct, EveryDivisionAndLayoutIsAccurate) {
  for (const Sides& sides : std::vector<Sides>{{2, 1, 2},
                                               {600, 8, 500},
                                               {611, 7, 499},
                                               {36, 72, 68},
                                               {33, 65, 31},
                                               {200, 200, 200},
                                               {150, 700, 150},
                                               {64, 1000, 64},
                                               {40, 9000, 36},
                                               {6, 5, 5001},
                                               {4, 1024, 1500},
                                               {1, 700, 900},
                                               {7, 2001, 33},
                                               {3, 20001, 5},
                                               {5000, 3, 7},
                                               {260, 1500, 12},
                                               {901, 701, 1},
                                               {1, 30000, 2}}) {
    expect_accurate_in_each_order(sides, DType::float32, 0.501);
    expect_accurate_in_each_order(sides, DType::float64, 16);
  }
}

TEST_F(GpuSmallProduct, ReadsNothingBeyondItsOperands) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const std::int64_t start : {3, 4}) {
      for (const std::int64_t stop : {43, 44}) {
        const Slice inner = {start, stop};
        Array store = full({5, 48, 48}, NAN, dtype);
        store.set({whole, inner, inner}, random_array({5, stop - start, stop - start}, dtype, 3));
        const Array a = store(whole, inner, inner);
        const Array c = matmul(a, matrix_transpose(a[1]));
        const Array squares = matmul(a, a);
        EXPECT_TRUE(is_taken(c) && is_taken(squares));
        EXPECT_LT(product_score(c, a, transpose(a[1])), 16);
        EXPECT_LT(product_score(squares[4], a[4], a[4]), 16);
      }
    }
  }
}

TEST_F(GpuSmallProduct, IsExactOnIntegersOfAnyShape) {
  for (const DType dtype : {DType::float32, DType::float64}) expect_exact_on_random_shapes(dtype);
}

TEST_F(GpuSmallProduct, GivesTheSameBitsWhicheverPartEndsLast) {
  const Array a = random_array({40, 20'000}, DType::float64, 5);
  const Array first = contiguous(matmul(a, transpose(a)));
  for (int repeat = 0; repeat < 20; ++repeat) EXPECT_TRUE(same(matmul(a, transpose(a)), first));
}

TEST_F(GpuSmallProduct, KeepsSpecialValuesInTheirRows) { expect_special_values_in_their_rows(); }

TEST_F(GpuSmallProduct, DeclinesLargeWorkAndOtherCards) {
  const Array large = random_array({2000, 2000}, DType::float64, 4);
  const Array small = large(Slice{0, 50}, Slice{0, 50});
  EXPECT_FALSE(is_taken(matmul(large, large)));
  expect_accurate_without(small);
}

TEST_F(GpuMediumProduct, EveryTileRoundsOnce) {
  for (const Sides& sides : std::vector<Sides>{{2, 1, 2},
                                               {600, 8, 500},
                                               {611, 7, 499},
                                               {33, 65, 31},
                                               {30, 9, 30000},
                                               {30000, 9, 30},
                                               {13, 5, 40001},
                                               {40001, 5, 13},
                                               {70000, 3, 32}}) {
    expect_accurate_in_each_order(sides, DType::float32, 0.501);
  }
}

// Up to eight shares are rounded, and so is each of their sums.
TEST_F(GpuMediumProduct, EveryDivisionIsAccurate) {
  for (const Sides& sides :
       std::vector<Sides>{{400, 130, 400}, {130, 200, 70}, {100, 260, 100}, {61, 390, 67}, {20, 600, 90}}) {
    expect_accurate_in_each_order(sides, DType::float32, 4);
  }
}

TEST_F(GpuMediumProduct, IsExactOnIntegersOfAnyShape) { expect_exact_on_random_shapes(DType::float32); }

TEST_F(GpuMediumProduct, KeepsSpecialValuesInTheirRows) { expect_special_values_in_their_rows(); }

TEST_F(GpuMediumProduct, DeclinesOtherWorkAndOtherCards) {
  const Array large = random_array({3000, 3000}, DType::float32, 4);
  const Array small = large(Slice{0, 50}, Slice{0, 50});
  const Array wide = astype(small, DType::float64);
  EXPECT_FALSE(is_taken(matmul(large, large)));
  EXPECT_FALSE(is_taken(matmul(wide, wide)));
  expect_accurate_without(small);
}

// One shape in layouts that must not share a plan, and more of them than the cache holds. The deep shape is
// summed in parts, through a workspace.
TEST_F(GpuPlannedProduct, EveryLayoutAndAlignmentIsAccurate) {
  for (const auto [m, k, n] :
       {std::array{64, 64, 64}, {200, 12, 132}, {8, 8192, 12}, {1, 300, 200}, {200, 300, 1}}) {
    const auto layouts = [](std::int64_t rows, std::int64_t columns) {
      const auto stored = [](const Shape& shape) { return random_array(shape, DType::float32, 7); };
      return std::vector{stored({rows, columns}), transpose(stored({columns, rows})),
                         stored({rows, columns + 4})(whole, Slice{0, columns}),
                         stored({rows, columns + 4})(whole, Slice{1, columns + 1})};
    };
    for (const Array& a : layouts(m, k)) {
      for (const Array& b : layouts(k, n)) {
        const Array c = matmul(a, b);
        SCOPED_TRACE(to_string(Shape{m, k, n}));
        EXPECT_TRUE(is_taken(c));
        EXPECT_LT(product_score(c, a, b), 16);
      }
    }
  }
}

TEST_F(GpuPlannedProduct, OnePlanServesAnyFactors) {
  for (const std::int64_t k : {16, 1024}) {
    const Array a = full({40, k}, 1 + 0x1p-12, DType::float32);
    const Array b = ones({k, 24}, DType::float32);
    const Array c = random_array({40, 24}, DType::float32, 8);
    const double entry = static_cast<double>(k) * (1 + 0x1p-12);
    eval(a, b, c);
    eval(full(c.shape(), NAN, c.dtype()));
    const Array plain = matmul(a, b);
    const Array update = 2 * matmul(a, b) - 0.5 * c;
    EXPECT_TRUE(is_taken(plain) && is_taken(update));
    EXPECT_TRUE(same(plain, full(c.shape(), entry, c.dtype())));
    EXPECT_TRUE(near(update, 2 * entry - 0.5 * c, 1e-6));
  }
}

TEST_F(GpuPlannedProduct, IsExactOnIntegersOfAnyShape) { expect_exact_on_random_shapes(DType::float32); }

TEST_F(GpuPlannedProduct, DeclinesOtherWorkAndOtherCards) {
  const Array a = random_array({50, 50}, DType::float32, 9);
  const Array wide = astype(a, DType::float64);
  EXPECT_FALSE(is_taken(matmul(wide, wide)));
  EXPECT_FALSE(is_taken(matmul(a[0], a[0])));
  expect_accurate_without(a);
}

}  // namespace
}  // namespace ambidex::testing
