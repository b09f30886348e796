#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/program.hpp"

namespace ambidex::testing {
namespace {

class Commands : public ::testing::Test {
 protected:
  Commands() {
    folder_.write("a.csv", "0,2\n4,0\n");
    folder_.write("b.txt", "1 2\n3 4\n");
    folder_.write("column.txt", "4\n12\n");
    folder_.write("singular.csv", "2,6\n1,3\n");
    folder_.write("nearly.csv", "1,1\n1,1.0000000000000002\n");
    folder_.write("nan.csv", "2,1\nnan,3\n");
    save(folder_ / "vector.npy", asarray({4.0, 12.0}));
  }

  Outcome run(const std::string& command) const { return run_in(folder_, command); }

  void expect_output(const std::string& command, const std::string& out,
                     const std::vector<std::string>& said = {}) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.code, 0) << command << "\n" << outcome.err;
    EXPECT_EQ(outcome.out, out) << command;
    EXPECT_TRUE(mentions(outcome.err, said)) << command;
  }

  /// A failure also prints no result, makes no file and spares an old one.
  void expect_failure(const std::string& command, int code, const std::vector<std::string>& said) const {
    folder_.write("old.csv", "old");
    const std::vector<std::string> before = folder_.names();
    for (const std::string output : {"", " -o new.csv", " -o old.csv"}) {
      const Outcome outcome = run(command + output);
      EXPECT_EQ(outcome.code, code) << command << "\n" << outcome.err;
      EXPECT_EQ(outcome.out, "") << command;
      EXPECT_TRUE(mentions(outcome.err, said)) << command;
    }
    EXPECT_EQ(folder_.names(), before);
    EXPECT_EQ(folder_.read("old.csv"), "old");
  }

  Folder folder_;
};

TEST_F(Commands, PrintTheResultAndASummary) {
  expect_output("ambidex add a.csv b.txt", "1.0 4.0\n7.0 4.0\n", {"add: 2 x 2 float64 on cpu in "});
  expect_output("ambidex matmul a.csv b.txt --check", "6.0 8.0\n4.0 8.0\n", {"check passed", "|C - AB| = 0"});
  expect_output("ambidex inv a.csv --check --device cpu", "0.0 0.25\n0.5 0.0\n", {"rcond 1", "|I - XA| = 0"});
  expect_output("ambidex solve a.csv column.txt --check", "3.0\n2.0\n",
                {"solve: 2 x 1", "rcond", "|B - AX| = 0"});
  expect_output("ambidex solve a.csv vector.npy --check --dtype float32", "3.0\n2.0\n", {"solve: 2 float32"});
  expect_output("ambidex add b.txt vector.npy --check --format csv", "5.0,14.0\n7.0,16.0\n",
                {"check passed"});
  EXPECT_EQ(run("ambidex inv a.csv -q").err, "");
}

#ifndef __SANITIZE_ADDRESS__  // The sanitizer needs terabytes of address space.
TEST_F(Commands, EndUnderAnyLimitOnAddressSpace) {
  save(folder_ / "large.npy", 2 * eye(300));
  for (const std::string kibibytes : {"150000", "250000", "400000"}) {
    const Outcome outcome = run("ulimit -v " + kibibytes + "; unset OPENBLAS_NUM_THREADS OMP_NUM_THREADS; " +
                                "timeout 60 ambidex inv large.npy --device cpu -o inverse.npy");
    if (outcome.code == 0) {
      EXPECT_TRUE(same(abs(load(folder_ / "inverse.npy")), eye(300) / 2));
    } else {
      EXPECT_EQ(outcome.code, 2) << outcome.err;
      EXPECT_TRUE(mentions(outcome.err, {"memory"}));
    }
  }
}
#endif

