#include "base/dtypes.hpp"
#include "engine/counters.hpp"
#include "engine/gpu.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Matmul);
AMBIDEX_LARGE_SUITE(LargeMatmul);

/// The largest |error| / (ε Σ|a||b|), against a serial loop in extended precision.
double product_score(const Array& c, const Array& a, const Array& b) {
  using Number = std::complex<double>;
  using Wide = std::complex<long double>;
  const auto left = a.to_vector<Number>();
  const auto right = b.to_vector<Number>();
  const auto result = c.to_vector<Number>();
  const std::int64_t k = a.shape().back();
  const std::int64_t n = b.size() / k;
  long double worst = 0;
  for (std::int64_t at = 0; at < c.size(); ++at) {
    Wide exact = 0;
    double size = 0;
    for (std::int64_t i = 0; i < k; ++i) {
      exact += Wide(left[at / n * k + i]) * Wide(right[i * n + at % n]);
      size += std::sqrt(std::norm(left[at / n * k + i]) * std::norm(right[i * n + at % n]));
    }
    const long double score = std::abs(Wide(result[at]) - exact) / (size * epsilon(c.dtype()));
    worst = score <= worst ? worst : score;
    if (std::isnan(worst)) break;
  }
  return static_cast<double>(worst);
}

TEST_P(Matmul, EveryLayoutIsAccurate) {
  for (const DType dtype : floating_dtypes) {
    const Array store = random_array({80, 90}, dtype, 1);
    const auto layouts = [&](std::int64_t rows, std::int64_t columns) {
      return std::vector{store(Slice{1, rows + 1}, Slice{3, columns + 3}),
                         transpose(store(Slice{0, columns}, Slice{0, rows})),
                         store(Slice{rows, 0, -1}, Slice{0, 2 * columns, 2})};
    };
    for (const auto [m, k, n] :
         {std::array{1, 1, 1}, {1, 37, 1}, {1, 37, 20}, {21, 37, 1}, {5, 1, 7}, {33, 40, 35}}) {
      for (const Array& a : layouts(m, k)) {
        for (const Array& b : layouts(k, n)) EXPECT_LT(product_score(matmul(a, b), a, b), 16);
      }
    }
  }
}

TEST_P(Matmul, VectorsAndBatchesFollowNumPy) {
  const Array a = random_array({2, 1, 6, 5}, DType::float64, 2);
  const Array b = random_array({3, 5, 4}, DType::float64, 3);
  const Array v = random_array({5}, DType::float64, 4);
  const Array c = matmul(a, flip(b, 0));
  ASSERT_EQ(c.shape(), (Shape{2, 3, 6, 4}));
  for (int i = 0; i < 6; ++i) EXPECT_LT(product_score(c(i / 3, i % 3), a(i / 3, 0), b[2 - i % 3]), 16);
  EXPECT_LT(product_score(matmul(a, b[0]), a, b[0]), 16);
  EXPECT_LT(product_score(matmul(a[0], b)[2], a[0], b[2]), 16);
  EXPECT_EQ(matmul(a, v).shape(), (Shape{2, 1, 6}));
  EXPECT_EQ(matmul(v, b).shape(), (Shape{3, 4}));
  EXPECT_EQ(matmul(v, v).shape(), Shape{});
  EXPECT_TRUE(same(matmul(asarray({{1, 2}, {3, 4}}), asarray({5, 6})), asarray({17, 39})));
  EXPECT_EQ(error_of<ShapeError>([] {
              matmul(ones({3, 4}), ones({5, 2}));
            }),
            "matmul: inner dimensions differ: (3, 4) and (5, 2). Transpose one operand?");
}

TEST_P(Matmul, ATransposedViewIsNotCopied) {
  const Array a = random_array({70, 50}, DType::float32, 5);
  engine::counters() = {};
  eval(matmul(transpose(a), a));
  EXPECT_EQ(engine::counters().cpu_calls + engine::counters().gpu_calls, 1);
}

