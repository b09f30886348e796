// Tables as people and programs save them.
#include <cmath>

#include "io/folder.hpp"

namespace ambidex::testing {
namespace {

using Table = WithFiles;
using namespace std::complex_literals;
using namespace std::string_literals;

Array clean() { return asarray({{1.5, 2.0, -0.25}, {-3.0, 40.0, 6.0}}); }

std::string widened(const std::string& ascii, int width, bool big_endian) {
  std::string wide;
  for (const char c : ascii)
    wide += big_endian ? std::string(width - 1, '\0') + c : c + std::string(width - 1, '\0');
  return wide;
}

TEST_F(Table, EverySpellingGivesTheCleanMatrix) {
  const std::string plain = "1.5,2,-0.25\n-3,40,6\n";
  for (const std::string& bytes : std::vector<std::string>{
           plain,
           "1.5,2,-0.25\n-3,40,6",
           "\xef\xbb\xbf"
           "1.5,2,-0.25\r\n-3,4e1,6\r\n",
           "1.5,2,-0.25\r-3,40,6\r",
           "1.5,2,-0.25\r\r\n-3,40,6\r\r\n\x1a",
           "\xff\xfe" + widened(plain, 2, false),
           "\xfe\xff" + widened(plain, 2, true),
           widened(plain, 2, false),
           "\xff\xfe\0\0"s + widened(plain, 4, false),
           "1.5;2;-0.25\n-3;40;6\n",
           "1,5;2;-0,25\n-3;40;6\n",
           "sep=;\n1,5;2;-0,25\n-3;40;6\n",
           "1.5\t2\t-0.25\n-3\t40\t6\n",
           "1,5\t2\t-0,25\n-3\t40\t6\n",
           "1,5 2 -0,25\n-3 40 6\n",
           "1.5|2|-0.25\n-3|40|6\n",
           "| a | b | c |\n|---|---|---|\n| 1.5 | 2 | -0.25 |\n| -3 | 40 | 6 |\n",
           "  1.5   2\t -0.25 \n -3    40   6\t\n",
           "1.5, 2, -0.25\n-3 , 40 ,6\n",
           "1.5,\t2,\t-0.25\n-3,\t40,\t6\n",
           "\"1.5\",\"2\",\"-0.25\"\n\"-3\",\"40\",\"6\"\n",
           "\"1,5\",2,\"-0,25\"\n-3,40,6\n",
           "'1.5' '2' '-0.25'\n'-3' '40' '6'\n",
           "1.5\xc2\xa0,2,-0.25\n-3,40,6\n",
           "+1.5,+2,\xe2\x88\x92.25\n\xe2\x88\x92"
           "3,4E+1,6.\n",
           " 0.15D+01 0.2d1 -0.25D0\n -.3D+01 0.400E+02 6.0D-00\n",
           "1.5,2,-0.25,,\n-3,40,6,,\n,,,,\n,,,,\n",
           "\n\n1.5,2,-0.25\n\n,,\n-3,40,6\n\n",
           ",1.5,2,-0.25\n,-3,40,6\n",
           "# made by a script\n1.5 2 -0.25 # first\n% half way\n-3 40 6\n",
           "# Created by Octave\n# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 1.5 2 -0.25\n -3 40 "
           "6\n\n",
           "a,b,c\n" + plain,
           "Na,Cl,K\n" + plain,
           "x1,x10,2nd\n" + plain,
           "\"mass, kg\",\"say \"\"b\"\"\",c\n" + plain,
           "Stiffness matrix,,\n,,\nExported,2024-01-31,\nSamples,2,\na,b,c\n,m,s\n" + plain,
           ",A title in the second column,\n" + plain,
           "Results of run 3\n1.5 2 -0.25\n-3 40 6\n",
           "My matrix\n1.5 2 -0.25\n-3 40 6\n",
           "Temp\xe9rature;b;c\n1,5;2;-0,25\n-3;40;6\n",
           "first,1.5,2,-0.25\nsecond row,-3,40,6\n",
           "name;a;b;c\nr1;1,5;2;-0,25\nNA;-3;40;6\n",
           "day,a,b,c\n2024-01-31,1.5,2,-0.25\n2024-02-01 12:00,-3,40,6\n",
           ",2019,2020,2021\nnorth,1.5,2,-0.25\nsouth,-3,40,6\n",
           ",a,b,c\n7,1.5,2,-0.25\n9,-3,40,6\n",
           ",0,1,2\n0,1.5,2,-0.25\n1,-3,40,6\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,2,-0.25\n\"2\",-3,40,6\n",
           "\"\";\"V1\";\"V2\";\"V3\"\n\"1\";1,5;2;-0,25\n\"2\";-3;40;6\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 2 -0.25\n\"2\" -3 40 6\n",
           "\"V1\" \"V2\" \"V3\"\n\"a\" 1,5 2 -0,25\n\"b\" -3 40 6\n"}) {
    try {
      EXPECT_TRUE(same(read("TABLE.CSV", bytes), clean())) << bytes;
    } catch (const FileError& error) {
      ADD_FAILURE() << error.what() << "\n" << bytes;
    }
  }
}

TEST_F(Table, SaysWhatItSkipped) {
  read("a.csv", "# note\n;a;b\n0;1,5;2\n;;\n1;3;4\n");
  EXPECT_TRUE(mentions(notes_, {"a.csv: skipped line 2", "';a;b'", "skipped column 1", "1 comment",
                                "1 row of empty", "commas as decimal"}));
  read("a.csv", "1,2\n3,4\n");
  EXPECT_EQ(notes_, "");
}

TEST_F(Table, AWideTitleIsNotTheHeader) {
  EXPECT_TRUE(same(read("a.csv", "Made,today\nx,\n1.5,\n2,\n"), asarray({{1.5}, {2.0}})));
  EXPECT_TRUE(mentions(notes_, {"1 empty column at the right"}));
  EXPECT_TRUE(same(read("a.csv", "Report\n\"\"\nx\n1.5\n2\n"), asarray({{1.5}, {2.0}})));
  EXPECT_TRUE(same(read("a.csv", "Made,today\n\n,x\n0,1.5\n1,2\n"), asarray({{1.5}, {2.0}})));
}

TEST_F(Table, IsAlwaysAMatrix) {
  EXPECT_TRUE(same(read("a.txt", "0\n0.5\n"), asarray({{0.0}, {0.5}})));
  EXPECT_TRUE(same(read("a.txt", "1,2"), asarray({{1.0, 2.0}})));
  EXPECT_TRUE(same(read("a.txt", "7"), asarray({{7.0}})));
}

TEST_F(Table, ReadsSpecialAndExtremeValues) {
  const double inf = INFINITY;
  const double nan = NAN;
  EXPECT_TRUE(same(read("a.csv", "#N/A,nan,NA,NaN\n-inf,+Inf,INFINITY,n/a\n"),
                   asarray({{nan, nan, nan, nan}, {-inf, inf, inf, nan}})));
  EXPECT_TRUE(same(read("a.txt", "1.0+100 0.25-101 -1e-999 4.9D-324"),
                   asarray({{1e100, 0.25e-101, -0.0, 4.9e-324}})));
  // Just above the halfway point between two doubles, by a digit that is a thousand places down.
  EXPECT_EQ(read("a.txt", "+9007199254740993." + std::string(1000, '0') + "1").item<double>(),
            9007199254740994.0);
  EXPECT_EQ(read("a.txt", "+9007199254740993." + std::string(1000, '0')).item<double>(), 9007199254740992.0);
  EXPECT_TRUE(mentions(refusal("a.txt", "1 1e999"), {"line 1, column 2", "beyond the range of float64"}));
}

TEST_F(Table, ReadsComplexNumbers) {
  const Array expected = asarray({{1.0 + 2i, 3.0 + 0i}, {0.0 - 0.5i, -1e-3 - 1i}});
  for (const char* bytes : {"1+2j,3\n-0.5j,-1e-3-1j\n", " (1+2j)  (3+0j)\n (0-0.5j)  (-1e-3-1j)\n",
                            "1 + 2i;3\n-0,5i;-0,001 - i\n", "(1,2) (3,0)\n( 0.0, -0.5) (-1D-3,-1)\n",
                            "(1,2),(3,0)\n(0,-0.5),(-0.001,-1)\n"}) {
    EXPECT_TRUE(same(read("a.txt", bytes), expected)) << bytes;
  }
  EXPECT_TRUE(mentions(refusal("a.csv", "1,2i", {.dtype = DType::float64}), {"column 2", "complex"}));
}

TEST_F(Table, NamesTheLineAndColumnOfAFault) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> faults = {
      {"1,2,3\n4,5\n", {"bad.csv, line 2, column 3", "2 cells", "line 1 has 3"}},
      {"1,2\n\n4,5,6\n", {"line 3, column 3", "3 cells", "line 1 has 2"}},
      {"3 3\n1 2 3\n4 5 6\n", {"line 2", "--skip-rows"}},
      {"1,2,3\n4,,6\n", {"line 2, column 2", "empty", "--missing"}},
      {"1,2,\n4,5,6\n", {"line 1, column 3", "empty"}},
      {"a,b,c\n1,2,\n4,5,\n", {"line 2, column 3", "empty"}},
      {"a,b,c\n,2,3\n,5,6\n", {"line 2, column 1", "empty"}},
      {"1\t\t3\n\t5\t6\n", {"line 1, column 2", "empty"}},
      {"a\n1.5\n\"\"\n2\n", {"line 3, column 1", "empty"}},
      {"1,2\n3,4\nTotal,6\n", {"line 3, column 1", "'Total'"}},
      {"1,2\na,b\n3,4\n", {"line 2, column 1", "'a'"}},
      {"1,2\n#DIV/0!,4\n", {"line 2, column 1", "#DIV/0!"}},
      {"1,2\n####,4\n", {"line 2, column 1"}},
      {"1,5;2\n3;4.5\n", {"--decimal"}},
      {"1,(2.5)\n", {"column 2"}},
      {"1,2\n3,\x1b[2J\xff\n", {R"('\x1b[2J\xff')"}},
      {"$50,1\n$60,2\n", {"line 1, column 1", "symbols", "(--columns) to 2"}},
      {"1,\"two\nlines\",3\n4,5,6\n", {"line 1"}},
      {"a,b\nc,d\n", {"no numbers"}},
      {"", {"empty"}},
      {"\x7f"
       "ELF\0\1\0\0\2\0"s,
       {"neither text"}},
      {"# name: A\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n1\n1\n", {"Octave", "save -v7"}},
      {"# name: A\n# type: matrix\n 1 2\n# name: B\n# type: matrix\n 3 4\n", {"several variables"}}};
  for (const auto& [bytes, parts] : faults) EXPECT_TRUE(mentions(refusal("bad.csv", bytes), parts)) << bytes;
}

TEST_F(Table, ADamagedFirstRowIsNoHeader) {
  for (const std::string first :
       {"1,x,3", "x,2,3", "1,2,3x", "x,y,3", "1..5,2..5,3..5", "1;2;3", "1 2 3", "1,2x3", "1,abc", ",2,3",
        ",1,2", "NA,x,NA", "#REF!,#REF!,#REF!", "l.5,O.5,3x", "x,2,3,4", "***,***,***"}) {
    EXPECT_TRUE(mentions(refusal("a.csv", first + "\n4,5,6\n7,8,9\n"), {"line 1"})) << first;
    EXPECT_TRUE(mentions(refusal("a.csv", "a,b,c\n" + first + "\n4,5,6\n7,8,9\n"), {"line 2"})) << first;
  }
  for (const std::string first : {"r1,1", "r1,x,2", "r1,1x,2x"})
    EXPECT_TRUE(mentions(refusal("a.csv", first + "\nr2,3,4\nr3,5,6\n"), {"line 1"})) << first;
  for (const std::string first : {"1.5x", "about 1.5", "\uff11\uff0e\uff15"})
    EXPECT_TRUE(mentions(refusal("a.csv", "x\n" + first + "\n2\n3\n"), {"line 2"})) << first;
}

TEST_F(Table, ANumberedHeaderOverWordsIsRefused) {
  for (const std::string bytes : {"\"\";\"1\"\r\n\"1\";1,5\b", ",0,1\n0,a,b\n", ",0,1\n0,a,b\n1,c,d\n"})
    EXPECT_TRUE(mentions(refusal("a.csv", bytes), {"a.csv, line "})) << bytes;
}

TEST_F(Table, AnAmbiguousFileNamesTheOptionThatSettlesIt) {
  const std::string numbered = "0,1,2\n0.5,1.0,2.5\n";
  EXPECT_TRUE(mentions(refusal("a.csv", numbered), {"line 1, column 1", "--skip-rows"}));
  EXPECT_TRUE(same(read("a.csv", numbered, {.skip_rows = 1}), asarray({{0.5, 1.0, 2.5}})));
  EXPECT_EQ(read("a.csv", numbered, {.skip_rows = 0}).shape(), Shape({2, 3}));

  const std::string thousands = "1,234\t5\n6\t7,890\n";
  EXPECT_TRUE(mentions(refusal("a.tsv", thousands), {"line 1, column 1", "'1,234'", "--decimal"}));
  EXPECT_TRUE(same(read("a.tsv", thousands, {.decimal = '.'}), asarray({{1234.0, 5.0}, {6.0, 7890.0}})));
  EXPECT_TRUE(same(read("a.tsv", thousands, {.decimal = ','}), asarray({{1.234, 5.0}, {6.0, 7.89}})));
  EXPECT_TRUE(mentions(refusal("a.csv", "1.234;5\n"), {"--decimal"}));
  EXPECT_TRUE(same(read("a.csv", "1.234,5;6\n", {.decimal = ','}), asarray({{1234.5, 6.0}})));

  const std::string pairs = "value\n1,5\n2,25\n";
  EXPECT_TRUE(mentions(refusal("a.csv", pairs), {"line 2", "--delimiter", "--decimal"}));
  EXPECT_TRUE(mentions(refusal("a.csv", "1,05\n2,5\n"), {"--decimal"}));
  EXPECT_TRUE(same(read("a.csv", pairs, {.decimal = ','}), asarray({{1.5}, {2.25}})));
  EXPECT_TRUE(same(read("a.csv", pairs, {.delimiter = ','}), asarray({{1.0, 5.0}, {2.0, 25.0}})));

  const std::string index = "a b\n1 5 6\n2 7 8\n";
  EXPECT_TRUE(mentions(refusal("a.txt", index), {"line 2, column 1", "--skip-columns"}));
  EXPECT_TRUE(same(read("a.txt", index, {.skip_columns = 1}), asarray({{5.0, 6.0}, {7.0, 8.0}})));
  EXPECT_EQ(read("a.txt", index, {.skip_columns = 0}).shape(), Shape({2, 3}));
}

TEST_F(Table, EmptyCellsAndRowsTakeTheMissingValue) {
  EXPECT_TRUE(same(read("a.csv", "a,b\n,\n1,\n,4\n", {.missing = -1}),
                   asarray({{-1.0, -1.0}, {1.0, -1.0}, {-1.0, 4.0}})));
  EXPECT_TRUE(
      mentions(refusal("a.csv", "1,,2", {.dtype = DType::int64, .missing = NAN}), {"column 2", "nan"}));
}

TEST_F(Table, ReadsStraightIntoTheAskedType) {
  EXPECT_TRUE(same(read("a.csv", "9007199254740993,-3.0,2e3", {.dtype = DType::int64}),
                   asarray<std::int64_t>({{9007199254740993, -3, 2000}})));
  // Going through float64 would round this the other way.
  EXPECT_EQ(read("a.csv", "7.038531e-26", {.dtype = DType::float32}).item<float>(), 7.038531e-26F);
  EXPECT_TRUE(
      mentions(refusal("a.csv", "1,2.5", {.dtype = DType::int32}), {"column 2", "not a whole number"}));
  EXPECT_TRUE(mentions(refusal("a.csv", "1,300", {.dtype = DType::uint8}), {"uint8", "300", "(0, 1)"}));
  EXPECT_TRUE(mentions(refusal("a.csv", "1,1e39", {.dtype = DType::float32}), {"column 2", "float32"}));
}

TEST_F(Table, RefusesSenselessOptions) {
  EXPECT_THROW(read("a.csv", "1", {.delimiter = '5'}), ValueError);
  EXPECT_THROW(read("a.csv", "1", {.decimal = ';'}), ValueError);
  EXPECT_THROW(read("a.csv", "1", {.skip_rows = -1}), ValueError);
  EXPECT_TRUE(mentions(refusal("a.csv", "1,2", {.skip_columns = 2}), {"leaves nothing"}));
  EXPECT_TRUE(mentions(refusal("a.csv", "1,2", {.skip_rows = 9}), {"no numbers"}));
}

/// Several pieces' worth of rows "i;-i", with a comment now and then.
std::string long_table(int rows, const std::string& line_end) {
  std::string bytes;
  for (int i = 0; i < rows; ++i)
    bytes += (i % 1000 == 999 ? "# mark" + line_end : "") + std::to_string(i) + ";" + std::to_string(-i) +
             line_end;
  return bytes;
}

TEST_F(Table, PiecesJoinUpWhateverTheLineEnd) {
  constexpr int rows = 250'000;
  const Array expected = astype(expand_dims(arange(rows), 1) * asarray({1, -1}), DType::float64);
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    const std::string bytes = long_table(rows, line_end);
    EXPECT_TRUE(same(read("a.csv", bytes), expected));
    // Of two faults in different pieces, the first is reported.
    EXPECT_TRUE(
        mentions(refusal("a.csv", bytes + "1;x" + line_end + bytes + "y;1"), {"line 250251, column 2"}));
  }
}