TEST_F(Commands, FactorAndFit) {
  folder_.write("positive.csv", "4,2\n2,10\n");
  folder_.write("cycle.csv", "0,2,0\n0,0,4\n8,0,0\n");
  folder_.write("tall.csv", "1,0\n0,2\n0,0\n");
  expect_output("ambidex lu a.csv --check", "0.0 1.0 1.0 0.0 4.0 0.0\n1.0 0.0 0.0 1.0 0.0 2.0\n",
                {"|A - PLU| = 0", "rcond 1"});
  expect_output("ambidex lu cycle.csv --factor P --check", "0.0 1.0 0.0\n0.0 0.0 1.0\n1.0 0.0 0.0\n",
                {"check passed"});
  expect_output("ambidex lu singular.csv --factor U --allow-singular --check", "2.0 6.0\n0.0 0.0\n",
                {"rcond 0"});
  expect_output("ambidex cholesky positive.csv --check", "2.0 0.0\n1.0 3.0\n", {"|A - LL'| = 0"});
  expect_output("ambidex cholesky positive.csv --upper --check", "2.0 1.0\n0.0 3.0\n", {"|A - U'U| = 0"});
  expect_output("ambidex det cycle.csv --check", "64.0\n", {"check passed"});
  expect_output("ambidex det singular.csv --check", "0.0\n", {"check passed"});
  expect_output("printf '0,1\\n1,0' | ambidex det - --log --check", "-1.0 0.0\n", {"check passed"});
  expect_output("printf '3\\n4\\n5' | ambidex lstsq tall.csv - --check", "3.0\n2.0\n",
                {"check passed", "rank 2"});
  expect_output("ambidex lstsq singular.csv vector.npy --allow-singular --check -o x.npy", "",
                {"check passed", "rank 1"});
}

TEST_F(Commands, FactoringRefusesWhatCannotBeTrusted) {
  folder_.write("indefinite.csv", "1,3\n3,2\n");
  folder_.write("huge.csv", "1e200,0\n0,1e200\n");
  folder_.write("tiny.csv", "1e-200,0\n0,1e-200\n");
  expect_failure("ambidex lu singular.csv", 1, {"column 1", "singular.csv"});
  expect_failure("ambidex lu nearly.csv", 1, {"rcond", "--allow-singular"});
  expect_failure("ambidex lu a.csv --factor Q", 2, {"P, L or U"});
  expect_failure("ambidex cholesky indefinite.csv", 1, {"leading minor 2"});
  expect_failure("ambidex cholesky b.txt", 1, {"not symmetric", "(0, 1)"});
  expect_failure("ambidex lu column.txt", 2, {"square", "(2, 1)"});
  expect_failure("ambidex cholesky column.txt", 2, {"square", "(2, 1)"});
  expect_failure("ambidex det huge.csv", 1, {"overflows", "--log"});
  expect_failure("ambidex det tiny.csv", 1, {"underflows", "--log"});
  expect_failure("ambidex lstsq singular.csv column.txt", 1, {"rank 1, not 2", "--allow-singular"});
  for (const std::string command : {"lu", "cholesky", "det", "det --log", "lstsq a.csv"})
    expect_failure("ambidex " + command + " nan.csv", 1, {"NaN", "(1, 0)"});
}

TEST_F(Commands, FindEigenvaluesSingularValuesAndQr) {
  folder_.write("symmetric.csv", "3,0\n0,-2\n");
  folder_.write("triangle.csv", "5,1\n0,2\n");
  folder_.write("rotation.csv", "0,-4\n1,0\n");
  folder_.write("tall.csv", "2,1\n0,3\n0,0\n");
  expect_output("ambidex eig symmetric.csv", "-2.0\n3.0\n", {"eig: 2 float64", "digits"});
  expect_output("ambidex eig symmetric.csv --factor V --check", "0.0 1.0\n1.0 0.0\n", {"|VW - AV| = 0"});
  expect_output("ambidex eig triangle.csv --check", "2.0\n5.0\n", {"check passed"});
  expect_output("ambidex eig rotation.csv --check -o w.npy", "", {"check passed", "complex128"});
  EXPECT_TRUE(near(imag(load(folder_ / "w.npy")), asarray({-2.0, 2.0}), 1e-15));
  expect_output("ambidex svd a.csv --check", "4.0\n2.0\n", {"|A - USV'| = 0"});
  expect_output("ambidex qr tall.csv --factor R --check", "2.0 1.0\n0.0 3.0\n", {"|A - QR| = 0"});

  const Array a = random_array({2, 5, 3}, DType::complex128, 1);
  save(folder_ / "z.npy", a);
  expect_output(
      "for f in U S V; do ambidex svd z.npy --factor $f --check -o $f.npy; done; ambidex qr z.npy --check -o "
      "qr.npy",
      "");
  const Array scaled = load(folder_ / "U.npy") * expand_dims(load(folder_ / "S.npy"), 1);
  EXPECT_TRUE(near(matmul(scaled, conj(matrix_transpose(load(folder_ / "V.npy")))), a, 1e-14));
  const Array both = load(folder_ / "qr.npy");
  EXPECT_TRUE(near(matmul(both(ellipsis, Slice{0, 3}), both(whole, Slice{0, 3}, Slice{3})), a, 1e-14));
  expect_failure("ambidex eig tall.csv", 2, {"square", "(3, 2)"});
  expect_failure("ambidex svd a.csv --factor Q", 2, {"U, S or V"});
  for (const std::string command : {"eig", "svd", "qr"})
    expect_failure("ambidex " + command + " nan.csv", 1, {"NaN", "(1, 0)"});
}