TEST_P(Matmul, OldMemoryNeverShows) {
  eval(full({2, 4}, 7.0));
  EXPECT_TRUE(same(matmul(zeros({2, 0}), zeros({0, 4})), zeros({2, 4})));
  for (const Shape& shape : {Shape{100, 100}, Shape{10'000, 1}}) {
    eval(full(shape, NAN));
    EXPECT_TRUE(same(matmul(ones({shape[0], 2}), ones({2, shape[1]})), full(shape, 2.0)));
  }
}

TEST_P(LargeMatmul, Float32KeepsAllItsBits) {
  for (const std::int64_t n : {256, 4096}) {
    const Array a = full({n, n}, 1 + 0x1p-12, DType::float32);
    EXPECT_TRUE(all(matmul(a, eye(n, DType::float32)) == 1.000244140625).item<bool>());
  }
}

TEST_P(LargeMatmul, ABatchLongerThanAGridAxisIsWhole) {
  const Array a = random_array({70'000, 3, 3}, DType::float32, 6);
  EXPECT_TRUE(near(matmul(a, a), sum(a(ellipsis, newaxis) * a(whole, newaxis), 2), 1e-6));
}

/// For one of Hopper's ways to multiply, which `feature` switches and `uses` counts.
template <Feature feature, std::uint64_t backend::GpuState::*uses>
class ProductPath : public OnHopper {
 protected:
  /// Evaluates the pending product, and returns whether this path made it.
  static bool is_taken(const Array& c) {
    const std::uint64_t before = engine::gpu()->state().*uses;
    eval(c);
    return engine::gpu()->state().*uses > before;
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

// From a warp to a tile, through a block, to a cluster of eight; with wide loads and without.
TEST_F(GpuSmallProduct, EveryDivisionAndLayoutIsAccurate) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const auto [m, k, n] : {std::array{2, 1, 2},
                                 {600, 8, 500},
                                 {611, 7, 499},
                                 {36, 72, 68},
                                 {33, 65, 31},
                                 {260, 1500, 12},
                                 {4, 1024, 1500},
                                 {4, 1024, 1000},
                                 {8, 3000, 36},
                                 {7, 2001, 33}}) {
      for (int turned = 0; turned < 4; ++turned) {
        const Array a =
            turned % 2 == 0 ? random_array({m, k}, dtype, 1) : transpose(random_array({k, m}, dtype, 1));
        const Array b =
            turned / 2 == 0 ? random_array({k, n}, dtype, 2) : transpose(random_array({n, k}, dtype, 2));
        const Array c = matmul(a, b);
        SCOPED_TRACE(to_string(Shape{m, k, n, turned}));
        EXPECT_TRUE(is_taken(c));
        EXPECT_LT(product_score(c, a, b), dtype == DType::float32 ? 0.501 : 16);
      }
    }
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

TEST_F(GpuSmallProduct, KeepsSpecialValuesInTheirRows) {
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

TEST_F(GpuSmallProduct, DeclinesLargeWorkAndOtherCards) {
  const Array large = random_array({2000, 2000}, DType::float64, 4);
  const Array small = large(Slice{0, 50}, Slice{0, 50});
  EXPECT_FALSE(is_taken(matmul(large, large)));
  expect_accurate_without(small);
}

class GpuPlannedProduct : public ProductPath<Feature::planned_product, &backend::GpuState::planned_products> {
 protected:
  GpuPlannedProduct() { settings().disable(Feature::small_product); }
};

// One shape in layouts that must not share a plan, and more of them than the cache holds. The deep shape is
// summed in parts, through a workspace.
TEST_F(GpuPlannedProduct, EveryLayoutAndAlignmentIsAccurate) {
  for (const auto [m, k, n] : {std::array{64, 64, 64}, {200, 12, 132}, {8, 8192, 12}}) {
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

TEST_F(GpuPlannedProduct, DeclinesOtherWorkAndOtherCards) {
  const Array a = random_array({50, 50}, DType::float32, 9);
  const Array wide = astype(a, DType::float64);
  EXPECT_FALSE(is_taken(matmul(wide, wide)));
  EXPECT_FALSE(is_taken(matmul(a, a[0])));
  expect_accurate_without(a);
}

}  // namespace
}  // namespace ambidex::testing
