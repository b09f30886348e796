// Tables with names, dates and formatted numbers, choosing their columns, and formats that are not read.
#include <dlfcn.h>

#include <cmath>

#include "io/folder.hpp"

namespace ambidex::testing {
namespace {

using Spreadsheet = WithFiles;
using namespace std::string_literals;

Array two_by_two() { return asarray({{1.5, 2.5}, {3.5, 4.5}}); }

TEST_F(Spreadsheet, SpacesGroupThousands) {
  const Array expected = asarray({{7234.5, 1.5}, {-1005345.5, 2.5}});
  for (const char* bytes :
       {"a\tb\n7 234,5\t1,5\n-1 005 345,5\t2,5\n", "7\u00a0234,5;1,5\n-1\u202f005\u202f345,5;2,5\n",
        "7 234.5,1.5\n-1 005 345.5,2.5\n"}) {
    EXPECT_TRUE(same(read("a.txt", bytes), expected)) << bytes;
  }
  EXPECT_TRUE(mentions(notes_, {"thousands"}));
  EXPECT_EQ(read("a.txt", "a\tb\n7 234,5\t1,5\n", {.delimiter = ' '}).shape(), Shape({1, 3}));
  EXPECT_TRUE(same(read("a.txt", "1 234,5\n2 345,5\n"), asarray({{1.0, 234.5}, {2.0, 345.5}})));
  EXPECT_TRUE(mentions(refusal("a.txt", "code\tx\n123 45\t1.5\n678 90\t2.5\n"), {"line 2", "--delimiter"}));
}

TEST_F(Spreadsheet, PercentagesAreRoundedOnce) {
  EXPECT_TRUE(same(read("a.csv", "12%,-0.7%\n1e2%,57 %\n"), asarray({{0.12, -0.007}, {1.0, 0.57}})));
  EXPECT_TRUE(same(read("a.csv", "x;y\n12,5\u00a0%;1\n"), asarray({{0.125, 1.0}})));
  EXPECT_TRUE(mentions(refusal("a.csv", "5%,95%\n1.5,2.5\n"), {"line 1", "may be a header"}));
}

TEST_F(Spreadsheet, DatesAndNamesAreSkippedWhole) {
  for (const std::string name : {"2024-01", "01/2024", "5 Jan 2024", "05-Jan-24", "5. März 2024", "2024Q1",
                                 "2024-W05", "2019/20", "Run 1"}) {
    for (const std::string mark : {",", ";", "\t"}) {
      const std::string bytes = name + mark + "15\n" + name + mark + "25\n";
      EXPECT_TRUE(same(read("a.csv", bytes), asarray({{15.0}, {25.0}}))) << bytes;
    }
  }
  for (const std::string cell : {"2024 kg", "1-2", "1.5x"})
    EXPECT_TRUE(mentions(refusal("a.csv", cell + ",1.5\n" + cell + ",2.5\n"), {"line 1", "--columns"}))
        << cell;
  EXPECT_EQ(read("a.csv", "```\n3a,1\nb,2\nc,3\n```\n").shape(), Shape({3, 1}));
  EXPECT_TRUE(same(read("a.csv", "Run 3\n1,2,3\n"), asarray({{1.0, 2.0, 3.0}})));
}

TEST_F(Spreadsheet, YearsAreAHeader) {
  const std::string rows = "France,1.5,2.5\nSpain,3.5,4.5\n";
  EXPECT_TRUE(same(read("a.csv", "Country,2020,2021\n" + rows), two_by_two()));
  EXPECT_TRUE(mentions(doubts_, {"skipped line 1", "--skip-rows"}));
  EXPECT_EQ(read("a.csv", "Country,2020,2021\n" + rows, {.skip_rows = 0}).shape(), Shape({3, 2}));
  for (const std::string& bytes : {"Country,1990,2015\n" + rows, "2020,2021\n1.5,2.5\n"s,
                                   "nm,400,450,500\na,0.1,0.2,0.3\nb,0.4,0.5,0.6\n"s})
    EXPECT_TRUE(mentions(refusal("a.csv", bytes), {"line 1", "may be a header", "--skip-rows"})) << bytes;
  for (const std::string& bytes :
       {"a,1,2\n" + rows, "name,x,y\nItaly,2020,2021\n" + rows, "a,2020,2021\nb,1990,2004\nc,1985,1999\n"s}) {
    EXPECT_EQ(read("a.csv", bytes).shape(), Shape({3, 2})) << bytes;
    EXPECT_EQ(doubts_, "");
  }
}

TEST_F(Spreadsheet, ANameMayStartLikeAComment) {
  const std::string bytes = "sample,x\n#1,1.5\n#2,2.5\nblank,3.5\n";
  EXPECT_TRUE(mentions(refusal("a.csv", bytes), {"line 2", "'#1,1.5'", "--comments"}));
  EXPECT_TRUE(same(read("a.csv", bytes, {.comments = ""}), asarray({{1.5}, {2.5}, {3.5}})));
  EXPECT_TRUE(same(read("a.csv", bytes, {.comments = "#"}), asarray({{3.5}})));
  EXPECT_TRUE(mentions(refusal("a.csv", "sample,x\n#1,1.5\n"), {"--comments"}));
  EXPECT_TRUE(same(read("a.csv", "a,1.5,2.5\n#see notes, page 2\nb,3.5,4.5\n"), two_by_two()));
  EXPECT_EQ(doubts_, "");
  EXPECT_THROW(read("a.csv", "1", {.comments = "1"}), ValueError);
}

TEST_F(Spreadsheet, ASkippedLineThatCouldBeDataIsDoubted) {
  for (const char* bytes :
       {"1.5,2.5\n#7,8\n3.5,4.5\n", "1.5,2.5\n,\n3.5,4.5\n", "name,x,y\na,,\nb,1.5,2.5\nc,3.5,4.5\n"}) {
    EXPECT_TRUE(same(read("a.csv", bytes), two_by_two())) << bytes;
    EXPECT_TRUE(mentions(doubts_, {"a.csv: skipped line 2"})) << bytes;
  }
  EXPECT_TRUE(same(read("a.csv", "a,1.5,2.5\nTotal,3.5,4.5\n"), two_by_two()));
  EXPECT_TRUE(mentions(doubts_, {"line 2", "'Total'"}));
  read("a.csv", "# made in 2024\nx,y\n1.5,2.5\n\n3.5,4.5\n,\n");
  EXPECT_EQ(doubts_, "");
}

TEST_F(Spreadsheet, ColumnsOfTextNameTheOthers) {
  const std::string bytes = "1.5,2.5,Iris setosa\n3.5,4.5,Iris setosa\n";
  EXPECT_TRUE(mentions(refusal("a.csv", bytes), {"line 1, column 3", "(--columns) to 1,2"}));
  EXPECT_TRUE(same(read("a.csv", bytes, {.columns = {1, 2}}), two_by_two()));
  EXPECT_TRUE(mentions(refusal("a.csv", "a,b,1,2,3,c,4\nd,e,5,6,7,f,8\n"), {"(--columns) to 3-5,7"}));
}

TEST_F(Spreadsheet, ColumnsComeByNameInTheOrderGiven) {
  for (const char* bytes :
       {"y,kind,x\n2.5,a,1.5\n4.5,,3.5\n", "# y x\n2.5 1.5\n4.5 3.5\n",
        "Title\n\ny;x;z\nm;s;kg\n2,5;1,5;1+2i\n4,5;3,5;\n", "\"y\" \"x\"\n\"1\" 2.5 1.5\n\"2\" 4.5 3.5\n"}) {
    EXPECT_TRUE(same(read("a.csv", bytes, {.columns = {"x", "y"}}), two_by_two())) << bytes;
  }
  EXPECT_TRUE(same(read("a.csv", "Country,Code,2020,2021\nFrance,FR,2.5,1.5\nSpain,ES,4.5,3.5\n",
                        {.columns = {2021, "2020"}}),
                   two_by_two()));
  EXPECT_TRUE(
      same(read("a.csv", "x,y\nm,s\n1,2\n", {.skip_rows = 2, .columns = {"y", "y"}}), asarray({{2.0, 2.0}})));
  EXPECT_TRUE(same(read("a.csv", "a,b,c,NA\nd,e,f,1\n", {.columns = {4}}), asarray<double>({{NAN}, {1}})));
  save(folder_ / "a.npy", flip(two_by_two(), 1));
  EXPECT_TRUE(same(load(folder_ / "a.npy", {.columns = {2, 1}}), two_by_two()));
}

TEST_F(Spreadsheet, AWrongChoiceOfColumnsIsExplained) {
  const auto choosing = [&](const std::string& bytes, const Column& column) {
    return refusal("a.csv", bytes, {.columns = {column}});
  };
  EXPECT_TRUE(mentions(choosing("x,y\n1,2\n", "z"), {"no column named 'z'", "'x', 'y'"}));
  EXPECT_TRUE(mentions(choosing("x,x\n1,2\n", "x"), {"several columns"}));
  EXPECT_TRUE(mentions(choosing("1,2\n", "x"), {"no header"}));
  EXPECT_TRUE(mentions(choosing("1,2\n", 0), {"from 1 to 2"}));
  EXPECT_TRUE(mentions(choosing("1,2\n", 3), {"no column 3"}));
  EXPECT_TRUE(mentions(choosing("1,2,3\n4,5\n", 1), {"line 2", "2 cells"}));
  EXPECT_TRUE(mentions(choosing("1,\"two\nlines\"\n2,b\n", 1), {"line 2", "quote"}));
  EXPECT_TRUE(mentions(choosing("id,10,30\n1,5,6\n2,7,8\n", 2), {"may be a header"}));
}

TEST_F(Spreadsheet, OtherFormatsAreRefusedByName) {
  const std::string hdf5 = "\x89HDF\r\n\x1a\n\0\0"s;
  EXPECT_TRUE(mentions(refusal("a.h5", hdf5), {"an HDF5 file", "h5py"}));
  EXPECT_TRUE(mentions(refusal("a.nc", hdf5), {"a netCDF file", "xarray"}));
  EXPECT_TRUE(mentions(refusal("a", "CDF\1\0\0"s), {"a netCDF file"}));
  EXPECT_TRUE(mentions(refusal("a.csv", "PAR1\0\0PAR1"s), {"a Parquet file", "read_parquet"}));
  EXPECT_TRUE(
      mentions(refusal("a", "PK\3\4PK\1\2" + std::string(42, '\0') + "xl/workbook.xml"), {"xlsx", "CSV"}));
  EXPECT_EQ(read("a.csv", "PAR1,PAR2\n1,2\n").size(), 2);
}

TEST_F(Spreadsheet, ProgramsBuiltWithTheFirstReleaseStillLoad) {
  struct Options {
    std::optional<DType> dtype;
    std::optional<char> delimiter, decimal;
    std::optional<std::int64_t> skip_rows, skip_columns;
    std::optional<double> missing;
    std::optional<std::int64_t> max_bytes;
    std::function<void(const std::string&)> on_note;
    std::function<void(double)> on_progress;
  } options;
  options.missing = 2.5;
  const auto released = reinterpret_cast<Array (*)(const std::string&, const Options&)>(
      dlsym(RTLD_DEFAULT,
            "_ZN7ambidex4loadERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERKNS_11LoadOptionsE"));
  ASSERT_NE(released, nullptr);
  EXPECT_TRUE(same(released(folder_.write("a.csv", "1.5,\n3.5,4.5\n"), options), two_by_two()));
}

}  // namespace
}  // namespace ambidex::testing