TEST_F(Commands, SayHowManyDigitsCanBeTrusted) {
  folder_.write("poor.csv", "1,1\n1,1.00000000001\n");
  for (const auto& [command, said] : std::vector<std::pair<std::string, std::string>>{
           {"inv a.csv", "inv: about 16 of 16 digits in the largest entries can be trusted\n"},
           {"solve a.csv column.txt --dtype float32", "about 7 of 7 digits"},
           {"inv poor.csv --check -q", "only about 4 of 16 digits"},
           {"det poor.csv", "only about 4 of 16 digits"},
           {"lu poor.csv", "of a solution from these factors"},
           {"lstsq a.csv column.txt", "about 16 of 16"},
           {"svd poor.csv", "and 4 in the least"},
           {"inv nearly.csv --allow-singular", "no digits"}}) {
    EXPECT_TRUE(mentions(run("ambidex " + command).err, {said}));
  }
}

TEST_F(Commands, InfoDescribesAFile) {
  folder_.write("band.csv", "x,y,z\n2,-1,0\n-1,2,0\n0,0,nan\n");
  expect_output(
      "ambidex info band.csv",
      "Shape:    3 x 3\nType:     float64\nRange:    -1.0 to 2.0, with 1 NaN and 0 Inf\nSymmetry: symmetric\n"
      "Sparsity: 5 of 9 entries are not zero (55.6%)\nBand:     1 below the diagonal and 1 above\n");
  const auto json = nlohmann::json::parse(run("ambidex info band.csv --columns y,x --json").out);
  EXPECT_EQ(json, nlohmann::json::parse(
                      R"({"format_version": 1, "shape": [3, 2], "dtype": "float64", "range": [-1, 2],
      "nan": 0, "inf": 0, "symmetry": null, "nonzeros": 4, "bandwidths": [1, 1]})"));
  EXPECT_TRUE(
      mentions(run("printf '1,2i\\n-2i,1' | ambidex info -").out, {"Hermitian", "magnitudes 1.0 to 2.0"}));
  EXPECT_TRUE(
      mentions(run("echo 9007199254740993 | ambidex info - --dtype int64").out, {"to 9007199254740993"}));
}

TEST_F(Commands, HelpAndSuggest) {
  EXPECT_EQ(run("ambidex help").out, run("ambidex --help").out);
  EXPECT_TRUE(mentions(run("ambidex help svd").out, {"--factor"}));
  for (const auto& [typed, said] : std::vector<std::pair<std::string, std::string>>{
           {"invert a.csv", "'invert' is not a command. Did you mean 'inv'?"},
           {"sovle a.csv b.txt", "'solve'"},
           {"multiply a.csv b.txt", "'matmul'"},
           {"help chol", "'cholesky'"},
           {"frobnicate", "is not a command. See"},
           {"inv a.csv --skiprows 1", "Did you mean '--skip-rows'?"},
           {"inv a.csv out.csv", "'out.csv' is one argument too many"},
           {"inv none.csv", "ambidex: none.csv: cannot open"}}) {
    const Outcome outcome = run("ambidex " + typed);
    EXPECT_EQ(outcome.code, 2) << typed;
    EXPECT_TRUE(mentions(outcome.err, {said}));
  }
  EXPECT_EQ(run("CUDA_VISIBLE_DEVICES=-1 ambidex inv a.csv --device gpu").err.find("use:"),
            std::string::npos);
}

TEST_F(Commands, ChooseColumns) {
  folder_.write("t.csv", "name,\"mass, kg\",3,z\nAl,1,2,3\n");
  expect_output("ambidex convert t.csv --skip-rows 1 --columns 'z,\"mass, kg\",\"3\",2-4'",
                "3.0 1.0 2.0 1.0 2.0 3.0\n");
  expect_failure("ambidex convert t.csv --columns z,", 2, {"--columns", "empty"});
}

