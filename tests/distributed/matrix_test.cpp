// Grids, layouts, element-wise work, reductions and products.
#include <cmath>
#include <cstdlib>

#include "grids.hpp"

namespace ambidex::distributed::test {
namespace {

TEST(Grid, IsAsSquareAsItCanBe) {
  const GridOptions options = Grid(MPI_COMM_WORLD).options();
  EXPECT_EQ(options.rows, 2);
  EXPECT_EQ(options.columns, 2);
  EXPECT_EQ(Grid(MPI_COMM_WORLD, {.columns = 1}).options().rows, 4);
  EXPECT_EQ(square_grid().options().panel, 6);
}

TEST(Grid, RefusesWhatCannotBe) {
  const Grid& grid = square_grid();
  EXPECT_ERROR(ValueError, grid, Grid(MPI_COMM_WORLD, {.rows = 3}), "must be 4, the number of ranks");
  EXPECT_ERROR(ValueError, grid, Grid(MPI_COMM_WORLD, {.columns = 5}), "must be 4, the number of ranks");
  EXPECT_ERROR(ValueError, grid, Grid(MPI_COMM_WORLD, {.block = 0}), "must be from 1 to");
  EXPECT_ERROR(ValueError, grid, Grid(MPI_COMM_WORLD, {.block = 8 + grid.rank() / 3}), "but rank 3 to");
  EXPECT_ERROR(ValueError, grid, Grid(MPI_COMM_NULL, {}), "is null");
  EXPECT_ERROR(ShapeError, grid, Matrix(grid, {100'000, 100'000}, asarray(0.0)), "Use more ranks");
  EXPECT_ERROR(ShapeError, grid, distribute(grid, ones({2, 2, 2})), "not that of a matrix or a vector");
}

TEST(Grid, DealsTheVisibleGpusToTheRanksOfAMachine) {
  constexpr const char* variable = "CUDA_VISIBLE_DEVICES";
  const char* const given = std::getenv(variable);
  const std::optional<std::string> original = given != nullptr ? std::optional(given) : std::nullopt;
  setenv(variable, "5,GPU-ab,7", 1);
  const int rank = Grid(MPI_COMM_WORLD, {.panel = 64}).rank();
  EXPECT_STREQ(std::getenv(variable), (std::array{"5", "GPU-ab", "7", "5"}[rank]));
  original ? setenv(variable, original->c_str(), 1) : unsetenv(variable);
}

TEST(Matrix, DealsBlocksInTurn) {
  const Grid& grid = square_grid();
  const Array numbers = reshape(arange(8 * 7), {8, 7});
  const Matrix x = from_function(grid, {8, 7}, [](const Array& i, const Array& j) { return 7 * i + j; });
  using Indices = std::vector<int>;
  EXPECT_EQ(x.row_indices().to_vector<int>(), (grid.rank() < 2 ? Indices{0, 1, 2, 6, 7} : Indices{3, 4, 5}));
  EXPECT_EQ(x.column_indices().to_vector<int>(),
            (grid.rank() % 2 == 0 ? Indices{0, 1, 2, 6} : Indices{3, 4, 5}));
  EXPECT_TRUE(are_equal(x.local(), take(take(numbers, x.row_indices(), 0), x.column_indices(), 1)));
  EXPECT_TRUE(are_equal(gather(Matrix(grid, {8, 7}, x.local())), numbers));
  const Matrix vector = distribute(grid, arange(8));
  EXPECT_TRUE(are_equal(vector.local(), vector.row_indices()));
  EXPECT_TRUE(are_equal(gather(Matrix(grid, {8}, vector.local())), arange(8)));
}

TEST(Matrix, AgreesWithArraysInElementwiseWorkAndReductions) {
  on_each_grid([](const Grid& grid) {
    for (const Shape& shape : {Shape{1, 1}, {2, 10}, {13, 7}, {11}}) {
      const Array a = astype(random_array(shape, DType::int32), DType::float64) - 1;
      const Array row = arange(shape.back());
      const Matrix x = distribute(grid, a);
      EXPECT_TRUE(are_equal(gather(2 * x - map(abs, -x) * row / 4 + x), 2 * a - abs(a) * row / 4 + a));
      EXPECT_TRUE(are_equal(sum(x), sum(a)));
      EXPECT_TRUE(are_equal(sum(x, 0), sum(a, 0)));
      EXPECT_TRUE(are_equal(max(x - 5, -1), max(a - 5, -1)));
      EXPECT_TRUE(are_equal(min(x + 5), min(a + 5)));
      EXPECT_TRUE(are_equal(sum(map(greater, x, 0)), sum(a > 0)));
      const Array columns = reshape(a, {shape[0], -1});
      for (const auto order : {linalg::Norm::frobenius, linalg::Norm::one, linalg::Norm::inf})
        EXPECT_DOUBLE_EQ(norm(x * 0x1p900, order),
                         0x1p900 * linalg::matrix_norm(columns, order).item<double>());
      if (shape.size() == 1) continue;
      EXPECT_TRUE(are_equal(diagonal(x), linalg::diagonal(a)));
      EXPECT_TRUE(are_equal(gather(transpose(x)), transpose(a)));
    }
  });
}

TEST(Matrix, ReducesNanAndNothing) {
  const Grid& grid = square_grid();
  Array a = ones({8, 8});
  a.set({4, 5}, NAN);
  EXPECT_TRUE(isnan(max(distribute(grid, a))).item<bool>());
  EXPECT_TRUE(std::isnan(norm(distribute(grid, a))));
  const Matrix empty = distribute(grid, ones({0, 5}));
  EXPECT_TRUE(are_equal(sum(empty, 0), zeros({5})));
  EXPECT_TRUE(are_equal(gather(matmul(transpose(empty), empty)), zeros({5, 5})));
  EXPECT_ERROR(ShapeError, grid, max(empty), "max");
  EXPECT_ERROR(AxisError, grid, sum(empty, 2), "has no axis 2");
}

TEST(Matrix, MultipliesSmallWholeNumbersExactly) {
  on_each_grid([](const Grid& grid) {
    for (const DType dtype : {DType::float32, DType::complex128, DType::int8}) {
      for (const auto& [left, right] :
           {std::pair<Shape, Shape>{{7, 13}, {13, 10}}, {{4, 7}, {7}}, {{7}, {7, 5}}}) {
        const auto whole_numbers = [&](const Shape& shape, int seed) {
          const Array x = random_array(shape, dtype, seed);
          return is_floating(dtype) ? round(4 * x) : 9 * x;
        };
        const Array a = whole_numbers(left, 1), b = whole_numbers(right, 2);
        EXPECT_TRUE(are_equal(gather(matmul(distribute(grid, a), distribute(grid, b))), matmul(a, b)));
      }
    }
  });
}

TEST(Matrix, RefusesOperandsThatDoNotFit) {
  const Grid& grid = square_grid();
  const Matrix a = distribute(grid, ones({4, 5}));
  const Matrix large = distribute(grid, full({4, 4}, 1 << 26));
  EXPECT_ERROR(ShapeError, grid, matmul(a, a), "inner dimensions differ: (4, 5) and (4, 5)");
  EXPECT_ERROR(OverflowError, grid, matmul(large, large), "exact only below 2^53");
  EXPECT_ERROR(ShapeError, grid, a + large, "shapes (4, 5) and (4, 4) differ");
  EXPECT_ERROR(ShapeError, grid, a + ones({4}), "shape (4,) cannot broadcast to (4, 5)");
  EXPECT_ERROR(ValueError, grid, a + distribute(Grid(MPI_COMM_WORLD), ones({4, 5})), "different grids");
}

TEST(Collective, GivesEveryRankTheErrorOfOne) {
  const Grid& grid = square_grid();
  const auto fail_on_two = [&] {
    if (grid.rank() == 2) throw DeviceError("no card here");
  };
  EXPECT_ERROR(DeviceError, grid, together(grid, fail_on_two), "no card here");
  const Matrix a = distribute(grid, eye(grid.rank() == 1 ? 8 : 7));
  EXPECT_ERROR(ValueError, grid, inv(a),
               "shape (7, 7), but rank 1 to inv of a float64 matrix of shape (8, 8)");
  const Matrix b = distribute(grid, eye(7));
  EXPECT_ERROR(ValueError, grid, grid.rank() == 0 ? inv(b) : cholesky(b),
               "Every rank must make the same calls");
}

// The sequential MUMPS has stand-ins for functions of MPI and ScaLAPACK.
TEST(Collective, WorksBesideTheSparseDirectSolver) {
  const Array a = random_array({9, 9}) + 9 * eye(9);
  const Array x = sparse::solve(sparse::from_dense(a), ones({9}), {.method = sparse::Method::direct}).x;
  const Grid& grid = square_grid();
  EXPECT_LT(norm(solve(distribute(grid, a), distribute(grid, ones({9}))) - x), 1e-14);
}

}  // namespace
}  // namespace ambidex::distributed::test
