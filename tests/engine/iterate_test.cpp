// Per-element loops, and sums over pairs.
#include <cmath>

#include "cpu/runtime/memory.hpp"
#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using State = std::vector<Array>;

AMBIDEX_DEVICE_SUITE(Iterate);

TEST_P(Iterate, EachElementStopsOnItsOwn) {
  const auto collatz = [](const State& s) {
    return State{where((s[0] & 1) == 0, bitwise_right_shift(s[0], 1), 3 * s[0] + 1), maximum(s[0], s[1])};
  };
  const Iterated result =
      iterate(collatz, {arange(1, 3000), asarray(0)}, 120, [](const State& s) { return s[0] == 1; });
  const auto steps = result.steps.to_vector<int>();
  const auto peaks = result.state[1].to_vector<std::int64_t>();
  const auto stopped = result.stopped.to_vector<bool>();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    auto x = static_cast<std::int64_t>(i + 1);
    std::int64_t peak = 0;
    int count = 0;
    for (; x != 1 && count < 120; ++count)
      peak = std::max(peak, std::exchange(x, x % 2 == 0 ? x / 2 : 3 * x + 1));
    ASSERT_EQ(std::tuple(steps[i], peaks[i], bool{stopped[i]}), std::tuple(count, peak, x == 1)) << i;
  }
}

TEST_P(Iterate, HasTheBitsOfTheSameLoopInArrayOperations) {
  const Array rate = random_array({70, 1}, DType::float32, 1);
  const Array knots = linspace(-3, 3, 9);
  const Array heights = random_array({9}, DType::float64, 2);
  // The two arrays swap, the parameter is broadcast, and the table's type is wider than the state's.
  const auto step = [&](const State& s) {
    return State{s[1], astype(s[0] * rate + interp(s[1], knots, heights), DType::float32)};
  };
  State plain = {transpose(random_array({90, 70}, DType::float32, 3)), ones({70, 90}, DType::float32)};
  const Iterated result = iterate(step, plain, 7);
  for (int i = 0; i < 7; ++i) plain = step(plain), eval(plain);
  EXPECT_TRUE(same(result.state[0], plain[0]));
  EXPECT_TRUE(same(result.state[1], plain[1]));
  EXPECT_TRUE(same(result.steps, full({70, 90}, 7)));
  EXPECT_FALSE(any(result.stopped).item<bool>());
}

TEST_P(Iterate, TakesAnySizeAndAnyNumberOfSteps) {
  const auto count = [](const State& s) { return State{s[0] + 1}; };
  for (const Shape& shape : {Shape{}, Shape{1}, Shape{0, 3}}) {
    for (const std::int64_t steps : {0, 1, 1 << 14, 40'000})
      EXPECT_TRUE(same(iterate(count, {zeros(shape, DType::int64)}, steps).state[0], full(shape, steps)));
  }
}

TEST_P(Iterate, DrawsAreFreshAtEachStepAndTheSameOnEveryDevice) {
  const auto walk = [] {
    random::Generator random(5);
    return iterate([&](const State& s) { return State{s[0] + random.normal({5000})}; }, {zeros({5000})}, 25)
        .state[0];
  };
  const Array ends = walk();
  EXPECT_NEAR(var(ends).item<double>(), 25, 2);
  const Use use(Device::cpu);
  EXPECT_TRUE(same(ends, walk()));
}

TEST_P(Iterate, IndicesAndParametersAreCheckedWhileAnElementRuns) {
  const Array table = asarray({2, 3, 4, 5});
  const auto hop = [&](const State& s) { return State{table[s[0]]}; };
  const Array start = asarray({0, -3, 2});
  EXPECT_TRUE(
      same(iterate(hop, {start}, 9, [](const State& s) { return s[0] > 3; }).state[0], asarray({4, 5, 4})));
  EXPECT_TRUE(mentions(error_of<IndexError>([&] { iterate(hop, {start}, 9); }),
                       {"element 0, after 2 steps", "has 4 elements"}));
  random::Generator random(1);
  const auto shrink = [&](const State& s) { return State{s[0] - 1 + 0 * random.gamma({2}, s[0])}; };
  EXPECT_TRUE(mentions(error_of<ValueError>([&] {
                         iterate(shrink, {asarray({9.0, 1.5})}, 5);
                       }),
                       {"element 1, after 2 steps", "shape parameter"}));
}

TEST_P(Iterate, RefusesWhatIsNotElementWise) {
  const Array x = ones({4, 4});
  Array kept;
  const auto with = [&](const std::function<Array(const Array&)>& change) {
    return iterate([&](const State& s) { return State{change(kept = s[0])}; }, {x}, 3).state[0];
  };
  for (const std::function<Array(const Array&)>& change : std::vector<std::function<Array(const Array&)>>{
           [](const Array& s) { return s - mean(s); }, [](const Array& s) { return transpose(s); },
           [](const Array& s) { return matmul(2 * s, s); }, [](const Array& s) { return sort(s); },
           [](const Array& s) { return s[0]; }, [](const Array& s) { return copy(s); }}) {
    EXPECT_TRUE(mentions(error_of<ValueError>([&] { with(change); }), {"only within the loop"}));
  }
  EXPECT_THROW(eval(kept + 1), ValueError);
  EXPECT_THROW(with([stale = kept](const Array& s) { return s + stale; }), ValueError);
  EXPECT_THROW(with([](const Array& s) { return s + ones({2, 4, 4}); }), ShapeError);
  EXPECT_THROW(with([](const Array& s) { return astype(s, DType::complex128); }), DTypeError);
  EXPECT_TRUE(same(with([&](const Array& s) { return s + sum(x); }), x * 49));
}

AMBIDEX_DEVICE_SUITE(Pairs);

TEST_P(Pairs, ForcesShareOnePassAndMatchAPlainLoop) {
  for (const auto [m, n] : {std::array{3, 5000}, {600, 700}, {2051, 257}}) {
    const Array x = random_array({m, 1}, DType::float32, 1);
    const Array y = random_array({m, 1}, DType::float32, 2);
    const Array u = random_array({n}, DType::float32, 3);
    const Array v = random_array({n}, DType::float32, 4, 2, 3);
    const Array closeness = rsqrt(square(x - u) + square(y - v));
    const State sums = {sum((x - u) * closeness, 1), sum(closeness, 1), max(closeness, 1)};
    engine::runtime().counters = {};
    eval(sums);
    EXPECT_EQ(engine::runtime().counters.cpu_calls + engine::runtime().counters.gpu_calls, 1);
    const std::array at = {x.to_vector<double>(), y.to_vector<double>(), u.to_vector<double>(),
                           v.to_vector<double>()};
    std::array<std::vector<double>, 3> expected;
    expected.fill(std::vector<double>(m));
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < n; ++j) {
        const double term = 1 / std::hypot(at[0][i] - at[2][j], at[1][i] - at[3][j]);
        expected[0][i] += (at[0][i] - at[2][j]) * term;
        expected[1][i] += term;
        expected[2][i] = std::max(expected[2][i], term);
      }
    }
    for (const std::size_t k : {0, 1, 2}) EXPECT_TRUE(near(sums[k], asarray(expected[k]), 2e-6)) << m;
    EXPECT_TRUE(near(sum(rsqrt(square(x - u) + square(y - v)), 1), asarray(expected[1]), 2e-6)) << m;
  }
}

