#include "base/dtypes.hpp"
#include "engine/runtime/runtime.hpp"
#include "linalg/matrices.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Matmul);
AMBIDEX_LARGE_SUITE(LargeMatmul);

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

TEST_P(Matmul, VectorsOfEveryStrideAreAccurate) {
  for (const DType dtype : floating_dtypes) {
    const Array store = random_array({30, 30}, dtype, 5);
    eval(store);
    const Array square = store(Slice{1, 13}, Slice{2, 14});
    const Array v = store(0, Slice{0, 12});
    for (const Array& x : {v, store(Slice{3, 15}, 4), store(1, Slice{24, 0, -2}), broadcast_to(v[0], {12})}) {
      const Array row = expand_dims(x, 0);
      const Array column = expand_dims(x, 1);
      for (const Array& a : {square, transpose(square)}) {
        EXPECT_LT(product_score(expand_dims(matmul(a, x), 1), a, column), 16);
        EXPECT_LT(product_score(expand_dims(matmul(x, a), 0), row, a), 16);
      }
      EXPECT_LT(product_score(reshape(matmul(v, x), {1, 1}), expand_dims(v, 0), column), 16);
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
  engine::runtime().counters = {};
  eval(matmul(transpose(a), a));
  EXPECT_EQ(engine::runtime().counters.cpu_calls + engine::runtime().counters.gpu_calls, 1);
}

TEST_P(Matmul, ThinProductsCoverTheResult) {
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t inner : {3, 65}) {
      const Array a = contiguous(round(random_array({300, inner}, dtype, 1) * 4));
      const Array columns = contiguous(transpose(a));
      const Array expected = sum(a(whole, newaxis) * a, 2);
      for (const auto& [left, right] :
           {std::pair(a, transpose(a)), {transpose(columns), columns}, {a, columns}}) {
        eval(full({300, 300}, NAN, dtype));
        EXPECT_TRUE(same(matmul(left, right) + 0, expected + 0)) << to_string(dtype) << inner;
      }
    }
  }
}

TEST_P(Matmul, ALongDotProductTakesEveryTerm) {
  const Array x = contiguous(astype(arange(50'002), DType::float64));
  EXPECT_EQ(matmul(x[Slice{.step = 2}], ones({25'001})).item<double>(), 25'000.0 * 25'001);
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

TEST_P(LargeMatmul, LargeIntegerProductsWrapExactly) {
  for (const DType dtype : {DType::boolean, DType::int8, DType::int32, DType::int64, DType::uint64}) {
    const Array a = random_array({130, 140}, dtype, 1);
    const Array b = random_array({140, 128}, dtype, 2);
    EXPECT_TRUE(same(matmul(a, b), sum(expand_dims(a, 2) * b, 1, false, dtype))) << to_string(dtype);
  }
}

TEST_P(LargeMatmul, AProductWithItsOwnTransposeIsExactlySymmetric) {
  const std::int64_t large = GetParam() == "gpu" ? 2100 : 130;
  for (const DType dtype : floating_dtypes) {
    for (const Shape& shape : {Shape{600, large}, Shape{3, 50, 33}}) {
      const Array a = random_array(shape, dtype, 1);
      const Array other = contiguous(matrix_transpose(a));
      for (const Array& c : {matmul(matrix_transpose(a), a), matmul(other, matrix_transpose(other))}) {
        EXPECT_TRUE(same(c, matrix_transpose(c)));
        EXPECT_TRUE(near(c, matmul(other, a), 32 * epsilon(dtype)));
      }
    }
  }
}

}  // namespace
}  // namespace ambidex::testing
