// .npy, .npz and .mat files, whole and damaged.
#include <zlib.h>

#include <cmath>
#include <cstring>

#include "io/folder.hpp"

namespace ambidex::testing {
namespace {

using Binary = WithFiles;
using namespace std::string_literals;

std::string dictionary(const std::string& type, const std::string& shape,
                       const std::string& fortran = "False") {
  return "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

TEST_F(Binary, ReadsEachNpyVersionAndOrder) {
  for (const int version : {1, 2, 3}) {
    EXPECT_TRUE(
        same(read("a.npy", npy_file(dictionary(">i2", "(2L, 2L)", "True"), "\0\1\0\2\0\3\1\0"s, version)),
             asarray<std::int16_t>({{1, 3}, {2, 256}})));
  }
  EXPECT_TRUE(same(read("a.npy", npy_file(dictionary("|b1", "(2,)"), "\0\7"s)), asarray({false, true})));
  EXPECT_TRUE(same(read("a.bin", npy_file(R"({"shape":(),"fortran_order":False,"descr":"u1"})", "\5")),
                   asarray(5, DType::uint8)));
}

TEST_F(Binary, WidensFloat16) {
  const Array values =
      read("a.npy", npy_file(dictionary("<f2", "(6,)"), "\0\x3c\1\0\0\x80\xff\x7b\0\xfc\1\x7e"s));
  EXPECT_TRUE(same(values, asarray({1.0F, 0x1p-24F, -0.0F, 65504.0F, -INFINITY, NAN})));
  EXPECT_TRUE(mentions(notes_, {"float16"}));
}

TEST_F(Binary, WritesTheNpyHeaderThatNumPyDoes) {
  save(folder_ / "a.npy", asarray<std::int16_t>({1, 2}));
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(folder_.read("a.npy"),
            npy_file(header + std::string(117 - header.size(), ' ') + "\n", "\1\0\2\0"s));
}

TEST_F(Binary, RefusesNpyFilesThatAreNotNumbers) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {npy_file(dictionary("|O", "(1,)"), "\x80\3."), "pickled"},
      {npy_file(dictionary("<U3", "(0,)"), ""), "strings"},
      {npy_file(dictionary("<M8[s]", "(0,)"), ""), "'<M8[s]'"},
      {npy_file(dictionary("<f8", "(-1,)"), ""), "damaged"},
      {npy_file("{'descr': '<f8', 'shape': ()}", ""), "fortran_order"},
      {npy_file(dictionary("<f8", "()"), "", 4), "version 4"},
      {npy_file(dictionary("<f8", "(0, 9223372036854775807, 4)"), ""), "no array can have"},
      {"1,2\n", "does not start"}};
  for (const auto& [bytes, part] : faults) EXPECT_TRUE(mentions(refusal("a.npy", bytes), {"a.npy", part}));
}

TEST_F(Binary, NoTruncationGoesUnnoticed) {
  const Array array = random_array({3, 4}, DType::complex128, 1);
  for (const std::string name : {"a.npy", "a.npz", "a.mat", "a.mtx.gz"}) {
    save(folder_ / name, array);
    const std::string whole = folder_.read(name);
    for (std::size_t size = 0; size < whole.size(); ++size)
      EXPECT_THROW(read(name, whole.substr(0, size)), FileError) << name << " cut to " << size;
  }
}

TEST_F(Binary, ChecksumsAreCompared) {
  for (const std::string name : {"a.npz", "a.csv.gz"}) {
    save(folder_ / name, random_array({30, 30}, DType::float64, 1));
    std::string bytes = folder_.read(name);
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_TRUE(mentions(refusal(name, bytes), {name, "damaged"}));
  }
}

TEST_F(Binary, AMatVariableMustHoldWhatItsShapeDeclares) {
  save(folder_ / "a.mat", ones({2, 2}));
  std::string bytes = folder_.read("a.mat");
  constexpr std::size_t first_extent = 160;
  ASSERT_EQ(bytes[first_extent], 2);
  bytes[first_extent] = 100;
  EXPECT_TRUE(mentions(refusal("a.mat", bytes), {"a.mat:A", "declares 200", "holds 4"}));
}

/// Turns a version 5 file of one variable into version 7.
std::string with_compression(const std::string& file) {
  const std::string variable = file.substr(128);
  uLongf size = compressBound(variable.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(variable.data()),
           variable.size());
  const std::uint32_t tag[] = {15, static_cast<std::uint32_t>(size)};
  return file.substr(0, 128) + std::string(reinterpret_cast<const char*>(tag), sizeof tag) +
         packed.substr(0, size);
}

TEST_F(Binary, AMatVariableMayNotDescribeMoreThanItCanHold) {
  save(folder_ / "a.mat", ones({2, 2}));
  using Changes = std::vector<std::pair<std::size_t, char>>;
  const Changes long_shape = {{159, 0x70}};
  const Changes falsely_small_shape = {{154, 4}, {159, 0x70}};
  const Changes long_name = {{175, 0x70}};
  const Changes many_cells = {{144, 1}, {163, 0x10}};
  const Changes negative_extent = {{163, -1}};
  for (const auto& [changes, problem] : {std::pair(long_shape, "do not fit its length"),
                                         {falsely_small_shape, "but holds 0"},
                                         {long_name, "do not fit its length"},
                                         {many_cells, "a cell array"},
                                         {negative_extent, "an extent of -"}}) {
    std::string bytes = folder_.read("a.mat");
    for (const auto& [place, value] : changes) bytes[place] = value;
    for (const std::string& file : {bytes, with_compression(bytes)})
      EXPECT_TRUE(mentions(refusal("b.mat", file), {"b.mat", problem}));
  }
}

TEST_F(Binary, AMatVariableMayTagItsPartsAsOtherWritersDo) {
  const Array matrix = asarray({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  save(folder_ / "a.mat", matrix);
  std::string bytes = folder_.read("a.mat");
  bytes[152] = 6;   // The extents are uint32.
  bytes[168] = 16;  // The name is UTF-8.
  for (const std::string& file : {bytes, with_compression(bytes)})
    EXPECT_TRUE(same(load(folder_.write("b.mat", file) + ":A"), matrix));
}

TEST_F(Binary, ACompressedMatVariableMayNotOutgrowItsShape) {
  save(folder_ / "a.mat", ones({2, 2}));
  const std::string plain = folder_.read("a.mat");
  const auto compressed = [&](std::uint32_t padding) {
    std::string variable = plain.substr(128) + std::string(padding, '\0');
    const auto length = static_cast<std::uint32_t>(variable.size() - 8);
    std::memcpy(&variable[4], &length, sizeof length);
    return with_compression(plain.substr(0, 128) + variable);
  };
  EXPECT_TRUE(same(read("a.mat", compressed(0)), ones({2, 2})));
  EXPECT_TRUE(mentions(refusal("a.mat", compressed(8 << 20)), {"expands past"}));
}

TEST_F(Binary, ArraysHaveNames) {
  for (const std::string name : {"a.mat", "a.NPZ"}) {
    save(folder_ / name + ":stiffness", eye(2));
    EXPECT_TRUE(same(load(folder_ / name + ":stiffness"), eye(2)));
    EXPECT_TRUE(
        mentions(error_of<FileError>([&] { load(folder_ / name + ":mass"); }), {"'mass'", "'stiffness'"}));
    EXPECT_TRUE(mentions(error_of<FileError>([&] { save(folder_ / name + ":mass", eye(3)); }),
                         {"discard 'stiffness'"}));
    save(folder_ / name + ":stiffness", eye(4));
    EXPECT_TRUE(same(load(folder_ / name), eye(4)));
  }
  EXPECT_THROW(save(folder_ / "b.mat:2x", eye(2)), FileError);
  EXPECT_TRUE(same(read("odd.mat:name.csv", "5"), asarray({{5.0}})));
}

TEST_F(Binary, AConversionLosesNothingButRounding) {
  const auto convert = [&](const Array& array, DType dtype) {
    save(folder_ / "a.npy", array);
    return load(folder_ / "a.npy", {.dtype = dtype});
  };
  const auto refused = [&](const Array& array, DType dtype) {
    return error_of<FileError>([&] { convert(array, dtype); });
  };
  EXPECT_TRUE(same(convert(asarray({0.1, -2.0}), DType::float32), asarray({0.1F, -2.0F})));
  EXPECT_TRUE(same(convert(asarray({std::complex(3.0, 0.0)}), DType::int8), asarray<std::int8_t>({3})));
  EXPECT_TRUE(same(convert(asarray({true, false}), DType::float64), asarray({1.0, 0.0})));
  EXPECT_TRUE(same(convert(asarray({1, 0}), DType::boolean), asarray({true, false})));
  EXPECT_TRUE(mentions(refused(asarray({1.0, 2.5}), DType::int64), {"int64", "2.5", "(1,)"}));
  EXPECT_TRUE(mentions(refused(asarray({0x1p63}), DType::int64), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused(asarray({NAN}), DType::int32), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused(asarray({-1}), DType::uint32), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused(asarray({2}), DType::boolean), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused(asarray({1e300}), DType::float32), {"cannot hold"}));
  EXPECT_TRUE(mentions(refused(asarray({std::complex(1.0, 1.0)}), DType::float64), {"cannot hold"}));
}

}  // namespace
}  // namespace ambidex::testing
