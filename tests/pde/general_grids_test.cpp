// One axis, periodic edges, unequal spacings and implicit steps, against the dense matrix of each problem.
#include <dlfcn.h>

#include "pde/grids.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(GeneralGrids);
AMBIDEX_LARGE_SUITE(LargeGeneralGrids);

constexpr pde::Edge periodic = pde::Edge::periodic;

struct Box {
  Shape shape;
  Edges edges;  ///< Two for each axis.
  std::vector<double> spacings;
};

std::vector<Box> every_kind_of_box() {
  return {{{9}, {fixed, fixed}, {0.5}},
          {{8}, {insulated, fixed}, {2}},
          {{17}, {periodic, periodic}, {1}},
          {{2}, {insulated, insulated}, {1}},
          {{5, 6}, {fixed, insulated, fixed, fixed}, {0.7, 1}},
          {{3, 7}, {fixed, fixed, insulated, fixed}, {30, 1}},
          {{6, 5}, {periodic, periodic, fixed, insulated}, {1, 1}},
          {{2, 16}, {periodic, periodic, periodic, periodic}, {1, 3}},
          {{4, 1}, {insulated, insulated, periodic, periodic}, {1, 3}},
          {{3, 4, 5}, {insulated, insulated, periodic, periodic, fixed, fixed}, {1, 2, 0.5}}};
}

/// The matrix of ∇·(k ∇u) on the flattened grid, and which of its points are not held.
std::pair<Array, Array> dense_conduction(const Box& box, const Array& conductivity) {
  const std::vector<double> k = broadcast_to(conductivity, box.shape).to_vector<double>();
  const std::int64_t size = std::ssize(k);
  std::vector<double> matrix(k.size() * k.size());
  std::vector<double> is_free(k.size(), 1);
  for (std::int64_t i = 0; i < size; ++i) {
    std::int64_t stride = 1;
    for (std::size_t axis = box.shape.size(); axis-- > 0; stride *= box.shape[axis]) {
      const std::int64_t n = box.shape[axis];
      const std::int64_t at = i / stride % n;
      for (const int side : {0, 1}) {
        std::int64_t to = at + 2 * side - 1;
        if (to < 0 || to == n) {
          if (box.edges[2 * axis + side] == fixed) is_free[i] = 0;
          to = box.edges[2 * axis] == periodic ? (to + n) % n : 2 * at - to;
        }
        const std::int64_t j = i + (to - at) * stride;
        const double link = 2 * k[i] * k[j] / (k[i] + k[j]) / std::pow(box.spacings[axis], 2);
        matrix[i * size + j] += link;
        matrix[i * size + i] -= link;
      }
    }
  }
  return {asarray(matrix, {size, size}) * asarray(is_free, {size, 1}), asarray(is_free)};
}

void for_each_medium(const std::function<void(const Box&, const std::optional<Array>&)>& test) {
  for (const Box& box : every_kind_of_box()) {
    SCOPED_TRACE(to_string(box.shape));
    test(box, std::nullopt);
    test(box, random_array(box.shape, DType::float64, 3, 0.1, 2));
  }
}

TEST_P(LargeGeneralGrids, StepsMatchTheDenseMatrix) {
  for_each_medium([](const Box& box, const std::optional<Array>& k) {
    const Array u = random_array(box.shape, DType::float64, 1);
    const Array source = random_array(box.shape, DType::float64, 2);
    const auto [matrix, is_free] = dense_conduction(box, k.value_or(asarray(1.0)));
    for (const double dt : {0.02, 50.0}) {
      const bool implicit = dt > 1;
      const int steps = implicit ? 2 : 5;
      Array expected = reshape(u, {-1});
      for (int step = 0; step < steps; ++step) {
        const Array heated = expected + dt * is_free * reshape(source, {-1});
        expected = implicit ? linalg::solve(eye(u.size()) - 0.5 * dt * matrix, heated)
                            : heated + 0.5 * dt * matmul(matrix, expected);
      }
      EXPECT_TRUE(
          near(pde::heat(u, {0.5, 1, dt, steps, source, box.edges, k, nullptr, box.spacings, implicit}),
               reshape(expected, box.shape), implicit && k ? 1e-8 : 1e-12));
    }
  });
}

TEST_P(LargeGeneralGrids, SteadyStatesBalanceEveryPoint) {
  for_each_medium([](const Box& box, const std::optional<Array>& k) {
    const auto [matrix, is_free] = dense_conduction(box, k.value_or(asarray(1.0)));
    const Array exact = random_array({is_free.size()}, DType::float64, 1);
    const Array f = reshape(-matmul(matrix, exact), box.shape);
    const Array u = pde::poisson(reshape(exact * (1 - is_free), box.shape), f,
                                 {1, 1e-10, box.edges, k, nullptr, box.spacings});
    const Array error = reshape(u, {-1}) - exact;
    EXPECT_LT(largest_difference(error, all(is_free).item<bool>() ? error[0] : asarray(0)), 1e-9);
  });
}

