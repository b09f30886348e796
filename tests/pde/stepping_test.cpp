// Jacobi sweeps and explicit conduction.
#include <limits>

#include "cpu/fused/simd/kernels.hpp"
#include "pde/grids.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Stepping);
AMBIDEX_LARGE_SUITE(LargeStepping);

constexpr std::array real_dtypes = {DType::float32, DType::float64};

/// Each step rounds a few times, and none magnifies an earlier error.
double stepping_tolerance(DType dtype, std::int64_t steps) {
  return 4 * static_cast<double>(steps) *
         (dtype == DType::float32 ? std::numeric_limits<float>::epsilon()
                                  : std::numeric_limits<double>::epsilon());
}

Array serial_steps(const Array& start, const Edges& edges, const Array& f, const Array& k, double step,
                   int steps) {
  Values u = values_of(start);
  const Values sources = values_of(f);
  const Values conductivities = values_of(k);
  for (int i = 0; i < steps; ++i) {
    const Values change = imbalance(start.shape(), edges, u, sources, conductivities);
    for (std::size_t j = 0; j < u.size(); ++j) u[j] += step * change[j];
  }
  return asarray(std::vector<double>(u.begin(), u.end()), start.shape());
}

/// 31 steps take passes of every depth, and single sweeps.
void expect_bits_of_single_steps(const Shape& shape, DType dtype, unsigned pattern, bool heated) {
  const Array start = random_array(shape, dtype, 1);
  pde::HeatOptions options = {.dt = 0.23, .steps = 1, .edges = edges_from(pattern, shape)};
  if (heated) options.source = random_array(shape, dtype, 2);
  Array expected = start;
  for (int i = 0; i < 31; ++i) expected = pde::heat(expected, options);
  options.steps = 31;
  EXPECT_TRUE(same(pde::heat(start, options), expected))
      << to_string(shape) << ' ' << to_string(dtype) << ", edges " << pattern << ", heated " << heated;
}

TEST_P(Stepping, JacobiAveragesTheNeighbours) {
  const Array u = asarray({{0, 1, 0}, {2, 8, 3}, {0, 6, 0}});
  EXPECT_TRUE(same(pde::jacobi(u, {}), asarray({{0., 1., 0.}, {2., 3., 3.}, {0., 6., 0.}})));
  EXPECT_EQ(pde::jacobi(u, asarray(1), {.omega = 0.5, .h = 2})(1, 1).item<double>(), 6);
  EXPECT_EQ(u(1, 1).item<int>(), 8);
}

TEST_P(Stepping, JacobiMatchesTheReferenceAndSingleSweeps) {
  for (const DType dtype : real_dtypes) {
    for (const Shape& shape : {Shape{37, 45}, Shape{6, 7, 9}}) {
      const Array u = random_array(shape, dtype, 1);
      const Array f = random_array(shape, dtype, 2);
      const Array result = pde::jacobi(u, f, {.sweeps = 21, .omega = 0.8, .h = 0.5});
      const Array expected = serial_steps(u, edges_from(0, shape), f / 4, ones(shape), 0.4 / u.ndim(), 21);
      EXPECT_TRUE(near(result, expected, stepping_tolerance(dtype, 21)));
      Array single = u;
      for (int i = 0; i < 21; ++i) single = pde::jacobi(single, f, {.omega = 0.8, .h = 0.5});
      EXPECT_TRUE(same(result, single));
    }
  }
}

