#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numbers>
#include <sstream>

#include "base/scalar/variates.hpp"
#include "base/shapes.hpp"
#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using random::Generator;

AMBIDEX_DEVICE_SUITE(Random);
AMBIDEX_LARGE_SUITE(Distributions);

TEST(Philox, MatchesTheAuthorsVectors) {
  const std::optional<std::string> path = data_path("science/random123_kat_vectors.txt");
  if (!path) GTEST_SKIP() << "no test data";
  std::ifstream file(*path);
  int found = 0;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("philox4x32 10 ")) continue;
    std::istringstream fields(line.substr(14));
    scalar::Word64 pairs[5];
    for (scalar::Word64& pair : pairs) {
      scalar::Word64 high = 0;
      fields >> std::hex >> pair >> high;
      pair |= high << 32;
    }
    const scalar::PhiloxBlock block = scalar::philox({pairs[0], pairs[1]}, pairs[2]);
    EXPECT_EQ(block.low, pairs[3]);
    EXPECT_EQ(block.high, pairs[4]);
    ++found;
  }
  EXPECT_EQ(found, 3);
}

TEST(Repeatable, FunctionsAreWithinAFewUnitsOfTheLibrarys) {
  namespace ours = scalar::repeatable;
  const auto expect_close = []<class T>(T actual, long double expected) {
    EXPECT_LE(std::abs(actual - expected), 3 * std::numeric_limits<T>::epsilon() * std::abs(expected));
  };
  for (const double t : random_array({5000}, DType::float64, 1).to_vector<double>()) {
    const auto single = static_cast<float>(t);
    for (const double x : {1 + t / 2, std::exp(40 * t)}) {
      expect_close(ours::log(x), std::log(static_cast<long double>(x)));
      expect_close(ours::log(static_cast<float>(x)),
                   std::log(static_cast<long double>(static_cast<float>(x))));
    }
    expect_close(ours::log1p(t * t * t), std::log1p(static_cast<long double>(t * t * t)));
    expect_close(ours::exp(-700 * t * t), std::exp(static_cast<long double>(-700 * t * t)));
    expect_close(ours::sine_of_quarter_turns(t), std::sin(std::numbers::pi_v<long double> / 2 * t));
    expect_close(ours::sine_of_quarter_turns(single), std::sin(std::numbers::pi_v<long double> / 2 * single));
  }
}

TEST(Variates, ExtremeWordsStayInRange) {
  constexpr scalar::Word64 all = ~0ULL;
  EXPECT_EQ(scalar::uniform_variate(~0U), 1 - 0x1p-24F);
  EXPECT_EQ(scalar::uniform_variate(all), 1 - 0x1p-53);
  EXPECT_FALSE(std::signbit(scalar::exponential_variate(all)));
  EXPECT_NEAR(scalar::exponential_variate(0ULL), 65 * std::numbers::ln2, 1e-13);
  EXPECT_NEAR(scalar::normal_variate(0U, 0U), -std::sqrt(2 * 41 * std::numbers::ln2), 1e-5);
  EXPECT_EQ(scalar::integer_variate(all, all, 10ULL), 9U);
  EXPECT_LT(scalar::poisson_variate(1 - 0x1p-53, 9.99), 60);
  EXPECT_EQ(scalar::binomial_variate(1 - 0x1p-53, 19.0, 0.5), 19);
}

template <class Word>
Array serial_words(std::uint64_t seed, std::uint64_t offset, const Shape& shape) {
  std::vector<Word> words(element_count(shape));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t index = offset + i;
    const scalar::PhiloxBlock block = scalar::philox({index / (16 / sizeof(Word)), sizeof(Word) / 8}, seed);
    std::memcpy(&words[i], reinterpret_cast<const char*>(&block) + index * sizeof(Word) % 16, sizeof(Word));
  }
  return asarray(words, shape);
}

