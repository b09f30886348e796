// Runs of cheap arithmetic share one loop on the CPU, and must round as single operations do.
#include <random>

#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Chains);

/// The last and the middle value of a random expression, in which any value may be used again.
std::vector<Array> random_expression(std::uint64_t seed, std::int64_t size, DType dtype) {
  std::mt19937_64 random(seed);
  std::vector<Array> values = {random_array({size}, dtype, 1), random_array({size}, dtype, 2)};
  const auto pick = [&] { return values[random() % 2 == 0 ? values.size() - 1 : random() % values.size()]; };
  for (int step = 0; step < 14; ++step) {
    const Array a = pick();
    const Array b = pick();
    switch (random() % 10) {
      case 0: values.push_back(a + b); break;
      case 1: values.push_back(a - b); break;
      case 2: values.push_back(a * b); break;
      case 3: values.push_back(a / b); break;
      case 4: values.push_back(0.3 - a); break;
      case 5: values.push_back(1.7 / a); break;
      case 6: values.push_back(-a * 3); break;
      case 7: values.push_back(sqrt(abs(a))); break;
      case 8: values.push_back(astype(astype(a, DType::float64) + b + 0.1, dtype)); break;
      default: values.push_back(floor(a) + b);
    }
  }
  std::vector<Array> results = {values.back(), values[values.size() / 2]};
  values.clear();
  eval(results);
  return results;
}

TEST_P(Chains, GiveTheBitsOfSingleOperations) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const DType dtype = seed % 2 == 0 ? DType::float32 : DType::float64;
    const auto size = static_cast<std::int64_t>(4100 + 11 * seed);  // Every kind of remainder.
    const std::vector<Array> fused = random_expression(seed, size, dtype);
    const Settings saved = settings();
    settings().disable(Feature::fusion);
    const std::vector<Array> plain = random_expression(seed, size, dtype);
    settings() = saved;
    for (std::size_t i = 0; i < fused.size(); ++i) EXPECT_TRUE(same(fused[i], plain[i])) << seed;
  }
}

TEST_P(Chains, ExtremesKeepNanAndTheSignOfZero) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array special = astype(asarray({-2.0, -0.0, 0.0, 1.0, std::nan(""), HUGE_VAL}), dtype);
    const Array x = copy(tile(special, {1500}));
    const Array y = copy(tile(repeat(special, 6), {250}));
    for (const bool is_second : {false, true}) {
      const auto extremes = [&] {
        return copy(stack(
            {is_second ? minimum(y, -x) : minimum(-x, y), is_second ? maximum(y, -x) : maximum(-x, y)}));
      };
      const Array fused = extremes();
      const Settings saved = settings();
      settings().disable(Feature::fusion);
      const Array plain = extremes();
      settings() = saved;
      EXPECT_TRUE(same(fused, plain));
      // A GPU gives a NaN no particular sign.
      EXPECT_TRUE(same(signbit(fused) & !isnan(fused), signbit(plain) & !isnan(plain)));
    }
  }
}

TEST_P(Chains, IterateTheLogisticMap) {
  const Array start = random_array({5000}, DType::float64, 1, 0.1, 0.9);
  Array x = start;
  for (int step = 0; step < 30; ++step) x = 3.7 * x * (1 - x);
  const Array is_low = x < 0.5;
  const auto ends_low = [](double value) {
    for (int step = 0; step < 30; ++step) value = 3.7 * value * (1 - value);
    return value < 0.5;
  };
  EXPECT_EQ(sum(is_low).item<std::int64_t>(), std::ranges::count_if(start.to_vector<double>(), ends_low));
}

TEST_P(Chains, RunAlongRowsOfAnyLength) {
  const Array grid = random_array({3, 42, 140}, DType::float32, 3);
  for (std::int64_t width = 15; width < 138; width += 3) {
    const auto sweep = [&] {
      Array x = copy(grid);
      const std::vector<Index> inside = {whole, Slice{1, -1}, Slice{1, width + 1}};
      const auto mean = [&] {
        return (grid(whole, Slice{2}, Slice{0, width}) + grid(0, 0, Slice{2, width + 2})) / 2;
      };
      x.set(inside, x.get(inside) * mean() - square(mean()));
      eval(x);
      return x;
    };
    const Array fused = sweep();
    const Settings saved = settings();
    settings().disable(Feature::fusion);
    EXPECT_TRUE(same(fused, sweep())) << width;
    settings() = saved;
  }
}

TEST_P(Chains, TakeAStencilThroughEveryPlane) {
  const Array grid = random_array({23, 171, 150}, DType::float32, 4);
  const Array below = grid(Slice{.stop = -2}, Slice{1});
  const Array above = grid(Slice{2}, Slice{1});
  const Array first = copy(below);
  const Array second = copy(above);
  eval(first, second);
  EXPECT_TRUE(same((above - below) / 2, (second - first) / 2));
  EXPECT_TRUE(same((roll(grid, {-2}, 0) - grid)(Slice{.stop = -2}, Slice{1}), second - first));
}

}  // namespace
}  // namespace ambidex::testing
