// Generated kernels compile, which needs NVRTC but no GPU.
#include <gtest/gtest.h>

#include "backend/status.hpp"
#include "cuda/fused/compiler.hpp"
#include "cuda/fused/form.hpp"
#include "cuda/fused/source.hpp"
#include "support/checks.hpp"

namespace ambidex::testing {
namespace {

using backend::Launch;
using cuda::Access;
using Skeleton = cuda::Form::Skeleton;

alignas(64) char memory[64];

/// A launch that copies one input, or reduces it.
Launch simple_launch(DType dtype, const Shape& shape, const Strides& strides, AxisMask reduced = 0,
                     Op combine = Op::add) {
  const Shape kept = reduced_shape(shape, reduced, true);
  Launch launch;
  launch.shape = shape;
  launch.reduced = reduced;
  launch.program = {{{Op::load, dtype, dtype}}, {{0, combine}}};
  launch.inputs = {{memory, 0, dtype, strides}};
  launch.outputs = {{memory, 0, dtype, broadcast_strides(kept, row_major_strides(kept), kept.size())}};
  return launch;
}

::testing::AssertionResult compiles(Launch launch, int architecture = 90) {
  const cuda::Form form = cuda::choose_form(launch);
  try {
    return ::testing::AssertionResult(
        !cuda::compile(cuda::kernel_source(launch, form), {architecture, form.contracts}).empty());
  } catch (const backend::Failure& failure) {
    return ::testing::AssertionFailure() << failure.status.message;
  }
}

/// Adds a value to the program, and makes it a result so that the compiler keeps it.
std::uint16_t add_result(Launch& launch, const backend::Instruction& step) {
  const auto value = static_cast<std::uint16_t>(launch.program.code.size());
  launch.program.code.push_back(step);
  launch.program.results.push_back({value, Op::add});
  launch.outputs.push_back({memory, 0, step.dtype, {1}});
  return value;
}

TEST(Generator, ALongChainThatUsesEachValueTwiceCompiles) {
  for (const DType dtype : {DType::int64, DType::float64}) {
    Launch launch = simple_launch(dtype, {1000}, {1});
    constexpr std::uint16_t steps = 60;
    for (std::uint16_t last = 0; last < steps; ++last)
      launch.program.code.push_back({Op::multiply, dtype, dtype, 0, {last, last}});
    add_result(launch, {Op::less, DType::boolean, dtype, 0, {steps, 0}});
    EXPECT_TRUE(compiles(launch)) << to_string(dtype);
  }
}

TEST(Generator, EveryOperationCompilesForEveryType) {
  for (const DType dtype : all_dtypes) {
    Launch launch = simple_launch(dtype, {1000}, {1});
    launch.constants.resize(1);
    launch.inputs.push_back({nullptr, 0, DType::int64, {1}});
    const std::uint16_t flag = add_result(launch, {Op::constant, DType::boolean, DType::boolean});
    const std::uint16_t position = add_result(launch, {Op::position, DType::int64, DType::int64, 1});
    for (const DType to : all_dtypes) add_result(launch, {Op::cast, to, dtype});
    for (std::size_t i = 0; i < op_count; ++i) {
      const auto op = static_cast<Op>(i);
      if (op_info(op).arity == 0 || op == Op::cast || !in_domain(op_info(op).domain, dtype)) continue;
      backend::Instruction step = {op, yielded_type(op, dtype), dtype};
      if (op == Op::where) step.operands[0] = flag;
      if (op == Op::gather) step.operands[0] = position;
      if (reads_table(op)) {
        step.slot = static_cast<std::uint16_t>(launch.tables.size());
        step.dtype = op == Op::gather ? dtype : DType::int64;
        launch.tables.push_back({memory, 1});
      }
      add_result(launch, step);
    }
    EXPECT_TRUE(compiles(launch)) << to_string(dtype);
  }
}

TEST(Generator, PassesOverRowsShareAKernelOnlyIfEachRowStandsAlone) {
  const auto at = [](std::uintptr_t place) { return reinterpret_cast<void*>(place << 32); };
  Launch reduction = simple_launch(DType::float32, {2000, 64}, {64, 1}, 0b10);
  Launch map = simple_launch(DType::float32, {2000, 64}, {1, 0});
  reduction.outputs[0].data = map.inputs[0].data = at(1);
  map.outputs[0].data = at(2);
  std::vector launches = {reduction, map};
  const std::vector<cuda::Form> forms = cuda::choose_row_forms(launches, 2000);
  ASSERT_EQ(forms.size(), 2);
  EXPECT_FALSE(cuda::compile(cuda::rows_source(launches, forms), {90, false}).empty());
  launches[1].inputs[0].strides = {0, 1};
  EXPECT_TRUE(cuda::choose_row_forms(launches, 2000).empty());
  EXPECT_TRUE(compiles(simple_launch(DType::complex128, {50, 64}, {64, 1}, 0b10, Op::least_pair)));
}

TEST(Generator, EverySkeletonCompilesForOldAndNewCards) {
  constexpr std::int64_t huge = std::int64_t{1} << 32;
  for (const int architecture : {75, 999}) {
    EXPECT_TRUE(compiles(simple_launch(DType::uint8, {huge}, {1}), architecture));
    EXPECT_TRUE(compiles(simple_launch(DType::complex128, {3, 50, 50}, {2500, 1, 50}), architecture));
    EXPECT_TRUE(compiles(simple_launch(DType::float32, {huge}, {1}, 0b1), architecture));
  }
  EXPECT_TRUE(compiles(simple_launch(DType::complex64, {50, 64}, {64, 1}, 0b01, Op::multiply)));
  EXPECT_TRUE(compiles(simple_launch(DType::int8, {9, 50, 64}, {5000, 64, 1}, 0b101, Op::minimum)));
  EXPECT_TRUE(compiles(simple_launch(DType::boolean, {50, 63}, {126, 2}, 0b10, Op::maximum)));
}

TEST(Generator, EveryFloatingReductionCompilesForEveryType) {
  for (const DType dtype : floating_dtypes) {
    Launch launch = simple_launch(dtype, {50, 64}, {64, 1}, is_complex(dtype) ? 0b01 : 0b10);
    for (const Op combine : {Op::mean, Op::sum_of_squares, Op::multiply}) {
      launch.program.results.push_back({0, combine});
      launch.outputs.push_back(launch.outputs.front());
    }
    EXPECT_TRUE(compiles(launch)) << to_string(dtype);
  }
}

TEST(Generator, PairsAndLoopsHaveKernelsOfTheirOwn) {
  for (const DType dtype : {DType::float32, DType::complex128}) {
    Launch pairs = simple_launch(dtype, {4096, 100}, {0, 1}, 0b10);
    pairs.inputs.push_back({memory, 0, dtype, {1, 0}});
    pairs.program = {
        {{Op::load, dtype, dtype}, {Op::load, dtype, dtype, 1}, {Op::multiply, dtype, dtype, 0, {0, 1}}},
        {{2, Op::add}}};
    EXPECT_TRUE(compiles(pairs, 75));
    const cuda::Form form = cuda::choose_form(pairs);
    EXPECT_EQ(form.skeleton, Skeleton::pairs);
    EXPECT_EQ(form.contracts, dtype == DType::float32);
  }
  Launch roots = simple_launch(DType::float32, {4096, 100}, {0, 1}, 0b10);
  roots.program = {{{Op::load, DType::float32, DType::float32}, {Op::rsqrt, DType::float32, DType::float32}},
                   {{1, Op::add}}};
  EXPECT_TRUE(compiles(roots, 75));
  Launch loop = simple_launch(DType::boolean, {100}, {1});
  loop.rounds = 5;
  EXPECT_TRUE(compiles(loop, 75));
  EXPECT_EQ(cuda::choose_form(loop).feeds.size(), 1);
}

TEST(Generator, ShiftedInputsCompileInMapsAndReductions) {
  using enum backend::Boundary;
  for (const auto& [boundary, dtype, reduced] : {std::tuple(wrap, DType::float32, 0b00),
                                                 {clamp, DType::int8, 0b01},
                                                 {zero, DType::complex128, 0b11}}) {
    Launch launch = simple_launch(dtype, {50, 64}, {1, 50}, reduced);
    launch.inputs[0].shift = {boundary, {{-1, 50}, {}}};
    EXPECT_TRUE(compiles(launch));
    EXPECT_GE(cuda::choose_form(launch).inputs[0], Access::wrapped);
    EXPECT_EQ(launch.inputs[0].shift.axes.size(), launch.shape.size());
  }
}

TEST(Generator, TheFormFollowsTheMemory) {
  Launch plain = simple_launch(DType::float32, {1001}, {1});
  EXPECT_EQ(cuda::choose_form(plain).lanes, 4);
  EXPECT_EQ(cuda::choose_form(plain).inputs[0], Access::packed);
  plain.inputs[0].data = memory + 4;
  EXPECT_EQ(cuda::choose_form(plain).inputs[0], Access::strided);
  Launch turned = simple_launch(DType::float32, {100, 100}, {1, 100});
  EXPECT_EQ(cuda::choose_form(turned).skeleton, Skeleton::transposing_map);
  Launch sparse = simple_launch(DType::float32, {10}, {std::int64_t{1} << 29});
  EXPECT_TRUE(cuda::choose_form(sparse).wide_index);
}

TEST(Generator, SizesAndNumbersAreNotPartOfTheKey) {
  const auto key = [](std::int64_t size, double number, DType dtype) {
    Launch launch = simple_launch(dtype, {size}, {1});
    launch.constants = {ElementBits::of(number)};
    add_result(launch, {Op::constant, DType::float64, DType::float64});
    return cuda::kernel_key(launch, cuda::choose_form(launch));
  };
  EXPECT_EQ(key(1000, 0.5, DType::float64), key(77, 3, DType::float64));
  EXPECT_NE(key(1000, 0.5, DType::float64), key(1000, 0.5, DType::int64));
}

}  // namespace
}  // namespace ambidex::testing