TEST_P(GeneralGrids, APeriodicGridIsOnePeriodOfALongerOne) {
  const Array u = random_array({40, 136}, DType::float32, 1);
  const Array longer = pde::heat(tile(u, {1, 3}), {.dt = 0.25, .steps = 37});
  EXPECT_TRUE(same(pde::heat(u, {.dt = 0.25, .steps = 37, .edges = {fixed, periodic}}),
                   longer(whole, Slice{136, 272})));
}

TEST_P(GeneralGrids, AnyImplicitStepIsStable) {
  const Array u = random_array({33, 40}, DType::float32, 1, 0, 1);
  for (const std::optional<Array>& k : {std::optional<Array>(), std::optional(1 + u)}) {
    const Array flat = pde::heat(u, {.dt = 1e30, .edges = {periodic}, .conductivity = k, .implicit = true});
    EXPECT_EQ(flat.dtype(), DType::float32);
    EXPECT_LT(largest_difference(flat, mean(u)), 1e-6);
  }
  EXPECT_TRUE(same(pde::heat(u, {.dt = 1, .steps = 0, .implicit = true}), u));
}

TEST_P(GeneralGrids, UnequalSpacingsKeepAUniformFieldExactly) {
  const Array u = full({9, 9}, 0.7, DType::float32);
  for (const double spacing : {1e-3, 0.3, 1.7, 1e3})
    EXPECT_TRUE(same(
        pde::heat(u, {.dt = 0.2 * std::min(1.0, spacing * spacing), .steps = 50, .spacings = {spacing, 1}}),
        u));
}

TEST_P(LargeGeneralGrids, LongRodsAndSharpContrastsAreAccurate) {
  const Array x = linspace(0, 1, 100'001);
  EXPECT_TRUE(near(pde::poisson(zeros_like(x), asarray(2), {.h = 1e-5}), x * (1 - x), 1e-10));
  // Layers conduct in series. The good conductor floats between two poor ones.
  Array k = ones({33, 1});
  k.set({Slice{9, 20}}, 1e8);
  Array u = zeros({33, 6});
  u.set({-1}, 1);
  const Array resistance = cumulative_sum(1 / k[Slice{1}] + 1 / k[Slice{0, -1}], 0, std::nullopt, true);
  EXPECT_LT(largest_difference(pde::poisson(u, asarray(0), {.edges = {fixed, periodic}, .conductivity = k}),
                               resistance / resistance[-1]),
            1e-8);
}

TEST_P(GeneralGrids, BadRequestsAreExplained) {
  const Array u = zeros({4, 4});
  const auto heating = [&](const pde::HeatOptions& options) {
    return error_of<Error>([&] { pde::heat(u, options); });
  };
  EXPECT_TRUE(mentions(heating({.dt = 1, .edges = {periodic, fixed, fixed, fixed}}), {"axis 0", "both"}));
  EXPECT_TRUE(mentions(heating({.dt = 1, .spacings = {1, 2, 3}}), {"3 spacings", "2 axes"}));
  EXPECT_TRUE(mentions(heating({.dt = 1, .spacings = {1, 0}}), {"positive"}));
  EXPECT_TRUE(mentions(heating({.dt = 1, .spacings = {1, 1e-100}}), {"spacings differ"}));
  EXPECT_TRUE(
      mentions(heating({.dt = 1, .edges = {periodic}, .spacings = {1, 0.5}}), {"step is 0.1", "implicit"}));
  EXPECT_TRUE(mentions(heating({.dt = 1, .source = asarray(NAN), .implicit = true}), {"heat", "NaN"}));
  EXPECT_TRUE(mentions(error_of<ValueError>([&] { pde::poisson(u, asarray(2), {.edges = {periodic}}); }),
                       {"averages 2"}));
}

TEST(ReleasedGrids, ProgramsBuiltWithTheFirstReleaseStillSolve) {
  struct Shared {
    Edges edges = {insulated, fixed};
    std::optional<Array> conductivity = asarray(2);
    std::function<void(double)> on_progress;
  };
  const struct {
    double h = 2, tol = 1e-9;
    Shared shared;
  } steady;
  const struct {
    double diffusivity = 3, h = 2, dt = 0.1;
    std::int64_t steps = 4;
    std::optional<Array> source = asarray(5);
    Shared shared;
  } stepping;
  const auto poisson = reinterpret_cast<Array (*)(const Array&, const Array&, const void*)>(
      dlsym(RTLD_DEFAULT, "_ZN7ambidex3pde7poissonERKNS_5ArrayES3_RKNS0_14PoissonOptionsE"));
  const auto heat = reinterpret_cast<Array (*)(const Array&, const void*)>(
      dlsym(RTLD_DEFAULT, "_ZN7ambidex3pde4heatERKNS_5ArrayERKNS0_11HeatOptionsE"));
  ASSERT_TRUE(poisson != nullptr && heat != nullptr);
  const Array u = random_array({5, 6}, DType::float64, 1);
  EXPECT_TRUE(same(poisson(u, u, &steady), pde::poisson(u, u, {2, 1e-9, {insulated, fixed}, asarray(2)})));
  EXPECT_TRUE(
      same(heat(u, &stepping), pde::heat(u, {3, 2, 0.1, 4, asarray(5), {insulated, fixed}, asarray(2)})));
}

}  // namespace
}  // namespace ambidex::testing
