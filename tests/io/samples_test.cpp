// Files that other programs wrote, from AMBIDEX_TEST_DATA. The expected values are NumPy's and SciPy's.
#include <cmath>
#include <numbers>

#include "io/folder.hpp"

namespace ambidex::testing {
namespace {

using namespace std::complex_literals;

class Samples : public WithFiles {
 protected:
  void SetUp() override {
    if (!data_path("formats")) GTEST_SKIP() << "AMBIDEX_TEST_DATA is not set";
  }

  static std::string path(const std::string& name) { return data_path("formats/" + name).value_or(""); }

  static void expect(const std::vector<std::string>& names, const Array& expected) {
    for (const std::string& name : names) EXPECT_TRUE(same(load(path(name)), expected)) << name;
  }

  static void expect_refusal(const std::string& name, const std::vector<std::string>& parts) {
    EXPECT_TRUE(mentions(error_of<FileError>([&] { load(path(name)); }), parts));
  }
};

TEST_F(Samples, MatrixMarket) {
  const Array columns = asarray<std::int64_t>({{1, 11}, {2, 22}, {3, 33}});
  expect({"mtx/matrix_array_integer_general.mtx"}, columns);
  expect({"mtx/matrix_array_real_general.mtx"}, astype(columns, DType::float64));
  expect({"mtx/matrix_coordinate_complex_general.mtx"}, eye(3, DType::complex128));
  expect({"mtx/matrix_coordinate_integer_general.mtx"}, eye(3, DType::int64));
  expect({"mtx/matrix_coordinate_pattern_general.mtx", "mtx/matrix_coordinate_real_general.mtx",
          "mtx/matrix_coordinate_real_general.mtx.gz", "mtx/permissive_banner_one_percent_eye3.mtx"},
         eye(3));
  expect({"mtx/permissive_lines_indented.mtx"}, eye(1));
  expect({"mtx/matrix_coordinate_real_skew-symmetric.mtx"},
         asarray({{0.0, 0.0, -10.0}, {0.0, 0.0, -20.0}, {10.0, 20.0, 30.0}}));
  expect({"mtx/matrix_coordinate_real_symmetric.mtx", "mtx/coordinate_symmetric_row.mtx"},
         asarray({{0.0, 0.0, 10.0}, {0.0, 0.0, 20.0}, {10.0, 20.0, 30.0}}));
  expect({"mtx/array_symmetric.mtx", "mtx/array_symmetric_general.mtx"},
         asarray({{1.0, 22.0, 33.0}, {22.0, 2.0, 44.0}, {33.0, 44.0, 3.0}}));
  expect({"mtx/array_hermitian.mtx", "mtx/array_hermitian_general.mtx"},
         asarray({{1.0 + 0i, 22.0 - 1i, 33.0 - 1i},
                  {22.0 + 1i, 2.0 + 0i, 44.0 - 1i},
                  {33.0 + 1i, 44.0 + 1i, 3.0 + 0i}}));
  expect({"mtx/nist_ex1.mtx", "mtx/nist_ex1_freeformat.mtx",
          "mtx/windows_lineendings_nist_ex1_more_freeformat.mtx"},
         asarray<double>({{1, 0, 0, 6, 0},
                          {0, 10.5, 0, 0, 0},
                          {0, 0, 0.015, 0, 0},
                          {0, 250.5, 0, -280, 33.32},
                          {0, 0, 0, 0, 12}}));
  expect({"mtx/vector_array.mtx", "mtx/vector_coordinate.mtx"}, asarray({101.0, 202.0, 0.0, 404.0}));
  expect({"mtx/west0067_jumbled.mtx"}, load(path("../matrices/west0067.mtx")));
}

TEST_F(Samples, Npy) {
  const Array counting = reshape(arange(24.0), {2, 3, 4});
  expect({"npy/example_f64_big_endian_standard.npy", "npy/example_f64_little_endian_fortran.npy",
          "npy/example_f64_little_endian_standard.npy"},
         counting);
  for (const std::string order : {"big_endian_fortran", "big_endian_standard", "little_endian_standard"})
    EXPECT_TRUE(near(load(path("npy/example_c64_" + order + ".npy")), counting * (1.0 - 1i), 0)) << order;
  expect({"npy/example_bool_standard.npy"}, (counting % 5) % 2 == 0);
  expect({"npy/linspace.npy"}, arange(11.0) * 0.1);
  expect({"npy/data_int64_2x3_corder.npy"}, reshape(arange(6), {2, 3}));
  expect({"npy/data_uint8_2x3_corder.npy"}, reshape(arange(6, DType::uint8), {2, 3}));
  expect({"npy/nans_inf.npy"}, asarray<double>({NAN, -INFINITY, 0, INFINITY}));
  expect({"npy/10-float16.npy"}, asarray<float>({181, 89, 22, 19, 217, 22, 85, 97, 81, 156}));
  EXPECT_TRUE(
      same(load(path("npy/10-complex64.npy"))[Slice{.step = 9}], asarray({124.0F - 3if, -27.0F - 103if})));
  expect_refusal("npy/structured.npy", {"structured.npy", "records"});
}

TEST_F(Samples, Npz) {
  expect({"npy/compressed.npz:ints", "npy/uncompressed.npz:ints"}, arange(1, 5));
  expect({"npy/compressed.npz:floats", "npy/uncompressed.npz:floats"}, asarray({{1.0}, {2.0}}));
  expect({"npy/data_float64_forder.npz:arr0"}, asarray({{0.0, 2.0, 4.0}, {1.0, 3.0, 5.0}}));
  expect({"npy/carex_6_data.npz:R"}, eye(3));
  expect({"npy/csr.npz:indptr"}, asarray({0, 2, 3, 5}));
  expect_refusal("npy/csr.npz:format", {"csr.npz:format", "strings"});
  expect_refusal("npy/carex_6_data.npz", {"4 arrays", "'A'", "'B'", "'Q'", "'R'"});
}

TEST_F(Samples, MatFilesOfEveryAge) {
  const Array angles = reshape(arange(9.0) * (std::numbers::pi / 4), {1, 9});
  expect({"mat/testdouble_4.2c_SOL2.mat", "mat/testdouble_6.1_SOL2.mat", "mat/testdouble_6.5.1_GLNX86.mat",
          "mat/testhdf5_7.4_GLNX86.mat", "mat/testmulti_4.2c_SOL2.mat:theta",
          "mat/testmulti_7.4_GLNX86.mat:theta"},
         angles);
  for (const std::string age : {"6.1_SOL2", "6.5.1_GLNX86", "7.4_GLNX86"})
    EXPECT_TRUE(near(load(path("mat/testcomplex_" + age + ".mat")), cos(angles) + sin(angles) * 1i, 4e-16))
        << age;
  Array matrix = asarray<double>({{1, 2, 3, 4, 5}, {2, 0, 0, 0, 0}, {3, 0, 0, 0, 0}});
  expect({"mat/testmatrix_4.2c_SOL2.mat", "mat/testmatrix_6.5.1_GLNX86.mat", "mat/testmatrix_7.4_GLNX86.mat",
          "mat/testsparse_6.1_SOL2.mat", "mat/testsparse_6.5.1_GLNX86.mat", "mat/testsparse_7.4_GLNX86.mat",
          "mat/testmulti_4.2c_SOL2.mat:a", "mat/testmulti_7.4_GLNX86.mat:a"},
         matrix);
  matrix = astype(matrix, DType::complex128);
  matrix.set({0, 0}, 1.0 + 1i);
  expect({"mat/testsparsecomplex_4.2c_SOL2.mat", "mat/testsparsecomplex_6.1_SOL2.mat",
          "mat/testsparsecomplex_6.5.1_GLNX86.mat"},
         matrix);
  expect({"mat/test3dmatrix_6.1_SOL2.mat", "mat/test3dmatrix_7.4_GLNX86.mat"},
         transpose(reshape(arange(1.0, 25.0), {4, 3, 2})));
  expect({"mat/testvec_4_GLNX86.mat:fit_params"}, asarray({{1276613640.6170352}, {0.007511302558266769}}));
  expect({"mat/big_endian.mat:floats"}, asarray<float>({{2, 3}, {3, 4}}));
  expect_refusal("mat/testmulti_7.4_GLNX86.mat", {"'a'", "'theta'"});
  expect_refusal("mat/teststring_7.4_GLNX86.mat", {":teststring", "text"});
  expect_refusal("mat/teststruct_7.4_GLNX86.mat", {":teststruct", "a struct"});
  expect_refusal("mat/testcell_7.4_GLNX86.mat", {":testcell", "a cell array"});
}

TEST_F(Samples, MatFilesOfEveryClass) {
  for (const std::string version : {"v6", "v7", "v7.3"}) {
    const std::string stem = "mat/matjl_" + version;
    for (const DType dtype : all_dtypes) {
      if (is_integer(dtype)) expect({stem + "_simple.mat:" + std::string(to_string(dtype))}, eye(1, dtype));
    }
    expect({stem + "_simple.mat:single"}, eye(1, DType::float32));
    expect({stem + "_simple.mat:double"}, eye(1));
    expect({stem + "_simple.mat:logical"}, eye(1, DType::boolean));
    expect({stem + "_array.mat:a2x2"}, asarray<double>({{1, 3}, {4, 2}}));
    expect({stem + "_array.mat:a2x2x2"}, reshape(asarray<double>({1, 1, 3, 2, 4, 3, 2, 4}), {2, 2, 2}));
    expect({stem + "_array.mat:empty", stem + "_sparse.mat:sparse_empty"}, zeros({0, 0}));
    expect_refusal(stem + "_array.mat:string", {":string", "text"});
    expect({stem + "_complex.mat"},
           asarray({{1.0 + 0i, -1.0 + 0i, 1.0 + 1i, 1.0 - 1i, -1.0 + 1i, -1.0 - 1i, 1i}}));
    const Array sparse = asarray<double>({{0, 6, 0}, {8, 0, 1}, {0, 0, 9}});
    expect({stem + "_sparse.mat:sparse_random"}, sparse);
    expect({stem + "_sparse.mat:sparse_complex"}, sparse * (1.0 + 1i));
    expect({stem + "_sparse.mat:sparse_eye"}, eye(20));
    expect({stem + "_sparse.mat:sparse_zeros"}, zeros({20, 20}));
    expect({stem + "_sparse.mat:sparse_logical"}, eye(5, DType::boolean));
  }
  expect({"mat/matjl_v7.3_partial.mat:var2"}, load(path("mat/matjl_v7_partial.mat:var2")));
}

TEST_F(Samples, DamagedMatFilesAreRefused) {
  for (const std::string name : {"testdouble_4.2c_SOL2.mat", "testcomplex_7.4_GLNX86.mat",
                                 "testsparse_6.1_SOL2.mat", "testhdf5_7.4_GLNX86.mat"}) {
    const std::string whole = contents_of(path("mat/" + name));
    for (std::size_t size = 0; size < whole.size(); size += 1 + whole.size() / 100)
      EXPECT_THROW(read("a.mat", whole.substr(0, size)), FileError) << name << " cut to " << size;
  }
  std::string bytes = contents_of(path("mat/testcomplex_7.4_GLNX86.mat"));
  bytes[bytes.size() - 20] ^= 4;
  EXPECT_TRUE(mentions(refusal("a.mat", bytes), {"damaged"}));
}

TEST_F(Samples, ATableBelowAPageOfProse) {
  const Array longley = load(path("../science/Longley.dat"), {.skip_rows = 60});
  EXPECT_EQ(longley.shape(), Shape({16, 7}));
  EXPECT_EQ(longley(0, 0).item<double>(), 60323);
}

}  // namespace
}  // namespace ambidex::testing
