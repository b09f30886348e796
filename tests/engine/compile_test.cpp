#include "engine/runtime/runtime.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

AMBIDEX_DEVICE_SUITE(Compile);

Array noise(const Shape& shape, std::uint64_t seed, DType dtype = DType::float64) {
  return random::Generator(seed).normal(shape, dtype);
}

bool have_same_values(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && all(a == b).item<bool>();
}

template <class Number>
Array relax(Array& u, const Array& source, const Number& dt) {
  const Slice inner = {1, -1};
  for (int sweep = 0; sweep < 20; ++sweep) {
    u.set({inner, inner},
          (u(Slice{2}, inner) + u(Slice{0, -2}, inner) + u(inner, Slice{2}) + u(inner, Slice{0, -2})) / 4 +
              source(inner, inner) * (dt * 0.5));
    u.set({0}, u[1]);
  }
  u = u - mean(u);
  return max(u, 0);
}

TEST_P(Compile, AReplayGivesTheSameBitsAndPlansNothing) {
  auto step = compile([](Array& u, const Array& source, const Array& dt) { return relax(u, source, dt); });
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array source = noise({90, 70}, 2, dtype);
    Array ours = noise({90, 70}, 1, dtype);
    Array plain = ours;
    step(ours, source, 1.0);
    relax(plain, source, 1.0);
    for (const double dt : {0.1, 0.1, 0.3, 0.2, 0.7, 0.1, 0.4}) {
      const std::uint64_t evaluations = engine::runtime().evaluations;
      const Array result = step(ours, source, dt);
      EXPECT_EQ(engine::runtime().evaluations, evaluations);
      EXPECT_TRUE(have_same_values(result, relax(plain, source, dt)));
      EXPECT_TRUE(have_same_values(ours, plain));
    }
  }
}

TEST_P(Compile, ArraysStayValues) {
  auto step = compile([](Array& x, const Array& y) {
    x.set({Slice{1}}, x[Slice{1}] + y[Slice{0, -1}]);
    return std::vector{x, y, arange(3)};
  });
  Array x = arange(2000);
  std::vector<Array> history = {x};
  for (int turn = 0; turn < 3; ++turn) history.push_back(step(x, history.front())[0]);
  for (int turn = 0; turn <= 3; ++turn) EXPECT_EQ(history[turn][-1].item<int>(), 1999 + turn * 1998);
  EXPECT_THROW(compile([](Array&, Array&) {})(x, x), ValueError);
}

TEST_P(Compile, PrimitivesAndNestedFunctionsAreReplayed) {
  auto inner = compile([](const Array& a, const Array& factor) { return cumulative_sum(a, 0) * factor; });
  auto step = compile([&](Array& a) {
    a.set({0}, 1);
    a = sort(matmul(a, inner(a, 0.01)), 1);
  });
  Array ours = noise({40, 40}, 1, DType::float32);
  Array plain = ours;
  for (int turn = 0; turn < 3; ++turn) {
    step(ours);
    plain.set({0}, 1);
    plain = sort(matmul(plain, copy(cumulative_sum(plain, 0) * 0.01)), 1);
    EXPECT_TRUE(have_same_values(ours, plain));
  }
}

TEST_P(Compile, BorrowedMemoryIsWritten) {
  std::vector<double> memory(3000, 1);
  Array x = borrow({memory.data(), DType::float64, {3000}});
  auto step = compile([](Array& a) { a = a * 2; });
  step(x);
  memory[5] = 3;
  step(x);
  EXPECT_EQ(memory[4], 4);
  EXPECT_EQ(memory[5], 6);
}

TEST_P(Compile, WhatAReplayCouldNotRepeatIsRefused) {
  const auto refuses = [](auto function) {
    Array x = ones({3, 3});
    EXPECT_THROW(compile(function)(x), CompileError);
    EXPECT_FALSE(is_recording());
    EXPECT_EQ(sum(x).item<double>(), 9);
  };
  refuses([](Array& x) { x = sum(x += 1).item<double>() > 0 ? x : -x; });
  refuses([](Array& x) { x = linalg::inv(x); });
  refuses([](Array& x) { x = x + random::Generator(1).normal({3}); });
  refuses([](Array& x) { inspect(x); });
  refuses([](Array& x) { x = x[argmax(x, 0)]; });
  for (const Array& captured :
       {zeros({3}), arange(3), asarray({1.0, 2.0, 3.0}), arange(3000) * 2, copy(arange(3000))}) {
    refuses([&](Array& x) { x = x + captured[Slice{0, 3}] * 2; });
    refuses([&](Array& x) { x = x + sum(captured).item<double>(); });
    refuses([&](Array& x) { x = captured; });
  }
}

using CompileMemory = Isolated;

TEST_F(CompileMemory, TemporariesShareIt) {
  const FakeGpu gpu;
  const Use use(Device::gpu);
  auto step = compile([](Array x) {
    for (int turn = 0; turn < 30; ++turn) x = cumulative_sum(x) / 1e4;
    return x;
  });
  const Array x = copy(ones({10'000}));
  step(x);
  FakeGpu::state().peak_bytes = 0;
  step(x);
  EXPECT_LE(FakeGpu::state().peak_bytes, 5 * 80'200U);
}

}  // namespace
}  // namespace ambidex::testing
