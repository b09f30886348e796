// Scattered writes and sums, with targets on both sides of what a GPU totals in shared memory or sorts.
#include <cmath>

#include "base/dtypes.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_LARGE_SUITE(Scatter);

constexpr std::int64_t write_count = 20'011;
constexpr std::array<std::int64_t, 5> target_sizes = {1, 100, 5000, 20'000, 300'000};

Array places_in(std::int64_t size) { return contiguous(random_array({write_count}, DType::int64, 1) % size); }

Array on_cpu(const std::function<Array()>& work) {
  const Use use(Device::cpu);
  return contiguous(work());
}

Array added(const Array& places, const Array& values, std::int64_t size) {
  Array target = ones({size}, values.dtype());
  scatter_add(target, {places}, values);
  return target;
}

TEST_P(Scatter, IntegersAddExactlyAndWrap) {
  for (const DType dtype : {DType::int8, DType::uint16, DType::int32, DType::int64}) {
    for (const std::int64_t size : target_sizes) {
      std::vector<std::uint64_t> expected(size, 1);
      const Array places = places_in(size);
      const Array values = random_array({write_count}, dtype, 2);
      const auto terms = astype(values, DType::int64).to_vector<std::int64_t>();
      for (std::size_t i = 0; const std::int64_t place : places.to_vector<std::int64_t>())
        expected[place] += terms[i++];
      EXPECT_TRUE(same(added(places, values, size), astype(asarray(expected), dtype))) << size;
      EXPECT_TRUE(same(added(places, values[0], size),
                       added(places, contiguous(broadcast_to(values[0], {write_count})), size)));
    }
  }
}

TEST_P(Scatter, PopularBinsAndRareOnesAddUpAlike) {
  constexpr std::int64_t count = 300'007;
  for (const std::int64_t size : {100, 50'000}) {
    const Array draws = random_array({count}, DType::int64, 1) % size;
    const Array places = contiguous(where(draws % 3 == 0, draws, draws % 7 * 2048 % size));
    const Array values = contiguous(arange(count) * 40'001 - 9'000'000'000);
    std::vector<std::int64_t> expected(size, 1);
    const auto terms = values.to_vector<std::int64_t>();
    for (std::size_t i = 0; const std::int64_t place : places.to_vector<std::int64_t>())
      expected[place] += terms[i++];
    for (const DType dtype : {DType::int64, DType::float64})
      EXPECT_TRUE(same(added(places, astype(values, dtype), size), astype(asarray(expected), dtype))) << size;
  }
}

TEST_P(Scatter, FloatsAddAccuratelyOnEveryScaleAndRepeat) {
  for (const DType dtype : floating_dtypes) {
    for (const std::int64_t size : target_sizes) {
      const Array places = places_in(size);
      const Array units = pow(2.0, arange(size) % 120 - 60);
      const Array values = contiguous(astype(random_array({write_count}, dtype, 2) * units[places], dtype));
      const auto sums = [&](const Array& terms) {
        Array target = zeros({size}, terms.dtype());
        scatter_add(target, {places}, terms);
        return target;
      };
      const Array exact = on_cpu([&] { return sums(astype(values, DType::complex128)); });
      const Array bound = on_cpu([&] { return sums(abs(values)) * bincount(places, std::nullopt, size); });
      EXPECT_TRUE(all(abs(sums(values) - exact) <= bound * epsilon(dtype)).item<bool>()) << size;
      EXPECT_TRUE(same(sums(values), sums(values)));
    }
  }
}

TEST_P(Scatter, TheEndsOfTheRangeStayInTheirBins) {
  const double inf = INFINITY;
  const double tiny = 5e-324;
  const Array places = asarray({0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6});
  const Array values =
      asarray({inf, 1.0, -inf, -inf, inf, -inf, std::nan(""), 2.0, 1e308, 1e308, tiny, tiny, 0.1});
  Array target = asarray({0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.2, -0.0});
  scatter_add(target, {places}, values);
  EXPECT_TRUE(same(target, asarray({inf, -inf, std::nan(""), std::nan(""), inf, 2 * tiny, 0.2 + 0.1, -0.0})));
}

TEST_P(Scatter, TheLastWriteWins) {
  for (const std::int64_t size : target_sizes) {
    const Array places = places_in(size);
    std::vector<std::int64_t> expected(size, -1);
    for (std::int64_t i = 0; const std::int64_t place : places.to_vector<std::int64_t>())
      expected[place] = i++;
    Array target = full({size}, -1);
    target.set({places}, arange(write_count));
    EXPECT_TRUE(same(target, asarray(expected)));
    target.set({places}, -2);
    EXPECT_TRUE(same(target, where(asarray(expected) < 0, -1, -2)));
  }
}

TEST_P(Scatter, EvenBinsGiveWhatASearchGives) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array edges = contiguous(linspace(-0.7, 0.9, 38, dtype));
    const Array x = concat({random_array({70'000}, dtype, 1), edges, nextafter(edges, 9),
                            nextafter(edges, -9), astype(asarray({NAN, INFINITY, -INFINITY}), dtype)});
    const Array column = expand_dims(x, 1);
    Array expected = count_nonzero((column >= edges[Slice{.stop = -1}]) & (column < edges[Slice{1}]), 0);
    expected.set({-1}, expected[-1] + count_nonzero(x == edges[-1]));
    EXPECT_TRUE(same(histogram(x, edges).counts, expected));
  }
}

TEST_P(Scatter, IndicesAndMasksAreLookedAtAgainAfterAWrite) {
  const Array x = contiguous(arange(100'000.0));
  Array places = contiguous(arange(100'000));
  Array mask = contiguous(places < 10);
  EXPECT_TRUE(same(x[places], x));
  EXPECT_EQ(x[mask].size(), 10);
  places.set({7}, 100'000);
  mask.set({50}, true);
  EXPECT_THROW(x[places], IndexError);
  EXPECT_EQ(x[mask].size(), 11);
  EXPECT_TRUE(same(x[places[Slice{8}]], x[Slice{8}]));
  EXPECT_THROW(x[places[Slice{.stop = -8}]], IndexError);
}

}  // namespace
}  // namespace ambidex::testing