TEST_P(Random, BitsAreTheBlocksOfPhiloxInOrder) {
  EXPECT_TRUE(same(Generator(0).bits({4}), asarray({0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U})));
  constexpr std::uint64_t seed = 0xfedcba9876543210;
  const Shape shape = {53, 101};
  for (const std::uint64_t offset : {0ULL, 3ULL, (1ULL << 34) - 1001, (1ULL << 63) - 6000}) {
    const Array narrow = serial_words<std::uint32_t>(seed, offset, shape);
    const Array wide = serial_words<std::uint64_t>(seed, offset, shape);
    EXPECT_TRUE(same(Generator(seed, offset).bits(shape), narrow));
    EXPECT_TRUE(same(Generator(seed, offset).bits(shape, DType::uint64), wide));
    EXPECT_TRUE(same(copy(transpose(Generator(seed, offset).bits(shape))), transpose(narrow)));
    EXPECT_TRUE(same(copy(flip(Generator(seed, offset).bits(shape, DType::uint64))), flip(wide)));
  }
}

/// One draw of every kind, with parameters on both sides of each change of method.
std::vector<Array> every_draw(Generator generator) {
  const Shape shape = {500, 6};
  const Array sizes = asarray({0.02, 0.9, 1.0, 9.9, 10.0, 3e9});
  std::vector<Array> draws;
  for (const DType dtype : {DType::float32, DType::float64}) {
    draws.push_back(generator.uniform(shape, -2, 5, dtype));
    draws.push_back(generator.normal(shape, dtype));
    draws.push_back(generator.exponential(shape, 3, dtype));
  }
  draws.push_back(generator.integers(shape, -5, 1LL << 61));
  draws.push_back(generator.gamma(shape, sizes));
  draws.push_back(generator.poisson(shape, sizes));
  draws.push_back(generator.binomial(shape, floor(sizes * 3), asarray({0.1, 0.5, 0.9, 0.3, 0.6, 0.25})));
  draws.push_back(generator.permutation(3000));
  return draws;
}

std::uint64_t fingerprint(const Array& x) {
  std::vector<unsigned char> bytes(x.size() * itemsize(x.dtype()));
  x.copy_to(bytes.data(), x.dtype());
  std::uint64_t hash = 0;
  for (const unsigned char byte : bytes) hash = hash * 0x100000001b3 + byte;
  return hash;
}

// The values were recorded from the draws that pass the tests of distributions below.
TEST_P(Random, EveryDeviceAndReleaseGivesTheSameBits) {
  const std::vector<std::uint64_t> recorded = {0x4e6fe88d51f9b5f0, 0x17e502d4cb69fa39, 0xf35d6515530b0c1b,
                                               0x34e6e9104fe11f17, 0x96353514c95f4739, 0xfb424a3c0147379d,
                                               0xc9d2ae1bd235d151, 0xe4f7520c91baa8d8, 0xb1d8d0ee774f3a5b,
                                               0x9040df7c4077db08, 0x70e606cdfd0a64d4};
  std::vector<std::uint64_t> actual;
  for (const Array& draw : every_draw(Generator(2024, 7))) actual.push_back(fingerprint(draw));
  EXPECT_EQ(actual, recorded);
}

TEST_P(Random, ThreadsAndTheSplitIntoCallsChangeNoBit) {
  const auto draw = [](int threads) {
    settings().threads = threads;
    Generator generator(99);
    const Array few = generator.uniform({5});
    return copy(concat({few, generator.uniform({1'000'003})}));
  };
  const Array alone = draw(1);
  EXPECT_TRUE(same(draw(8), alone));
  const Use use(Device::cpu);
  EXPECT_TRUE(same(Generator(99).uniform({1'000'008}), alone));
}

