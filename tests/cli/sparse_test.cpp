// The command line on sparse matrices.
#include "cli/program.hpp"
#include "sparse_check.hpp"

namespace ambidex::testing {
namespace {

class SparseCommands : public ::testing::Test {
 protected:
  SparseCommands() {
    folder_.write("a.mtx", banner_ + "2 2 4\n1 1 2\n1 2 1\n2 1 1\n2 2 2\n");
    folder_.write("singular.mtx", banner_ + "2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 4\n");
    folder_.write("swap.mtx", banner_ + "2 2 2\n1 2 1\n2 1 1\n");
    folder_.write("b.txt", "3\n0\n");
  }

  /// Returns what the command printed.
  std::string expect_exit(const std::string& command, int code, const std::vector<std::string>& said) const {
    const Outcome outcome = run_in(folder_, "ambidex " + command);
    EXPECT_EQ(outcome.code, code) << command << "\n" << outcome.err;
    EXPECT_TRUE(mentions(outcome.err, said)) << command;
    return outcome.out;
  }

  const std::string banner_ = "%%MatrixMarket matrix coordinate real general\n";
  Folder folder_;
};

TEST_F(SparseCommands, AMatrixThatIsTooLargeStaysSparseByItself) {
  constexpr std::int64_t order = 20000;
  const sparse::CsrArray a =
      sparse::diags({-ones({}), 4 * ones({}), -ones({})}, {-1, 0, 1}, Shape{order, order});
  save(folder_ / "big.mtx", a);
  save(folder_ / "ones.npy", ones({order}));
  const std::string tight = " --max-bytes 100000000";
  expect_exit("convert big.mtx -o big.npz" + tight, 0, {"20000 x 20000 float64 with 59998 entries"});
  expect_exit("matmul big.npz ones.npy --check -o b.npy" + tight, 0, {"check passed"});
  expect_exit("solve - b.npy --check -o x.npy <big.mtx", 0,
              {"check passed", "sparse method direct", "rcond"});
  EXPECT_TRUE(near(load(folder_ / "x.npy"), ones({order}), 1e-15));
  expect_exit("convert big.mtx -o big.npy" + tight, 2, {"3.0 GiB", "--sparse"});
}

TEST_F(SparseCommands, EachMethodSaysItsName) {
  for (const std::string method : {"direct", "multigrid", "cg", "minres", "bicgstab", "gmres"}) {
    expect_exit("solve a.mtx b.txt --check -o x.npy --method " + method, 0,
                {"check passed", "sparse method " + method, "residual"});
    EXPECT_TRUE(near(load(folder_ / "x.npy"), asarray({{2.0}, {-1.0}}), 1e-12));
  }
  expect_exit("solve a.mtx b.txt --method cg --tol 0.6 --check", 0, {"1 iteration,", "residual 0.5"});
}

TEST_F(SparseCommands, ProductsAndConversionsStaySparseOnRequest) {
  EXPECT_EQ(expect_exit("matmul --sparse swap.mtx swap.mtx --check", 0, {"2 entries"}),
            banner_ + "2 2 2\n1 1 1\n2 2 1\n");
  EXPECT_EQ(expect_exit("matmul --sparse swap.mtx a.mtx --format csv", 0, {}), "1.0,2.0\n2.0,1.0\n");
  EXPECT_EQ(expect_exit("convert --sparse b.txt", 0, {}), banner_ + "2 1 1\n1 1 3\n");
  EXPECT_EQ(expect_exit("convert swap.mtx", 0, {}), "0.0 1.0\n1.0 0.0\n");
}

TEST_F(SparseCommands, AFailureWritesNothing) {
  folder_.write("nan.mtx", banner_ + "2 2 1\n2 1 nan\n");
  const std::vector<std::string> before = folder_.names();
  expect_exit("solve --sparse singular.mtx b.txt -o x.csv", 1, {"singular", "A is singular.mtx"});
  expect_exit("solve swap.mtx b.txt --method cg -o x.csv", 1, {"broke down", "residual of 1 "});
  expect_exit("matmul --sparse nan.mtx b.txt -o x.csv", 1, {"A holds NaN", "--allow-not-finite"});
  expect_exit("solve a.mtx b.txt --method lu -o x.csv", 2, {"--method", "gmres"});
  expect_exit("solve --sparse a.mtx b.txt --tol 0 -o x.csv", 2, {"tol is 0"});
  expect_exit("convert --sparse a.mtx -o x.csv", 2, {".mtx"});
  EXPECT_EQ(folder_.names(), before);
}

TEST(SparseCheck, CatchesAWrongDigit) {
  const sparse::CsrArray a = sparse::from_dense(asarray({{2, 1}, {1, 2}}));
  const Array x = asarray({2.0, -1.0});
  const Array b = asarray({3.0, 0.0});
  EXPECT_TRUE(cli::check_sparse_solution(a, b, x, 0).passed());
  EXPECT_FALSE(cli::check_sparse_solution(a, b, x + 1e-13, 0).passed());
  EXPECT_TRUE(cli::check_sparse_solution(a, b, x + 1e-13, 1e-12).passed());
  EXPECT_FALSE(cli::check_sparse_solution(a, b, x * NAN, 1e-12).passed());
  EXPECT_TRUE(cli::check_sparse_product(x, a, b).passed());
  EXPECT_FALSE(cli::check_sparse_product(a, a, matmul(a, a) * (1 + 1e-13)).passed());
}

}  // namespace
}  // namespace ambidex::testing