TEST_P(Pairs, TargetsMayFormAGridAndTheNearestIsFoundExactly) {
  const Array x = reshape(arange(40.0), {40, 1, 1});
  const Array y = reshape(arange(33.0), {33, 1});
  const Array u = random_array({300}, DType::float64, 1, 0, 40);
  const Array v = random_array({300}, DType::float64, 2, 0, 33);
  const auto distances = [&] { return square(x - u) + square(y - v); };
  const Array stored = contiguous(distances());
  EXPECT_TRUE(near(sum(distances(), 2), sum(stored, 2), 1e-14));
  EXPECT_TRUE(same(argmin(distances(), 2), argmin(stored, 2)));
  EXPECT_TRUE(same(sum(distances() == min(distances(), 2, true), 2), full({40, 33}, 1)));
}

TEST_P(Pairs, RootsOfSubnormalAndInvalidNumbersAreRight) {
  const auto with_one = [](std::int64_t count, double usual, std::int64_t place, double value) {
    Array x = full({count}, usual, DType::float32);
    x.set({place}, value);
    return x;
  };
  const Array x = reshape(with_one(2051, 1, 1234, 0x1p-70), {2051, 1});
  const auto root = [&](double source) { return rsqrt(x * with_one(700, 4, 300, source)); };
  EXPECT_TRUE(same(max(root(0x1p-70), 1), with_one(2051, 0x1p35, 1234, 0x1p70)));
  EXPECT_TRUE(near(sum(root(0x1p-70), 1), with_one(2051, 0x1p35, 1234, 0x1p70), 1e-6));
  EXPECT_TRUE(same(sum(isnan(root(-0x1p-70)), 1), full({2051}, 1)));
  EXPECT_TRUE(same(sum(isinf(root(0)), 1), full({2051}, 1)));
  const Array level = interp(root(0x1p-70), astype(asarray({0.0, 0x1p71}), DType::float32),
                             astype(asarray({0, 2}), DType::float32));
  EXPECT_TRUE(near(max(level, 1), with_one(2051, 0x1p-35, 1234, 1), 1e-6));
}

TEST_P(Pairs, DistantMassesKeepTheirSeparation) {
  const Array x = astype(asarray({300'000, 300'003}), DType::float32);
  const Array apart = x - reshape(tile(x, {300}), {600, 1});
  const Array force = sum(where(apart == 0, 0, apart * pow(rsqrt(square(apart)), 3)), 1);
  EXPECT_TRUE(near(force, tile(asarray({1.0 / 9, -1.0 / 9}), {300}), 1e-6));
}

}  // namespace
}  // namespace ambidex::testing