TEST_P(Random, APendingDrawHasItsBitsHoweverItIsTraversed) {
  for (const DType dtype : {DType::uint32, DType::uint64}) {
    for (const Shape& shape : {Shape{37, 301}, Shape{3, 9001}}) {
      const auto draw = [&] { return Generator(7, 3).bits(shape, dtype); };
      const std::int64_t count = shape[0] * shape[1];
      const Array stored = reshape(copy(Generator(7).bits({count + 3}, dtype))(Slice{3, count + 3}), shape);
      const auto places = [&] { return astype(reshape(arange(3, count + 3), shape), dtype); };
      const Array across = transpose(copy(ones({shape[1], shape[0]}, dtype)));
      EXPECT_TRUE(same(draw(), stored));
      EXPECT_TRUE(same(draw() ^ places(), stored ^ places()));
      EXPECT_TRUE(same(across * draw(), stored));
      EXPECT_TRUE(same(transpose(draw()), transpose(stored)));
      for (const int axis : {0, 1}) EXPECT_TRUE(same(max(draw(), axis), max(stored, axis)));
    }
  }
}

TEST_P(Random, EdgesOfTheParametersGiveTheirLimits) {
  Generator generator(1);
  const Shape shape = {2000};
  const auto all_are = [](const Array& x, Scalar value) { return all(x == value).item<bool>(); };
  EXPECT_TRUE(all_are(generator.uniform(shape, 1, std::nextafter(1.0, 2.0)), 1));
  EXPECT_TRUE(all_are(generator.gamma(shape, 0), 0));
  EXPECT_TRUE(all_are(generator.gamma(shape, 1e-300), 0));
  EXPECT_TRUE(all_are(generator.poisson(shape, 0), 0));
  EXPECT_TRUE(all_are(generator.binomial(shape, 7, 0), 0));
  EXPECT_TRUE(all_are(generator.binomial(shape, 7, 1), 7));
  const Array bytes = generator.integers({9000}, -128, 128, DType::int8);
  EXPECT_EQ(unique_values(bytes).size(), 256);
  const std::uint64_t offset = generator.offset();
  EXPECT_TRUE(same(generator.integers(shape, 0, ~std::uint64_t{0}, DType::uint64, true),
                   Generator(1, offset).bits(shape, DType::uint64)));
  EXPECT_EQ(generator.normal({0, 3}).shape(), Shape({0, 3}));
  EXPECT_EQ(generator.permutation(0).size(), 0);
}

TEST_P(Random, BadParametersAreNamedAndUseUpNothing) {
  Generator generator(1);
  const auto refusal = [](const std::function<void()>& call) { return error_of<ValueError>(call); };
  EXPECT_TRUE(mentions(refusal([&] {
                         generator.normal({3}, 0, asarray({1.0, -2.5, 1.0}));
                       }),
                       {"normal", "standard deviation", "-2.5"}));
  EXPECT_TRUE(mentions(refusal([&] { generator.gamma({3}, NAN); }), {"gamma", "nan"}));
  EXPECT_TRUE(mentions(refusal([&] { generator.integers({3}, 0, 257, DType::uint8); }), {"257", "uint8"}));
  EXPECT_TRUE(mentions(refusal([&] { generator.poisson({3}, ones({4})); }), {"(4,)", "(3,)"}));
  EXPECT_THROW(generator.uniform({3}, 2, 1), ValueError);
  EXPECT_THROW(generator.uniform({3}, -1e308, 1e308), ValueError);
  EXPECT_THROW(generator.normal({3}, 1e300, 1, DType::float32), ValueError);
  EXPECT_THROW(generator.integers({3}, 4, 4), ValueError);
  EXPECT_THROW(generator.integers({3}, -1, 4, DType::uint64), ValueError);
  EXPECT_THROW(generator.poisson({3}, 1e16), ValueError);
  EXPECT_THROW(generator.binomial({3}, 2.5, 0.5), ValueError);
  EXPECT_THROW(generator.binomial({3}, 2, 1.5), ValueError);
  EXPECT_THROW(generator.exponential({-3}), ShapeError);
  EXPECT_THROW(generator.permutation(ones({3}), 1), AxisError);
  EXPECT_THROW(generator.uniform({3}, DType::int32), DTypeError);
  EXPECT_THROW(generator.integers({3}, 0.5, 4), DTypeError);
  EXPECT_EQ(generator.offset(), 0U);
  EXPECT_THROW(Generator(1, (1ULL << 63) - 2).uniform({3}), OverflowError);
}

