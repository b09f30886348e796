// Seeded property tests: whatever is saved comes back with the same bits.
#include <cstring>
#include <random>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"
#include "io/folder.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

/// Any bit pattern, which covers NaN and subnormals; or small whole numbers, which can resemble headers.
Array any_values(const Shape& shape, DType dtype, std::mt19937_64& random) {
  if (dtype == DType::boolean) return random_array(shape, dtype, random());
  if (random() % 3 == 0)
    return astype(reshape(arange(element_count(shape)) % (1 + random() % 4), shape), dtype);
  const Array bytes = random_array({element_count(shape) * static_cast<std::int64_t>(itemsize(dtype))},
                                   DType::uint8, random());
  return generate(shape, dtype, [&](void* data) { bytes.copy_to(data, DType::uint8); });
}

/// Of `fewest` to `most` dimensions, in any memory order.
Array any_array(DType dtype, int fewest, int most, int smallest_extent, std::mt19937_64& random) {
  Shape shape;
  for (auto ndim = fewest + random() % (most - fewest + 1); ndim > 0; --ndim)
    shape.push_back(smallest_extent + static_cast<std::int64_t>(random() % 5));
  const Array array = any_values(shape, dtype, random);
  if (random() % 3 == 0) return transpose(array);
  return random() % 2 == 0 ? flip(array) : array;
}

struct Format {
  std::string name;
  int fewest_dimensions;
  int most_dimensions;
  int smallest_extent;
  bool keeps_type;
};

TEST(RoundTrip, EveryTypeInEveryFormat) {
  const Folder folder;
  std::mt19937_64 random(1);
  for (const Format& format : std::vector<Format>{{"a.npy", 0, 4, 0, true},
                                                  {"a.npz", 0, 4, 0, true},
                                                  {"a.mat", 2, 4, 0, true},
                                                  {"a.mtx", 2, 2, 0, false},
                                                  {"a.MTX.GZ", 2, 2, 0, false},
                                                  {"a.csv", 2, 2, 1, false},
                                                  {"a.tsv.gz", 2, 2, 1, false},
                                                  {"a.txt", 2, 2, 1, false}}) {
    for (const DType dtype : all_dtypes) {
      for (int trial = 0; trial < 12; ++trial) {
        const Array array = any_array(dtype, format.fewest_dimensions, format.most_dimensions,
                                      format.smallest_extent, random);
        save(folder / format.name, array);
        const Array back =
            load(folder / format.name, {.dtype = format.keeps_type ? std::nullopt : std::optional(dtype)});
        ASSERT_TRUE(same(back, array)) << format.name << "\n" << array;
        if (!format.keeps_type && is_floating(dtype)) {
          ASSERT_TRUE(same(load(folder / format.name), astype(array, result_type(dtype, DType::float64))))
              << format.name;
        }
      }
    }
  }
}

TEST(RoundTrip, TextIsAsShortAsItCanBe) {
  const Folder folder;
  save(folder / "a.csv", asarray<double>({{0.1, -2, 1e22}, {-0.0, -INFINITY, -NAN}}));
  EXPECT_EQ(folder.read("a.csv"), "0.1,-2.0,1e+22\n-0.0,-inf,nan\n");
  save(folder / "a.txt", asarray({std::complex(1.0, -2.5)}));
  EXPECT_EQ(folder.read("a.txt"), "1.0-2.5j\n");
  save(folder / "matrix", asarray({{1, 2}, {3, 4}}), {.format = "mtx"});
  EXPECT_EQ(folder.read("matrix"), "%%MatrixMarket matrix array integer general\n2 2\n1\n3\n2\n4\n");
}

AMBIDEX_LARGE_SUITE(LargeRoundTrip);

TEST_P(LargeRoundTrip, AComputedArrayOfManyPieces) {
  const Folder folder;
  const Array array = transpose(random_array({401, 397}, DType::float64, 2) * 3);
  for (const std::string name : {"a.npy", "a.npz", "a.mat", "a.mtx", "a.csv.gz"}) {
    std::vector<double> writing;
    std::vector<double> reading;
    save(folder / name, array, {.on_progress = [&](double fraction) { writing.push_back(fraction); }});
    EXPECT_TRUE(same(
        load(folder / name, {.on_progress = [&](double fraction) { reading.push_back(fraction); }}), array))
        << name;
    for (const std::vector<double>& fractions : {writing, reading}) {
      ASSERT_FALSE(fractions.empty());
      EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end())) << name;
      EXPECT_EQ(fractions.back(), 1);
    }
  }
}

}  // namespace
}  // namespace ambidex::testing
