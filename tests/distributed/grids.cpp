#include "grids.hpp"

namespace ambidex::distributed::test {
namespace {

Grid small_blocks(MPI_Comm communicator, int rows) {
  return Grid(communicator, {.rows = rows, .block = 3, .panel = 5});
}

/// Rank 3 is alone while the others are three. Then two pairs lie across and down.
std::vector<Grid> make_grids() {
  const int rank = square_grid().rank();
  std::vector<Grid> grids = {square_grid()};
  const auto add = [&](int colour, int rows) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &part);
    if (part == MPI_COMM_NULL) return;
    grids.push_back(small_blocks(part, rows));
    MPI_Comm_free(&part);
  };
  add(rank == 3, 1);
  add(rank == 0 ? MPI_UNDEFINED : 0, 3);
  add(rank % 2, 1 + rank % 2);
  return grids;
}

}  // namespace

const Grid& square_grid() {
  static const Grid grid = small_blocks(MPI_COMM_WORLD, 2);
  return grid;
}

void on_each_grid(const std::function<void(const Grid&)>& check) {
  static const std::vector<Grid> grids = make_grids();
  for (const Grid& grid : grids) {
    SCOPED_TRACE(testing::Message() << "grid " << grid.options().rows << " x " << grid.options().columns);
    check(grid);
  }
}

Array random_array(const Shape& shape, DType dtype, int seed) {
  random::Generator generator(seed);
  if (!is_floating(dtype)) return astype(generator.integers(shape, 0, 3), dtype);
  const Array x = generator.normal(shape);
  return astype(is_complex(dtype) ? make_complex(x, generator.normal(shape)) : x, dtype);
}

bool are_equal(const Array& a, const Array& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() && all(a == b).item<bool>();
}

}  // namespace ambidex::distributed::test

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  testing::InitGoogleTest(&count, arguments);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
