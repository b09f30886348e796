// Launches that wait and run together on the CPU must give the bits that they give one by one.
#include <random>
#include <thread>

#include "cpu/fused/cone.hpp"
#include "cpu/fused/wavefront.hpp"
#include "cpu/runtime/memory.hpp"
#include "engine/graph/node.hpp"
#include "engine/record/evaluate.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

class Wavefront : public Isolated {
 protected:
  Wavefront() { settings().device = Device::cpu; }

  /// Runs `step` some times on copies of `start`, with and without wavefronts.
  static void expect_same_bits(const Array& start, const std::function<void(Array&)>& step) {
    std::vector<Array> results;
    const Settings saved = settings();
    for (const int threads : {1, 3}) {
      settings().threads = threads;
      if (threads == 1) settings().disable(Feature::wavefront);
      Array& x = results.emplace_back(copy(start));
      for (int turn = 0; turn < 3; ++turn) step(x);
      EXPECT_EQ(engine::node_of(engine::stored(x)).buffer->is_queued(), threads > 1);
      eval(x);
      settings() = saved;
    }
    EXPECT_TRUE(all(results[0] == results[1]).item<bool>());
  }

  static constexpr Slice inner = {1, -1};
  const Array grid_ = random_array({2100, 520}, DType::float64, 1);
};

TEST_F(Wavefront, SweepsWithTheirBoundaryConditions) {
  expect_same_bits(grid_, [&](Array& p) {
    p.set({inner, inner}, 0.25 * (p(inner, Slice{2}) + p(Slice{.stop = -2}, inner) + p(Slice{2}, inner) -
                                  grid_(inner, inner)));
    p.set({whole, 0}, p(whole, 1));
    p.set({0}, 2 * p[-2]);
    p.set({-1}, p[1]);
  });
}

TEST_F(Wavefront, PeriodicSteps) {
  expect_same_bits(grid_, [](Array& u) { u = u + 0.1 * (roll(u, {1}, 0) + roll(u, {-2, 1}, {0, 1})); });
}

TEST_F(Wavefront, DeadArraysLendTheirMemory) {
  Array u = copy(grid_);
  eval(u);
  cpu::reset_peak_memory();
  const std::size_t before = cpu::memory_use().peak;
  for (int turn = 0; turn < 6; ++turn) u = engine::stored(roll(u, {1}, 0) + 1);
  eval(u);
  EXPECT_LT(cpu::memory_use().peak - before, 2 * grid_.size() * sizeof(double));
}

TEST_F(Wavefront, AnotherThreadSeesTheResult) {
  const Array x = engine::stored(grid_ + 1);
  ASSERT_TRUE(engine::node_of(x).buffer->is_queued());
  double seen = 0;
  std::thread([&] { seen = x(2099, 519).item<double>(); }).join();
  EXPECT_EQ(seen, grid_(2099, 519).item<double>() + 1);
}

TEST_F(Wavefront, AProbeLeavesTheOtherRowsWaiting) {
  std::vector<double> probes;
  expect_same_bits(grid_, [&](Array& p) {
    p.set({inner, inner}, 0.5 * (p(Slice{.stop = -2}, inner) + p(Slice{2}, inner)));
    p.set({1000, 7}, p(1000, 7).item<double>() + 1);
    probes.push_back(p(1001, 7).item<double>());
    probes.push_back(sum(p(998, Slice{0, 9})).item<double>());
  });
  EXPECT_TRUE(std::ranges::equal(std::span(probes).first(6), std::span(probes).last(6)));
}

/// target = first - second, over random boxes of a few arrays of nearly one shape.
class RandomLaunches : public Isolated {
 protected:
  static constexpr std::int64_t rows = 6000;
  static constexpr std::int64_t columns = 10;
  static constexpr DType dtype = DType::uint32;
  using Memory = std::array<std::vector<std::uint32_t>, 3>;

