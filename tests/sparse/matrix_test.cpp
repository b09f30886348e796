// Sparse matrices, their products and their files. python/tests/test_sparse.py compares the rest with SciPy.
#include "base/dtypes.hpp"
#include "engine/runtime/runtime.hpp"
#include "io/folder.hpp"
#include "sparse/systems.hpp"

namespace ambidex::testing {
namespace {

using sparse::CsrArray;

AMBIDEX_SPARSE_SUITE(SparseMatrix);

/// Whole numbers, whose sums are exact. Row i has about `lengths[i % lengths.size()]` of them.
Array with_row_lengths(const Shape& shape, const std::vector<std::int64_t>& lengths, DType dtype) {
  const Array limits = asarray(lengths)[arange(shape[0]) % std::ssize(lengths)];
  const Array ranks = (arange(shape[1]) + 7 * expand_dims(arange(shape[0]), 1)) % shape[1];
  return where(ranks < expand_dims(limits, 1), round(random_array(shape, dtype, 1, 1, 4)), 0);
}

TEST_P(SparseMatrix, ProductsAreExactForEveryLengthOfRow) {
  // The average length sets a GPU's lanes for each row, and rows beyond 256 entries take other paths.
  const std::vector<std::vector<std::int64_t>> mixtures = {
      {0, 1, 2}, {5}, {9, 11}, {17}, {33}, {100}, {3, 256, 257, 0, 600}};
  for (std::size_t i = 0; i < mixtures.size() + 3; ++i) {
    const DType dtype = floating_dtypes[i % 4];
    const Array dense = with_row_lengths({67, 600}, mixtures[std::min(i, mixtures.size() - 1)], dtype);
    const CsrArray a = sparse::from_dense(dense);
    for (const Shape& shape : {Shape{600}, Shape{600, 3}, Shape{600, 33}}) {
      const Array x = round(random_array(shape, shape.back() == 3 ? DType::complex64 : dtype, 2, 1, 9));
      EXPECT_TRUE(near(matmul(a, x), matmul(dense, x), 0)) << i << ' ' << to_string(shape);
    }
  }
}

TEST_P(SparseMatrix, RowsLongerThanATileAndRunsOfEmptyOnesAreExact) {
  const Array dense = with_row_lengths({9, 7000}, {2048, 2049, 0, 7000, 4096, 1}, DType::float64);
  const Array x = round(random_array({7000}, DType::float64, 2, 1, 9));
  EXPECT_TRUE(same(matmul(sparse::from_dense(dense), x), matmul(dense, x)));
  const CsrArray scarce =
      sparse::from_coordinates(asarray({2.0, 3.0}), asarray({5, 4000}), asarray({0, 6999}));
  EXPECT_TRUE(
      same(matmul(scarce, x), where(arange(4001) == 5, 2 * x[0], where(arange(4001) == 4000, 3 * x[-1], 0))));
}

TEST_P(SparseMatrix, ABandGivesTheSameProductWithShortColumns) {
  constexpr std::int64_t n = 400'001;
  const Array x = round(random_array({n}, DType::float32, 2, 1, 9));
  for (const std::int64_t reach : {backend::short_column_reach, std::int64_t{40'000}}) {
    const CsrArray a =
        in_type(sparse::diags({asarray(1.0), asarray(2.0), asarray(3.0)}, {-reach, 0, reach}, Shape{n, n}),
                DType::float32);
    const Array expected =
        pad(x[Slice{0, -reach}], {reach}, {0}) + 2 * x + 3 * pad(x[Slice{reach}], {0}, {reach});
    for (int turn = 0; turn < 2; ++turn) EXPECT_TRUE(same(matmul(a, x), expected)) << reach;
  }
}

TEST_P(SparseMatrix, ScatteredColumnsAreReadUpToTheLastEntry) {
  constexpr std::int64_t n = 100'003;
  const Array rows = arange(n);
  const Array columns = remainder(rows * 7919, n);
  const Array x = random_array({n}, DType::float64, 2);
  EXPECT_TRUE(same(matmul(sparse::from_coordinates(full({n}, 2.0), rows, columns), x), 2 * x[columns]));
}

TEST_P(SparseMatrix, ALongRowIsSummedAccurately) {
  constexpr std::int64_t count = 200000;
  const CsrArray a =
      sparse::from_csr(full({count}, 0.1, DType::float32), arange(count), asarray({std::int64_t{0}, count}));
  EXPECT_NEAR(sum(a, 1).item<double>() / count, 0.1F, 0.1 * 64 * epsilon(DType::float32));
}

TEST_P(SparseMatrix, OperationsAgreeWithDenseOnes) {
  const Array x = with_row_lengths({40, 50}, {0, 3, 50}, DType::float64) * (arange(50) % 3 - 1);
  const Array y = with_row_lengths({40, 50}, {6, 1}, DType::float32);
  const CsrArray a = sparse::from_dense(x);
  const CsrArray b = sparse::from_dense(y);
  EXPECT_TRUE(near(to_dense(a + 2 * b - a * b / 4), x + 2 * y - x * y / 4, 0));
  EXPECT_TRUE(near(to_dense(matmul(transpose(a), b)), matmul(transpose(x), y), 0));
  EXPECT_TRUE(near(matmul(transpose(y), a), matmul(transpose(y), x), 0));
  EXPECT_TRUE(near(to_dense(take_columns(take_rows(a, Slice{.step = -3}), asarray({4, 4, -1}))),
                   x(Slice{.step = -3}, asarray({4, 4, -1})), 0));
  EXPECT_TRUE(near(diagonal(a, 3), linalg::diagonal(x, 3), 0));
  EXPECT_TRUE(near(min(a, 0), min(x, 0), 0));
  EXPECT_TRUE(near(mean(a, 1), mean(x, 1), epsilon(DType::float64)));
  EXPECT_EQ((a - a).nnz(), 0);
}

TEST_P(SparseMatrix, RepeatsAddUpAndAbsentZerosCount) {
  const CsrArray a = sparse::from_coordinates(asarray({5, -3}), asarray({0, 0}), asarray({1, 1}));
  EXPECT_TRUE(same(to_dense(a.with_data(abs(a.data()))), asarray({{0.0, 2.0}})));
  const CsrArray b = sparse::from_csr(asarray({-2, 0, -1, -4}), asarray({0, 1, 0, 2}), asarray({0, 2, 2, 4}));
  EXPECT_TRUE(same(max(b, 1), zeros({3})));
  EXPECT_TRUE(same(min(b, 1), asarray({-2.0, 0.0, -4.0})));
  EXPECT_TRUE(
      same(max(sparse::from_dense(asarray<double>({{NAN, 1}, {-1, -2}})), 1), asarray<double>({NAN, -1})));
  EXPECT_TRUE(same(mean(sparse::from_dense(full({1, 4}, 1e308)), 1), asarray({1e308})));
}

TEST_P(SparseMatrix, IndicesWidenWhenTheyMust) {
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const CsrArray a = sparse::from_coordinates(asarray({2.0, 3.0, 4.0}), asarray({1, 0, 1}),
                                              asarray<std::int64_t>({far, 5, 5}));
  const CsrArray b = matmul(sparse::from_dense(asarray({{1.0, 10.0}})), a + a);
  EXPECT_TRUE(same(b.indices(), asarray<std::int64_t>({5, far})));
  EXPECT_TRUE(same(b.data(), asarray({86.0, 40.0})));
  EXPECT_TRUE(same(sum(a, 1), asarray({3.0, 6.0})));
  EXPECT_EQ(elements(a, asarray(-1), asarray(-1)).item<double>(), 2);
  EXPECT_EQ(sparse::eye(3).indices().dtype(), DType::int32);
  const Folder folder;
  for (const char* name : {"a.mtx", "a.npz"}) {
    save(folder / name, a);
    EXPECT_EQ((sparse::load(folder / name) - a).nnz(), 0);
  }
  EXPECT_TRUE(mentions(error_of<FileError>([&] { save(folder / "a.mat", a); }), {"2 GiB", ".npz"}));
}

TEST_P(SparseMatrix, BadIndicesAreRefusedWithTheirPosition) {
  const Array two = ones({2});
  const auto refusal = [&](const Array& indices, const Array& indptr) {
    return error_of<Error>([&] { sparse::from_csr(two, indices, indptr, Shape{2, 3}); });
  };
  EXPECT_TRUE(
      mentions(refusal(asarray({0, 3}), arange(3)), {"column index at position 1 is 3", "3 columns"}));
  EXPECT_TRUE(mentions(refusal(asarray({-1, 0}), arange(3)), {"position 0 is -1"}));
  EXPECT_TRUE(mentions(refusal(asarray<std::uint64_t>({0, UINT64_MAX}), arange(3)), {"position 1"}));
  EXPECT_TRUE(mentions(refusal(arange(2), asarray({0, 2, 1})), {"falls from 2 to 1 at position 2"}));
  EXPECT_TRUE(mentions(refusal(arange(2), asarray({0, 1, 3})), {"3 at position 2", "2 entries"}));
  EXPECT_TRUE(mentions(refusal(arange(2), asarray({1, 1, 2})), {"start with 0"}));
  EXPECT_TRUE(mentions(refusal(arange(2), arange(2)), {"3 elements"}));
  EXPECT_TRUE(mentions(refusal(arange(1), arange(3)), {"2 values", "1 column indices"}));
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] { matmul(sparse::eye(3), two); }), {"(3, 3) and (2,)"}));
  EXPECT_THROW(sparse::diags({two}, {0}, Shape{3, 3}), ShapeError);
  EXPECT_THROW(CsrArray({-1, 2}), ShapeError);
}