TEST_F(Table, ALateCellCanShowDecimalCommasOrComplexNumbers) {
  const std::string head = long_table(2000, "\n");
  EXPECT_EQ(read("a.csv", head + "1,5;2\n")(-1, 0).item<double>(), 1.5);
  EXPECT_EQ(read("a.csv", head + "1+2i;2\n")(-1, 0).item<std::complex<double>>(), 1.0 + 2i);
  EXPECT_TRUE(mentions(refusal("a.csv", head + "1.5;2\n1,5;2\n"), {"line 2003, column 1", "--decimal"}));
}

TEST_F(Table, Utf16KeepsEveryCharacter) {
  const auto utf16 = [](const std::string& ascii) { return widened(ascii, 2, false); };
  const std::string mark = "\xff\xfe";
  const std::string high = "\x35\xd8";
  const std::string bold_x = high + "\x31\xdc";
  EXPECT_TRUE(same(read("a.csv", mark + bold_x + utf16(",y\n1,2\n")), asarray({{1.0, 2.0}})));
  EXPECT_TRUE(mentions(notes_, {"\U0001D431,y"}));
  // The two halves of the character fall into different pieces of 1 MiB.
  const std::string start = mark + utf16("1,2\n#");
  const std::string comment = utf16(std::string(((1 << 20) - start.size()) / 2 - 1, 'c')) + bold_x;
  EXPECT_TRUE(same(read("a.csv", start + comment + utf16("\n3,4\n")), asarray({{1.0, 2.0}, {3.0, 4.0}})));
  EXPECT_EQ(read("a.csv", mark + high + utf16("x,y\n1,2\n")).size(), 2);
  EXPECT_TRUE(mentions(refusal("a.csv", mark + utf16("1,2\n3,4") + high + utf16("5\n")), {"'4?5'"}));
  EXPECT_TRUE(mentions(refusal("a.csv", mark + utf16("1,2\n") + "3"), {"ends within a character"}));
}

TEST_F(Table, ReadsALineLongerThanAPiece) {
  const Array row = reshape(arange(0.5, 400'000.0), {2, -1});
  save(folder_ / "a.csv", row);
  EXPECT_TRUE(same(load(folder_ / "a.csv"), row));
}

}  // namespace
}  // namespace ambidex::testing