TEST(RandomFusion, AnEstimateIsOneLaunchWithNoArrayAndANewSeedCompilesNothing) {
  const FakeGpu stand_in(1 << 16);
  const Use use(Device::gpu);
  const std::uint64_t calls = engine::runtime().counters.gpu_calls;
  for (const std::uint64_t seed : {1, 2}) {
    Generator generator(seed, seed);
    const Array x = generator.uniform({1'000'000}, -1, 1);
    const Array z = generator.normal({1'000'000});
    EXPECT_NEAR(sum(x * x + z * z).item<double>() / 1e6, 4.0 / 3, 0.007);
  }
  EXPECT_EQ(engine::runtime().counters.gpu_calls - calls, 2U);
  EXPECT_EQ(FakeGpu::state().compilations, 1U);
}

// Each statistic below must stay under a level that a true sample passes with a chance of about 1 - 10^-5.
constexpr std::int64_t sample_size = 200'000;

/// Kolmogorov and Smirnov's test.
::testing::AssertionResult follows(const Array& sample, const std::function<double(double)>& distribution) {
  const std::vector<double> values = sample.to_vector<double>();
  const Use use(Device::cpu);
  const std::vector<double> sorted = sort(asarray(values)).to_vector<double>();
  const auto count = static_cast<double>(sorted.size());
  double gap = 0;
  for (std::size_t i = 0; i < sorted.size(); i += 10) {
    gap = std::max(gap, std::abs(distribution(sorted[i]) - (static_cast<double>(i) + 0.5) / count));
  }
  return ::testing::AssertionResult(gap * std::sqrt(count) < 2.5)
         << "the statistic is " << gap * std::sqrt(count);
}

/// Pearson's test, on cells of neighbouring counts that each expect at least 50.
::testing::AssertionResult has_masses(const Array& sample, std::int64_t last,
                                      const std::function<double(double)>& mass) {
  std::vector<double> seen(last + 1);
  for (const std::int64_t value : sample.to_vector<std::int64_t>()) seen.at(value) += 1;
  const auto count = static_cast<double>(sample.size());
  double statistic = 0;
  double freedom = -1;
  double left = count;
  double expected = 0;
  double observed = 0;
  for (std::int64_t value = 0; value <= last; ++value) {
    expected += count * mass(static_cast<double>(value));
    observed += seen[value];
    if (value < last && (expected < 50 || left - expected < 50)) continue;
    statistic += (observed - expected) * (observed - expected) / expected;
    freedom += 1;
    left -= std::exchange(expected, 0);
    observed = 0;
  }
  // Wilson and Hilferty's transformation to a standard normal.
  const double score =
      (std::cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / std::sqrt(2 / (9 * freedom));
  return ::testing::AssertionResult(score < 4.3) << statistic << " on " << freedom << " degrees of freedom";
}

double normal_distribution(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double gamma_distribution(double k, double x) {
  double total = 0;
  for (double term = 1, next = k + 1; term > 1e-17 * total; next += 1) {
    total += term;
    term *= x / next;
  }
  return total * std::exp(k * std::log(x) - x - std::lgamma(k + 1));
}

TEST_P(Distributions, ContinuousOnes) {
  Generator generator(11);
  const Shape shape = {sample_size};
  for (const DType dtype : {DType::float32, DType::float64}) {
    EXPECT_TRUE(follows(generator.uniform(shape, -2, 5, dtype), [](double x) { return (x + 2) / 7; }));
    EXPECT_TRUE(follows(generator.normal(shape, 3, 2, dtype),
                        [](double x) { return normal_distribution((x - 3) / 2); }));
    EXPECT_TRUE(
        follows(generator.exponential(shape, 3, dtype), [](double x) { return -std::expm1(-x / 3); }));
  }
  for (const double k : {0.05, 0.7, 1.0, 2.5, 300.0}) {
    EXPECT_TRUE(follows(generator.gamma(shape, k, 2), [&](double x) { return gamma_distribution(k, x / 2); }))
        << k;
  }
}

TEST_P(Distributions, NormalTailsHaveTheirWeight) {
  constexpr double count = 3e7;
  const double expected = 2 * normal_distribution(-4) * count;
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array beyond = abs(Generator(12).normal({static_cast<std::int64_t>(count)}, dtype)) > 4;
    EXPECT_NEAR(sum(beyond).item<double>(), expected, 4.4 * std::sqrt(expected));
  }
}

TEST_P(Distributions, DiscreteOnes) {
  Generator generator(13);
  const Shape shape = {sample_size};
  EXPECT_TRUE(has_masses(generator.integers(shape, 0, 1000), 999, [](double) { return 1e-3; }));
  // A remainder, or a product with one word, would favour some of these classes by a factor of 2.
  const Array huge = generator.integers(shape, 0, 3ULL << 62, DType::uint64);
  EXPECT_TRUE(has_masses(huge % 3 + 3 * bitwise_right_shift(huge, 62), 8, [](double) { return 1.0 / 9; }));
  for (const double mean : {0.01, 3.0, 9.99, 10.0, 27.5, 4000.0}) {
    const auto mass = [&](double k) { return std::exp(k * std::log(mean) - mean - std::lgamma(k + 1)); };
    EXPECT_TRUE(has_masses(generator.poisson(shape, mean), 5000, mass)) << mean;
  }
  for (const auto& [trials, chance] :
       std::map<int, double>{{1, 0.3}, {19, 0.5}, {20, 0.5}, {60, 0.9}, {90, 0.8}, {5000, 0.3}}) {
    const auto mass = [n = trials, p = chance](double k) {
      return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * std::log(p) +
                      (n - k) * std::log1p(-p));
    };
    EXPECT_TRUE(has_masses(generator.binomial(shape, trials, chance), trials, mass)) << trials;
  }
}