TEST_P(Stepping, HeatMatchesTheReference) {
  unsigned pattern = 0;
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 9}, Shape{9, 1}, Shape{2, 2}, Shape{3, 40}, Shape{17, 36},
                             Shape{1, 5, 6}, Shape{4, 5, 35}}) {
    for (const DType dtype : real_dtypes) {
      for (const bool varies : {false, true}) {
        for (const unsigned edges : {63U, pattern += 11}) {
          const Array u = random_array(shape, dtype, 1);
          const Array f = random_array(shape, dtype, 2);
          const Array k = varies ? random_array(shape, dtype, 3, 0.1, 1) : ones(shape);
          const Array result = pde::heat(
              u, {2, 0.5, 0.02, 9, f, edges_from(edges, shape), varies ? std::optional(k) : std::nullopt});
          EXPECT_EQ(result.dtype(), dtype);
          EXPECT_TRUE(near(result, serial_steps(u, edges_from(edges, shape), f / 8, k, 0.16, 9),
                           stepping_tolerance(dtype, 9)))
              << to_string(shape) << ", edges " << edges % 64 << ", varies " << varies;
        }
      }
    }
  }
}

TEST_P(Stepping, BlockingKeepsTheBits) {
  unsigned pattern = 0;
  for (const Shape& shape : {Shape{3, 3}, Shape{15, 70}, Shape{16, 16}, Shape{70, 19}, Shape{45, 132}}) {
    for (const DType dtype : real_dtypes) {
      for (const bool heated : {false, true}) expect_bits_of_single_steps(shape, dtype, pattern += 7, heated);
    }
  }
}

TEST_P(LargeStepping, BlockingKeepsTheBitsAcrossTiles) {
  for (const Shape& shape : {Shape{530, 1100}, Shape{301, 1031}, Shape{5000, 17}, Shape{17, 5000}}) {
    for (const DType dtype : real_dtypes) {
      for (const bool heated : {false, true}) {
        for (const unsigned pattern : {6U, 9U}) expect_bits_of_single_steps(shape, dtype, pattern, heated);
      }
    }
  }
}

// These have too many tiles for a GPU's small-grid kernel.
TEST_P(LargeStepping, BlockingKeepsTheBitsAcrossStrips) {
  unsigned pattern = 0;
  for (const Shape& shape : {Shape{1800, 1800}, Shape{1701, 1973}, Shape{110'000, 14}, Shape{14, 60'001}}) {
    for (const DType dtype : real_dtypes) {
      for (const bool heated : {false, true}) expect_bits_of_single_steps(shape, dtype, pattern += 7, heated);
    }
  }
}

TEST_P(Stepping, DevicesWithMultiplyAddAgree) {
  if (cpu::active_simd() == Simd::baseline) GTEST_SKIP() << "this target has no fused multiply-add";
  for (const Shape& shape : {Shape{40, 150}, Shape{5, 6, 40}}) {
    const Array u = random_array(shape, DType::float32, 1, 0.1, 1);
    for (const std::optional<Array>& k : {std::optional<Array>(), std::optional(u)}) {
      const pde::HeatOptions options = {.dt = 0.13, .steps = 15, .source = u, .conductivity = k};
      const Array result = pde::heat(u, options);
      const Use use(Device::cpu);
      const Simd widest = std::exchange(settings().widest_simd, Simd::avx2);
      EXPECT_TRUE(same(result, pde::heat(u, options)));
      settings().widest_simd = widest;
    }
  }
}

TEST_P(Stepping, TakesViewsAndLeavesThemAlone) {
  const Array whole_grid = random_array({21, 24}, DType::float32, 1);
  const Array flat = reshape(whole_grid, {-1});
  for (const Array& view :
       {transpose(whole_grid), flip(whole_grid), reshape(flat[Slice{1, 401}], {20, 20})}) {
    const Array copy = asarray(view.to_vector<float>(), view.shape());
    EXPECT_TRUE(same(pde::jacobi(view, view[0], {.sweeps = 12}), pde::jacobi(copy, copy[0], {.sweeps = 12})));
    EXPECT_TRUE(same(pde::jacobi(view, {.sweeps = 0}), copy));
  }
  EXPECT_EQ(pde::jacobi(zeros({0, 5}), {}).shape(), (Shape{0, 5}));
}

TEST_P(Stepping, AUniformTemperatureNeverDrifts) {
  for (const Shape& shape : {Shape{20, 20}, Shape{5, 5, 5}}) {
    const Array u = full(shape, 293.15, DType::float32);
    EXPECT_TRUE(same(pde::heat(u, {.dt = 0.1234567, .steps = 500, .edges = {insulated}}), u));
  }
}