TEST_P(SparseMatrix, BorrowedMemoryIsCopied) {
  std::vector<double> values = {1, 2};
  const CsrArray a = sparse::from_csr(borrow({values.data(), DType::float64, {2}}), arange(2), arange(3));
  values[0] = 9;
  EXPECT_TRUE(same(diagonal(a), asarray({1.0, 2.0})));
}

using SparsePlacement = Isolated;

TEST_F(SparsePlacement, TheMatrixTravelsOnce) {
  const FakeGpu gpu;
  const CsrArray a = diffusion(ones({40, 40}));
  const Use use(Device::gpu);
  const Array b = ones({1600});
  eval(matmul(a, b), b);
  const engine::Counters before = engine::runtime().counters;
  const sparse::IterativeSolution solution = cg(a, b);
  const engine::Counters after = engine::runtime().counters;
  EXPECT_EQ(solution.x.device(), Device::gpu);
  EXPECT_EQ(after.cpu_calls, before.cpu_calls);
  EXPECT_EQ(after.uploaded_bytes, before.uploaded_bytes);
  // Many iterations share a call, which reads back two numbers for each that it was offered.
  EXPECT_LE(after.gpu_calls - before.gpu_calls, solution.iterations / 2);
  EXPECT_LE(after.downloaded_bytes - before.downloaded_bytes, 16 * (2 * solution.iterations + 16));
}