TEST_F(Commands, IntegersStayExactAndAreInvertedInFloat64) {
  folder_.write("i.mtx", "%%MatrixMarket matrix array integer general\n1 1\n4\n");
  expect_output("ambidex matmul i.mtx i.mtx --check", "16\n", {"int64"});
  expect_output("ambidex inv i.mtx", "0.25\n", {"float64"});
  folder_.write("big.txt", "100");
  expect_failure("ambidex add big.txt big.txt --dtype int8", 1, {"overflows int8", "--dtype"});
}

TEST_F(Commands, ConvertKeepsEveryBitThroughEveryFormat) {
  const Array array = random_array({5, 3}, DType::complex128, 1);
  save(folder_ / "x.npy", array);
  expect_output(
      "ambidex convert x.npy -o x.mtx.gz && ambidex convert x.mtx.gz -o x.mat:z && cat x.mat | ambidex "
      "convert - | "
      "ambidex convert - --format npz | ambidex convert - -o y.npy",
      "");
  EXPECT_TRUE(same(load(folder_ / "y.npy"), array));
  expect_output("ambidex convert -- -:z < x.mat >/dev/null", "", {"5 x 3 complex128"});
}

TEST_F(Commands, TheOutputMayBeAnInputOrAnOpenStream) {
  expect_output("ambidex inv a.csv -o a.csv && cat a.csv", "0.0,0.25\n0.5,0.0\n");
  expect_output("echo first; ambidex convert column.txt -o /dev/stdout --format txt", "first\n4.0\n12.0\n");
}

TEST_F(Commands, SayWhatTheySkipAndTakeTheOptionsThatSettleATable) {
  folder_.write("r.csv", ",a,b\n0,1,2\n");
  expect_output("ambidex convert r.csv", "1.0 2.0\n", {"r.csv: skipped line 1", "skipped column 1"});
  folder_.write("odd.csv", "9:9\n9:1.234,5::2\n");
  expect_output(
      "ambidex convert odd.csv --delimiter : --decimal comma --skip-rows 1 --skip-columns 1 --missing nan",
      "1234.5 nan 2.0\n");
}

TEST_F(Commands, NumericalFailuresExitWithOne) {
  expect_failure("ambidex inv singular.csv", 1, {"singular.csv", "singular"});
  expect_failure("ambidex inv singular.csv --allow-singular", 1, {"exactly zero"});
  expect_failure("ambidex solve nearly.csv column.txt", 1, {"nearly.csv", "rcond", "--allow-singular"});
  EXPECT_EQ(run("ambidex solve nearly.csv column.txt --allow-singular").code, 0);
  expect_failure("ambidex inv nan.csv", 1, {"nan.csv", "NaN", "(1, 0)"});
  expect_failure("ambidex add a.csv nan.csv", 1, {"B holds NaN", "(1, 0)", "--allow-not-finite"});
  expect_output("ambidex add a.csv nan.csv --allow-not-finite", "2.0 3.0\nnan 3.0\n");
  folder_.write("huge.txt", "1e200");
  expect_failure("ambidex matmul huge.txt huge.txt", 1, {"overflows float64"});
  folder_.write("tiny.txt", "1e-200");
  expect_failure("ambidex matmul tiny.txt tiny.txt --check", 1, {"check failed"});
}

TEST_F(Commands, BadRequestsExitWithTwo) {
  expect_failure("ambidex inv none.csv", 2, {"none.csv", "No such file"});
  expect_failure("ambidex inv column.txt", 2, {"column.txt", "(2, 1)"});
  expect_failure("ambidex matmul column.txt a.csv", 2, {"column.txt", "a.csv", "(2, 1)", "(2, 2)"});
  expect_failure("ambidex add column.txt vector.npy", 2, {"(2, 1)", "(2,)"});
  folder_.write("bad.csv", "1,2\n3,x\n");
  expect_failure("ambidex inv bad.csv", 2, {"bad.csv, line 2, column 2", "'x'"});
  expect_failure("ambidex add a.csv", 2, {"B is required", "ambidex add --help"});
  expect_failure("ambidex add - -", 2, {"standard input"});
  expect_failure("ambidex inv a.csv --dtype double", 2, {"--dtype", "double", "float64"});
  expect_failure("ambidex inv a.csv --device tpu", 2, {"--device", "tpu"});
  expect_failure("ambidex inv a.csv --format xlsx", 2, {"xlsx", ".npy"});
  expect_failure("ambidex invert a.csv", 2, {"invert"});
  expect_failure("CUDA_VISIBLE_DEVICES=-1 ambidex inv a.csv --device gpu", 2, {"GPU"});
  expect_failure("CUDA_VISIBLE_DEVICES=-1 AMBIDEX_DEVICE=gpu ambidex inv a.csv", 2, {"GPU"});
  EXPECT_EQ(run("ambidex").code, 2);
  EXPECT_EQ(run("ambidex inv a.csv >/dev/full").code, 2);
}