TEST_P(LargeStepping, HeatConvergesAtSecondOrder) {
  for (const std::size_t rank : {2U, 3U}) {
    for (const pde::Edge edge : {fixed, insulated}) {
      const auto error = [&](std::int64_t intervals) {
        const Array mode = lowest_mode(rank, intervals + 1, edge);
        const double h = 1 / static_cast<double>(intervals);
        const Array result = pde::heat(mode, {.diffusivity = 0.5,
                                              .h = h,
                                              .dt = h * h / 4,
                                              .steps = intervals * intervals / 4,
                                              .edges = {edge}});
        return largest_difference(result, mode * std::exp(-0.5 * static_cast<double>(rank) * pi * pi / 16));
      };
      EXPECT_NEAR(std::log2(error(16) / error(32)), 2, 0.05) << rank;
    }
  }
}

TEST_P(Stepping, AnUnstableStepIsRefusedWithTheLargestStableOne) {
  const auto refusal = [](const Shape& shape, const pde::HeatOptions& options) {
    return error_of<ValueError>([&] { pde::heat(zeros(shape), options); });
  };
  EXPECT_TRUE(
      mentions(refusal({5, 5}, {.diffusivity = 2, .h = 0.5, .dt = 0.04}), {"heat", "0.04", "0.03125"}));
  EXPECT_TRUE(mentions(refusal({5, 5, 5}, {.h = 3, .dt = 1.6}), {"step is 1.5"}));
  // The four faces around the middle each conduct 2 · 4 · 1 / (4 + 1).
  const Array k = asarray({{1, 1, 1}, {1, 4, 1}, {1, 1, 1}});
  EXPECT_TRUE(mentions(refusal({3, 3}, {.dt = 0.2, .conductivity = k}), {"step is 0.15625"}));
  EXPECT_NO_THROW(pde::heat(zeros({5, 5}), {.diffusivity = 0.3, .h = 0.1, .dt = 0.25 * 0.1 / 0.3 * 0.1}));
}

TEST_P(Stepping, BadArgumentsAreNamed) {
  const Array u = zeros({4, 5});
  EXPECT_TRUE(mentions(error_of<ShapeError>([] {
                         pde::jacobi(zeros({4, 4, 4, 4}), {});
                       }),
                       {"jacobi", "(4, 4, 4, 4)"}));
  EXPECT_TRUE(mentions(error_of<ShapeError>([&] {
                         pde::jacobi(u, zeros({2, 3}), {});
                       }),
                       {"(2, 3)", "(4, 5)"}));
  EXPECT_THROW(pde::jacobi(zeros({4, 5}, DType::complex64), {}), DTypeError);
  EXPECT_THROW(pde::jacobi(u, {.sweeps = -1}), ValueError);
  EXPECT_THROW(pde::jacobi(u, {.omega = std::nan("")}), ValueError);
  EXPECT_THROW(pde::jacobi(zeros({4, 5}, DType::float32), u, {.h = 1e-30}), ValueError);
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { pde::heat(u, {}); }), {"dt is 0"}));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] {
                         pde::heat(u, {.dt = 0.1, .edges = {fixed, fixed, fixed}});
                       }),
                       {"3 edges"}));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { pde::heat(u, {.dt = 0.1, .conductivity = arange(5)}); }),
                       {"conductivity", "from 0 to 4"}));
}

using SteppingMemory = Isolated;

TEST_F(SteppingMemory, IsTwoGridsBesideTheInput) {
  const FakeGpu card(std::size_t{1} << 20);
  const Array u = random_array({100, 100}, DType::float32, 1);
  const Use use(Device::gpu);
  pde::jacobi(u, {.sweeps = 100});
  EXPECT_EQ(FakeGpu::state().peak_bytes, sizeof(float) * 3 * 100 * 100);
}

}  // namespace
}  // namespace ambidex::testing