TEST_F(SparsePlacement, ALoopOfProductsMovesByItself) {
  const CsrArray a = sparse::diags({ones({}), ones({})}, {0, 1}, Shape{300000, 300000});
  const FakeGpu gpu;
  Array x = random_array({300000}, DType::float64, 1);
  eval(x = matmul(a, x));
  EXPECT_EQ(x.device(), Device::cpu);
  for (int step = 0; step < 50 && x.device() == Device::cpu; ++step) x = matmul(a, x);
  EXPECT_EQ(x.device(), Device::gpu);
}

using SparseFiles = WithFiles;

TEST_F(SparseFiles, EachFormatKeepsEveryBit) {
  const CsrArray far = sparse::from_coordinates(random_array({1}, DType::complex128, 1), asarray({59999}),
                                                asarray({49998}), Shape{60000, 50000});
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.npz", "a.mat:name"}) {
    save(folder_ / name, transpose(far));
    const CsrArray a = sparse::load(folder_ / name);
    EXPECT_EQ(a.shape(), (Shape{50000, 60000}));
    EXPECT_TRUE(same(elements(a, asarray({49998}), asarray({59999})), far.data())) << name;
    EXPECT_TRUE(mentions(error_of<FileError>([&] { load(folder_ / name, {.max_bytes = 1 << 30}); }),
                         {"sparse.load"}));
  }
  EXPECT_TRUE(mentions(error_of<FileError>([&] { save(folder_ / "a.csv", far); }), {".mtx", "dense"}));
}

TEST_F(SparseFiles, MatrixMarketReadsAsItDoesDense) {
  const std::string banner = "%%MatrixMarket matrix coordinate ";
  for (const char* rest :
       {"real skew-symmetric\n3 3 2\n2 1 4\n1 3 5\n", "complex hermitian\n2 2 2\n1 1 1 0\n2 1 3 4\n",
        "integer symmetric\n2 2 3\n2 1 3\n2 1 4\n1 2 0\n", "pattern general\n2 3 0\n"}) {
    const Array dense = read("a.mtx", banner + rest);
    EXPECT_TRUE(near(to_dense(sparse::load(folder_ / "a.mtx")), dense, 0)) << rest;
  }
  const auto refused = [&](const std::string& rest, const LoadOptions& options = {}) {
    return error_of<FileError>([&] { sparse::load(folder_.write("a.mtx", banner + rest), options); });
  };
  EXPECT_TRUE(mentions(refused("real symmetric\n2 2 2\n2 1 3\n1 2 3\n"), {"both (2, 1) and (1, 2)"}));
  EXPECT_TRUE(mentions(refused("real general\n2 2 1\n1 3 1\n"), {"column 3 is outside"}));
  EXPECT_TRUE(mentions(refused("real general\n2 2 999999999999\n1 1 1\n"), {"holds 1"}));
  EXPECT_TRUE(mentions(refused("real general\n999999999999999 2 1\n1 1 1\n"), {"of memory is free"}));
  EXPECT_TRUE(
      mentions(refused("real general\n2 2 1\n1 1 1e99\n", {.dtype = DType::float32}), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused("real general\n2 2 1\n1 1 1\n", {.dtype = DType::int32}), {"floating"}));
}

}  // namespace
}  // namespace ambidex::testing