TEST_P(Distributions, HugeParametersKeepTheirNormalLimits) {
  Generator generator(14);
  const Shape shape = {sample_size};
  const auto normal_about = [](double mean, double variance) {
    return [=](double x) { return normal_distribution((x - mean) / std::sqrt(variance)); };
  };
  EXPECT_TRUE(follows(generator.poisson(shape, 4e15), normal_about(4e15, 4e15)));
  EXPECT_TRUE(follows(generator.binomial(shape, 4e15, 0.25), normal_about(1e15, 7.5e14)));
  EXPECT_TRUE(follows(generator.gamma(shape, 1e18), normal_about(1e18, 1e18)));
}

TEST_P(Distributions, NeighboursSeedsAndWidthsAreIndependent) {
  const auto cell = [](const Array& x) { return astype(copy(astype(x, DType::float64)) * 16, DType::int64); };
  const auto are_independent = [&](const Array& a, const Array& b) {
    return has_masses(cell(a) * 16 + cell(b), 255, [](double) { return 1.0 / 256; });
  };
  const Shape shape = {sample_size};
  const Array base = Generator(15).uniform(shape);
  EXPECT_TRUE(are_independent(base, Generator(15, 1).uniform(shape)));
  EXPECT_TRUE(are_independent(base, Generator(16).uniform(shape)));
  EXPECT_TRUE(are_independent(base, Generator(15).uniform(shape, DType::float32)));
}

TEST_P(Distributions, EveryOrderIsAsLikely) {
  Generator generator(17);
  std::vector<std::int64_t> ranks;
  for (int i = 0; i < 2400; ++i) {
    std::vector<std::int64_t> order = generator.permutation(4).to_vector<std::int64_t>();
    std::int64_t rank = 0;
    while (std::next_permutation(order.begin(), order.end())) ++rank;
    ranks.push_back(rank);
  }
  EXPECT_TRUE(has_masses(asarray(ranks), 23, [](double) { return 1.0 / 24; }));
  const Array rows = reshape(arange(6000), {2, 3000});
  const Array shuffled = generator.permutation(rows, 1);
  EXPECT_FALSE(same(shuffled, rows));
  EXPECT_TRUE(same(sort(shuffled), rows));
}

}  // namespace
}  // namespace ambidex::testing
