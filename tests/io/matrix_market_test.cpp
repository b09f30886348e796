#include "io/folder.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using namespace std::complex_literals;

class MatrixMarket : public WithFiles {
 protected:
  Array parse(const std::string& rest) { return read("a.mtx", "%%MatrixMarket " + rest); }
  std::string fault(const std::string& rest) { return refusal("a.mtx", "%%MatrixMarket " + rest); }
};

TEST_F(MatrixMarket, ReadsEverySymmetryInBothForms) {
  const std::vector<std::pair<std::vector<std::string>, Array>> cases = {
      {{"array real general\n2 3\n1\n4\n2\n5\n3\n6\n",
        "coordinate double general\n2 3 6\n2 3 6\n1 1 1\n1 2 2\n1 3 3\n2 1 4\n2 2 5"},
       asarray({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}})},
      {{"array integer symmetric\n2 2\n1\n2\n3\n",
        "coordinate integer symmetric\n2 2 3\n1 1 1\n1 2 2\n2 2 3\n"},
       asarray<std::int64_t>({{1, 2}, {2, 3}})},
      {{"array real skew-symmetric\n3 3\n1\n2\n3\n",
        "coordinate real skew-symmetric\n3 3 3\n2 1 1\n1 3 -2\n3 2 3\n"},
       asarray({{0.0, -1.0, -2.0}, {1.0, 0.0, -3.0}, {2.0, 3.0, 0.0}})},
      {{"array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
        "coordinate complex hermitian\n2 2 3\n1 1 1 0\n2 1 2 3\n2 2 4 0\n"},
       asarray({{1.0 + 0i, 2.0 - 3i}, {2.0 + 3i, 4.0 + 0i}})},
      {{"array complex symmetric\n2 2\n0 0\n2 3\n0 0\n", "coordinate complex symmetric\n2 2 1\n2 1 2 3\n"},
       asarray({{0i, 2.0 + 3i}, {2.0 + 3i, 0i}})},
      {{"coordinate pattern symmetric\n2 2 1\n2 1\n"}, asarray({{0.0, 1.0}, {1.0, 0.0}})},
      {{"coordinate real general\n1 2 3\n1 1 +1.5D0\n% again\n\n1 1 2\n1 2 -0\n"}, asarray({{3.5, -0.0}})},
      {{"array real general\n0 3\n", "coordinate real general\n0 3 0\n"}, zeros({0, 3})}};
  for (const auto& [files, expected] : cases) {
    for (const std::string& file : files) EXPECT_TRUE(same(parse("matrix " + file), expected)) << file;
  }
  EXPECT_TRUE(same(parse("vector coordinate real general\n3 1\n2 5\n"), asarray({0.0, 5.0, 0.0})));
}

TEST_F(MatrixMarket, IsKnownByItsBannerUnderAnyName) {
  EXPECT_TRUE(same(read("a.txt", "\xef\xbb\xbf%%matrixmarket MATRIX Array Real General\r\n1 1\r\n7\r\n"),
                   asarray({{7.0}})));
  EXPECT_TRUE(mentions(refusal("a.mtx", "2 2 1\n1 1 5\n"), {"line 1", "banner"}));
  EXPECT_TRUE(mentions(refusal("a.mtx", "%%MatrixMarket\u00a0matrix array real general\n1 1\n5\n"),
                       {"no-break space"}));
}

TEST_F(MatrixMarket, NamesEachFault) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> faults = {
      {"coordinate real general\n2 2 4\n1 1 1\n2 2 1\n", {"a.mtx", "declares 4", "holds 2"}},
      {"array real general\n1 1\n1\n2\n", {"declares 1", "holds 2"}},
      {"coordinate real general\n2 2 1\n3 1 1\n", {"line 3, column 1", "row 3", "1 to 2"}},
      {"coordinate real general\n2 2 1\n1 0 1\n", {"line 3, column 2", "column 0"}},
      {"coordinate real general\n2 2 1\n1 1\n", {"line 3, column 3", "ends"}},
      {"coordinate real general\n2 2 1\n1 1 1 2\n", {"line 3, column 4"}},
      {"coordinate real general\n2 2 1\n1 1 1,5\n", {"line 3, column 3", "'1,5'"}},
      {"coordinate integer general\n2 2 1\n1 1 1.5\n", {"line 3, column 3", "whole"}},
      {"coordinate integer general\n1 1 2\n1 1 9223372036854775807\n1 1 1\n", {"beyond the range"}},
      {"array integer skew-symmetric\n2 2\n-9223372036854775808\n", {"negative"}},
      {"coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n", {"(2, 1)", "(1, 2)", "general"}},
      {"array real symmetric\n2 3\n", {"square", "(2, 3)"}},
      {"array quaternion general\n", {"line 1, column 4", "'quaternion'"}},
      {"array pattern general\n1 1\n", {"coordinate"}},
      {"array real general\n-1 2\n", {"line 2, column 1", "'-1'"}},
      {"array real general\n% only a comment\n", {"size"}}};
  for (const auto& [rest, parts] : faults) EXPECT_TRUE(mentions(fault("matrix " + rest), parts)) << rest;
}

TEST_F(MatrixMarket, APackedTriangleSpansPieces) {
  constexpr int n = 900;
  std::string bytes = "matrix array integer skew-symmetric\n900 900\n";
  for (int j = 0; j < n; ++j) {
    for (int i = j + 1; i < n; ++i) bytes += std::to_string(i * i - j * j) + "\n";
  }
  const Array squares = square(arange(n));
  EXPECT_TRUE(same(parse(bytes), expand_dims(squares, 1) - squares));
}

using MatrixMarketThreads = Isolated;

TEST_F(MatrixMarketThreads, RepeatedEntriesAddUpInTheFilesOrder) {
  constexpr int count = 400'000;
  std::string bytes = "%%MatrixMarket matrix coordinate real general\n3 3 400000\n";
  std::vector<double> sums(9);
  for (int k = 0; k < count; ++k) {
    const std::string value = std::to_string(k) + ".1e" + std::to_string(k % 7);
    bytes += std::to_string(k % 9 / 3 + 1) + " " + std::to_string(k % 3 + 1) + " " + value + "\n";
    sums[k % 9] += std::stod(value);
  }
  const Folder folder;
  folder.write("a.mtx", bytes);
  for (const int threads : {1, 5}) {
    settings().threads = threads;
    EXPECT_TRUE(same(load(folder / "a.mtx"), asarray(sums, {3, 3}))) << threads;
  }
}

}  // namespace
}  // namespace ambidex::testing