TEST_F(Commands, AFileSizeLimitSparesTheOldOutput) {
  save(folder_ / "large.npy", ones({100, 100}));
  const Outcome outcome = run("ulimit -f 8; ambidex convert large.npy -o a.csv");
  EXPECT_EQ(outcome.code, 2);
  EXPECT_TRUE(mentions(outcome.err, {"a.csv", "too large"}));
  EXPECT_EQ(folder_.read("a.csv"), "0,2\n4,0\n");
}

TEST_F(Commands, AnAddressSpaceLimitIsRespected) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs terabytes of address space";
#endif
  const std::string limited = "ulimit -v 1500000; export OPENBLAS_NUM_THREADS=1 AMBIDEX_THREADS=2; ambidex ";
  folder_.write("sparse.mtx", "%%MatrixMarket matrix coordinate real general\n20000 20000 1\n1 1 1\n");
  expect_failure(limited + "convert sparse.mtx", 2,
                 {"sparse.mtx", "(20000, 20000)", "3.0 GiB", "of memory is free"});
  expect_output(limited + "convert column.txt", "4.0\n12.0\n");
}

TEST_F(Commands, ASlowReadShowsProgressOnATerminalOnly) {
  // The spaces overfill the pipe, so the pause starts only once the program is reading.
  const std::string slow = "(printf '%200000s' ''; sleep 0.5; echo 1) | ambidex convert -";
  EXPECT_EQ(run(slow).err.find('%'), std::string::npos);
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0) GTEST_SKIP() << "no pseudo-terminal";
  unlockpt(terminal);
  expect_output(slow + " 2>" + ptsname(terminal), "1.0\n");
  std::string shown(4096, '\0');
  EXPECT_GT(read(terminal, shown.data(), shown.size()), 0);
  close(terminal);
  EXPECT_TRUE(mentions(shown, {"\rreading: ", "%\r\x1b[K"}));
}

TEST_F(Commands, InfoDescribesTheMachine) {
  EXPECT_TRUE(
      mentions(run("ambidex info").out, {info().cpu, "SIMD: " + info().simd, info().blas_kernel, "GPU: "}));
  const auto json = nlohmann::json::parse(run("ambidex info --json").out);
  EXPECT_EQ(json["format_version"], 1);
  EXPECT_EQ(json["cpu"]["simd"], info().simd);
  EXPECT_EQ(json["gpu"].is_null(), !gpu_available());
  EXPECT_EQ(json["no_gpu_reason"].is_null(), gpu_available());
  expect_output("ambidex --version", "ambidex " + info().version + "\n");
  EXPECT_TRUE(mentions(run("ambidex inv --help").out, {"--allow-singular", "--skip-rows"}));
}

TEST(Explain, ShowsTheStepAndASmallJobLoadsNoCuda) {
  const Folder folder;
  save(folder / "a.csv", random_array({100, 100}, DType::float64, 1));
  const Outcome explained = run_in(folder, "ambidex inv a.csv -o x.npy --explain --device cpu");
  EXPECT_EQ(explained.code, 0);
  EXPECT_TRUE(
      mentions(explained.err, {"if CPU", "cpu (pinned)", "inv: (1, 100, 100) float64", "% computing"}));
  const Outcome traced = run_in(folder, "LD_DEBUG=files ambidex inv a.csv -o x.npy");
  EXPECT_TRUE(mentions(traced.err, {"libambidex.so", "on cpu"}));
  EXPECT_EQ(traced.err.find("cuda"), std::string::npos);
}

}  // namespace
}  // namespace ambidex::testing
