// Reading and writing in parts.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "ambidex/detail/for_distributed.hpp"
#include "grids.hpp"

namespace ambidex::distributed::test {
namespace {

namespace fs = std::filesystem;

/// A new folder that the ranks of a grid share.
class SharedFolder {
 public:
  explicit SharedFolder(const Grid& grid) : grid_(grid) {
    const int process = max(Matrix(grid, {1}, asarray(getpid()))).item<int>();
    path_ = fs::temp_directory_path() / ("ambidex-distributed-" + std::to_string(process));
    on_first_rank([&] { fs::create_directory(path_); });
  }
  ~SharedFolder() {
    on_first_rank([&] { fs::remove_all(path_); });
  }

  std::string operator/(const char* name) const { return path_ / name; }
  std::int64_t count_files() const { return std::distance(fs::directory_iterator(path_), {}); }

  /// The others wait before and after it.
  void on_first_rank(const std::function<void()>& work) const {
    together(grid_, [] {});
    together(grid_, [&] { grid_.rank() == 0 ? work() : void(); });
  }

 private:
  Grid grid_;
  fs::path path_;
};

void write_npy(const std::string& path, const std::string& dictionary, const std::string& elements) {
  std::ofstream(path) << std::string("\x93NUMPY\1\0", 8) << static_cast<char>(dictionary.size()) << '\0'
                      << dictionary << elements;
}

TEST(Files, MatchThoseOfOneProcess) {
  on_each_grid([](const Grid& grid) {
    const SharedFolder folder(grid);
    // The last two take several strips for each rank, and have lines longer than a strip.
    for (const auto& [shape, dtype] : {std::pair<Shape, DType>{{7, 13}, DType::float32},
                                       {{11}, DType::int16},
                                       {{0, 4}, DType::float64},
                                       {{4, 0}, DType::float64},
                                       {{1, 2}, DType::boolean},
                                       {{101, 3001}, DType::complex128},
                                       {{4, 140'000}, DType::float64}}) {
      SCOPED_TRACE(to_string(shape));
      const Array a = reshape(astype(arange(zeros(shape).size()), dtype), shape);
      folder.on_first_rank([&] { save(folder / "whole.npy", a); });
      const Matrix x = load(grid, folder / "whole.npy");
      EXPECT_TRUE(are_equal(x.local(), distribute(grid, a).local()));
      save(folder / "parts.npy", x);
      EXPECT_TRUE(are_equal(ambidex::load(folder / "parts.npy"), a));
    }
  });
}

TEST(Files, MayHaveFortranOrderOtherBytesOrHalves) {
  on_each_grid([](const Grid& grid) {
    const SharedFolder folder(grid);
    std::string elements;
    for (char k = 0; k < 7 * 11; ++k) elements += {'\x3c', k};
    for (const std::string type : {">i2", ">f2"}) {
      const std::string path = folder / "a.npy";
      folder.on_first_rank([&] {
        write_npy(path, "{'descr': '" + type + "', 'fortran_order': True, 'shape': (7, 11)}", elements);
      });
      EXPECT_TRUE(are_equal(gather(load(grid, path)), ambidex::load(path)));
      EXPECT_TRUE(
          are_equal(gather(load(grid, path, DType::complex128)), ambidex::load(path, {DType::complex128})));
      EXPECT_ERROR(FileError, grid, load(grid, path, DType::int8), "int8 cannot hold the value at (0, ");
    }
  });
}

TEST(Files, GiveEveryRankTheCause) {
  const Grid& grid = square_grid();
  const SharedFolder folder(grid);
  folder.on_first_rank([&] {
    write_npy(folder / "short.npy", "{'descr': '<f8', 'fortran_order': False, 'shape': (90000, 90000)}",
              "12");
    save(folder / "table.csv", eye(2));
    save(folder / "cube.npy", ones({2, 2, 2}));
    save(folder / "good.npy", eye(9));
  });
  EXPECT_ERROR(FileError, grid, load(grid, folder / "short.npy"), "declares shape (90000, 90000)");
  EXPECT_ERROR(FileError, grid, load(grid, folder / "table.csv"), "Convert it first");
  EXPECT_ERROR(FileError, grid, load(grid, folder / "cube.npy"), "only a matrix or a vector");
  EXPECT_ERROR(FileError, grid, load(grid, "-"), "not a plain file");
  EXPECT_ERROR(FileError, grid, load(grid, folder / (grid.rank() == 3 ? "absent.npy" : "good.npy")),
               "absent.npy: cannot open it");
  EXPECT_ERROR(FileError, grid, require_writable(grid, folder / "x.csv"), "Name a .npy file");
  EXPECT_ERROR(FileError, grid, require_writable(grid, folder / "absent/x.npy"), "No such file");
  require_writable(grid, folder / "x.npy");
  EXPECT_EQ(folder.count_files(), 4);
}

TEST(Files, StayAsTheyWereWhenOneRankCannotWrite) {
  const Grid& grid = square_grid();
  const SharedFolder folder(grid);
  save(folder / "x.npy", distribute(grid, eye(2)));
  rlimit original = {};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit tight = {200, original.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  if (grid.rank() == 2) setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_ERROR(FileError, grid, save(folder / "x.npy", distribute(grid, eye(9))), "x.npy: cannot write it");
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_TRUE(are_equal(ambidex::load(folder / "x.npy"), eye(2)));
  EXPECT_EQ(folder.count_files(), 1);
}

// As ranks on other machines do, which cannot use the handle.
TEST(Files, CanBeFilledThroughATemporaryName) {
  const SharedFolder folder(square_grid());
  folder.on_first_rank([&] {
    const double values[] = {3, 4};
    detail::NpyReplacement replacement(folder / "x.npy", {2}, DType::float64);
    detail::NpyWriter writer(folder / "x.npy", {2}, DType::float64);
    EXPECT_FALSE(writer.open_handle(replacement.handle() + "0"));
    writer.open_name(replacement.name());
    writer.write(0, 2, values);
    replacement.commit();
    EXPECT_TRUE(are_equal(ambidex::load(folder / "x.npy"), asarray(values)));
    EXPECT_EQ(folder.count_files(), 1);
  });
}

}  // namespace
}  // namespace ambidex::distributed::test