  RandomLaunches() {
    for (std::size_t i = 0; i < memory_.size(); ++i)
      memory_[i] = random_array({(rows + static_cast<std::int64_t>(i)) * columns}, dtype, i)
                       .to_vector<std::uint32_t>();
  }

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  /// A launch of two rows, if `may_jump`, reads them from anywhere.
  backend::Launch draw(bool may_jump) {
    backend::Launch launch;
    const bool wraps = below(4) == 0;
    launch.shape = {wraps ? rows : may_jump && below(8) == 0 ? 2 : rows - 3, below(8) == 0 ? 2 : columns - 2};
    launch.program = {
        {{Op::load, dtype, dtype}, {Op::load, dtype, dtype, 1}, {Op::subtract, dtype, dtype, 0, {0, 1}}},
        {{2, Op::add}}};
    const auto box = [&](std::int64_t array) {
      const std::int64_t top = below(rows - launch.shape[0] + 1);
      return backend::Stream{&memory_[array % 3][top * columns + below(3)], 0, dtype, {columns, 1}};
    };
    const std::int64_t target = below(3);
    launch.outputs = {box(target)};
    launch.inputs = {box(target + 1), below(2) == 0 ? launch.outputs[0] : box(target + 2)};
    if (wraps)
      launch.inputs[0].shift = {static_cast<backend::Boundary>(below(3)), {{below(5) - 2, rows}, {}}};
    return launch;
  }

  /// What the memory holds after `work`. It is then put back as it was.
  Memory outcome_of(const std::function<void()>& work) {
    const Memory start = memory_;
    work();
    Memory outcome = memory_;
    for (std::size_t i = 0; i < memory_.size(); ++i) std::ranges::copy(start[i], memory_[i].begin());
    return outcome;
  }

  std::mt19937_64 random_{7};
  Memory memory_;
};

TEST_F(RandomLaunches, GiveTheSameTogether) {
  for (int trial = 0; trial < 12; ++trial) {
    settings().threads = 1 + trial % 4;
    std::vector<backend::Launch> launches(20);
    std::ranges::generate(launches, [&] { return draw(true); });
    std::size_t done = 0;
    EXPECT_TRUE(outcome_of([&] { std::ranges::for_each(launches, cpu::run_launch); }) ==
                outcome_of([&] { cpu::run_launches(launches, done); }))
        << "trial " << trial;
    EXPECT_EQ(done, launches.size());
  }
}

TEST_F(RandomLaunches, GiveTheSameWhenProbed) {
  int cones = 0;
  for (int trial = 0; trial < 60; ++trial) {
    settings().threads = 1 + trial % 3;
    std::vector<backend::Launch> launches(10);
    std::ranges::generate(launches, [&] { return draw(trial % 4 == 0); });
    const std::int64_t first_row = trial % 5 == 0 ? 0 : below(rows - 40);
    std::vector<const std::uint32_t*> probes;
    for (std::size_t k = 0; k < launches.size(); ++k)
      probes.push_back(&memory_[below(3)][first_row * columns + below(40 * columns)]);

    std::vector<std::uint32_t> expected;
    const Memory one_by_one = outcome_of([&] {
      for (std::size_t k = 0; k < launches.size(); ++k) {
        cpu::run_launch(launches[k]);
        expected.push_back(*probes[k]);
      }
    });
    const Memory probed = outcome_of([&] {
      std::vector<cpu::Rows> finished(launches.size());
      for (std::size_t k = 0; k < launches.size(); ++k) {
        const std::span bytes(reinterpret_cast<const char*>(probes[k]), sizeof(std::uint32_t));
        if (!cpu::run_dependence_cone(std::span(launches).first(k + 1), std::span(finished).first(k + 1),
                                      bytes))
          continue;
        EXPECT_EQ(*probes[k], expected[k]) << "trial " << trial << ", launch " << k;
        cones += finished[k].empty() ? 0 : 1;
      }
      std::size_t done = 0;
      cpu::run_in_wavefronts(launches, finished, done);
    });
    EXPECT_TRUE(probed == one_by_one) << "trial " << trial;
  }
  EXPECT_GT(cones, 200);
}

}  // namespace
}  // namespace ambidex::testing
