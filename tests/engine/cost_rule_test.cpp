// The decisions of placement, as pure functions of described cards.
#include <gtest/gtest.h>

#include "engine/placement/card.hpp"
#include "engine/placement/placement.hpp"

namespace ambidex::testing {
namespace {

using engine::Component;
using engine::Work;

const backend::Card h100 = {"NVIDIA H100 80GB HBM3", 90, 16896, 1.98e9, 3.35e12};
const backend::Card rtx_4060 = {"NVIDIA GeForce RTX 4060", 89, 3072, 2.46e9, 272e9};

TEST(StartUpModel, WorkOverlapsTheStartOnlyUntilTheGpuIsReady) {
  const engine::Profile profile = engine::estimate_profile(16, {"NVIDIA H100", 90, 16896, 1.98e9, 3.35e12});
  const engine::Work product = {engine::Work::Kind::product, DType::float64, 3 * 32e6, 16e9};
  engine::Situation situation;
  situation.needs = engine::needs_of(product.kind);
  engine::StartUp start_up;
  engine::Ledger ledger;
  int overlapping = 0;
  engine::Decision decision = engine::place(product, situation, profile, start_up, ledger);
  for (; decision.choice.device == Device::cpu;
       decision = engine::place(product, situation, profile, start_up, ledger)) {
    EXPECT_TRUE(decision.overlaps_start);
    ASSERT_LT(++overlapping, 20);
  }
  EXPECT_GT(overlapping, 0);
  EXPECT_FALSE(decision.overlaps_start || start_up.time_left() > 0);
}

TEST(StartUpModel, HostDataStaysUntilEveryLibraryThatWasBegunIsReady) {
  const engine::Profile profile = engine::estimate_profile(16, {"NVIDIA H100", 90, 16896, 1.98e9, 3.35e12});
  const engine::Work scaling = {engine::Work::Kind::elementwise, DType::float64, 2 * 32e6, 4e6};
  engine::Situation situation = {.upload_bytes = 32e6};
  situation.forgone_seconds = 1;  // From transforms of the same data.
  situation.needs = engine::needs_of(scaling.kind);
  engine::StartUp start_up;
  engine::Ledger ledger;
  start_up.begin(engine::needs_of(engine::Work::Kind::transform), profile.start);
  start_up.advance(profile.start.cuda);
  EXPECT_EQ(engine::place(scaling, situation, profile, start_up, ledger).choice.device, Device::cpu);
  start_up.advance(profile.start.fft);
  EXPECT_EQ(engine::place(scaling, situation, profile, start_up, ledger).choice.device, Device::gpu);
}

TEST(Cards, HaveTheFloat64RatesOfTheirDataSheets) {
  const std::vector<std::pair<backend::Card, double>> teraflops = {
      {{"Tesla T4", 75, 2560, 1.59e9, 320e9}, 0.254},
      {{"NVIDIA A100-SXM4-80GB", 80, 6912, 1.41e9, 2e12}, 19.5},
      {{"NVIDIA GeForce RTX 3090", 86, 10496, 1.695e9, 936e9}, 0.556},
      {{"NVIDIA L40S", 89, 18176, 2.52e9, 864e9}, 1.43},
      {h100, 67},
      {{"NVIDIA H200", 90, 16896, 1.98e9, 4.8e12}, 67},
      {{"NVIDIA H800", 90, 16896, 1.98e9, 3.35e12}, 1},
      {{"NVIDIA B200", 100, 18944, 1.965e9, 8e12}, 37},
      {{"NVIDIA B300", 103, 18944, 2.03e9, 8e12}, 1.2},
      {{"NVIDIA GeForce RTX 5090", 120, 21760, 2.41e9, 1.79e12}, 1.64}};
  for (const auto& [card, expected] : teraflops)
    EXPECT_NEAR(engine::peak_rates(card).float64_flops / 1e12, expected, expected / 20) << card.name;
}

TEST(Cards, CudasOwnRatioServesForAGenerationThatWeDoNotKnow) {
  EXPECT_DOUBLE_EQ(engine::peak_rates({"Next", 130, 10'000, 2e9, 1e12, 4}).float64_flops, 10e12);
  EXPECT_DOUBLE_EQ(engine::peak_rates({"Next", 130, 10'000, 2e9, 1e12}).float64_flops, 40e12 / 64);
}

TEST(Cards, TheFirstVisibleOneIsChosenAsCudaChoosesIt) {
  const auto name = [](const char* visible, const char* order) {
    const auto card =
        engine::first_visible_card({{rtx_4060, "GPU-aa11"}, {h100, "GPU-bb22"}}, visible, order);
    return card ? card->name : "none";
  };
  EXPECT_EQ(name(nullptr, nullptr), h100.name);
  EXPECT_EQ(name(nullptr, "PCI_BUS_ID"), rtx_4060.name);
  EXPECT_EQ(name("1,0", nullptr), rtx_4060.name);
  EXPECT_EQ(name("1", "PCI_BUS_ID"), h100.name);
  EXPECT_EQ(name("GPU-aa", nullptr), rtx_4060.name);
  for (const char* hidden : {"", "-1", "2,0", "GPU-cc", "NoDevFiles"})
    EXPECT_EQ(name(hidden, nullptr), "none") << hidden;
}

Work product(double n, DType dtype = DType::float64) {
  return {Work::Kind::product, dtype, 24 * n * n, 2 * n * n * n};
}

/// A product of host data whose result is wanted there, before CUDA has started.
engine::Situation cold_product(double n) {
  return {
      .upload_bytes = 16 * n * n, .return_bytes = 8 * n * n, .needs = engine::needs_of(Work::Kind::product)};
}

engine::Decision first_decision(const Work& work, const engine::Situation& situation,
                                const backend::Card& card = h100) {
  engine::StartUp start_up;
  engine::Ledger ledger;
  return engine::place(work, situation, engine::estimate_profile(16, card), start_up, ledger);
}

TEST(CostRule, CountsCopiesAndStartUp) {
  const Work sum_of_two = {Work::Kind::elementwise, DType::float32, 12e8, 1e8};
  EXPECT_EQ(first_decision(sum_of_two, {.upload_bytes = 8e8, .return_bytes = 4e8}).choice.device,
            Device::cpu);
  EXPECT_EQ(first_decision(sum_of_two, {.download_bytes = 8e8}).choice.device, Device::gpu);
  EXPECT_EQ(first_decision(product(2000), {.upload_bytes = 64e6, .return_bytes = 32e6}).choice.device,
            Device::gpu);
  EXPECT_EQ(first_decision(product(2000), cold_product(2000)).choice.device, Device::cpu);
  EXPECT_EQ(first_decision(product(8192), cold_product(8192)).choice.device, Device::gpu);
}

TEST(CostRule, AWeakCardIsStartedOnlyForThePrecisionThatItIsGoodAt) {
  const engine::Decision in_double = first_decision(product(14'000), cold_product(14'000), rtx_4060);
  EXPECT_EQ(in_double.choice.device, Device::cpu);
  EXPECT_TRUE(in_double.to_begin.components.none());
  EXPECT_EQ(first_decision(product(14'000, DType::float32), cold_product(14'000), rtx_4060).choice.device,
            Device::gpu);
}

TEST(CostRule, BeginsOnlyTheLibrariesThatTheWorkNeeds) {
  const engine::Needs begun = first_decision(product(4000), cold_product(4000)).to_begin;
  EXPECT_TRUE(begun.has(Component::cuda) && begun.has(Component::blas));
  EXPECT_FALSE(begun.has(Component::solver) || begun.has(Component::fft));
}

TEST(CostRule, AShortTransformBetweenQueuedStepsDoesNotStartItsLibrary) {
  const engine::Profile profile = engine::estimate_profile(16, h100);
  const Work transform = {Work::Kind::transform, DType::float64, 16e3, 25e3};
  engine::Situation situation = {.download_bytes = 8e3, .needs = engine::needs_of(transform.kind)};
  situation.is_queued = true;
  engine::StartUp start_up;
  engine::Ledger ledger;
  start_up.note_ready(engine::needs_of(Work::Kind::elementwise));
  engine::place(transform, situation, profile, start_up, ledger);
  EXPECT_FALSE(start_up.has_begun(Component::fft));
}

TEST(CostRule, TheCpuWorksThroughTheStartAndThenTheGpuTakesOver) {
  const engine::Profile profile = engine::estimate_profile(16, h100);
  const double each = engine::forecast(product(2000), cold_product(2000), profile).cpu.total();
  const double start = profile.start.cuda + profile.start.blas;
  engine::StartUp start_up;
  engine::Ledger ledger;
  int beginnings = 0;
  int jobs = 0;
  for (; jobs < 1000; ++jobs) {
    const auto [choice, overlaps_start, to_begin] =
        engine::place(product(2000), cold_product(2000), profile, start_up, ledger);
    beginnings += to_begin.has(Component::cuda) ? 1 : 0;
    if (choice.device == Device::gpu) break;
  }
  EXPECT_EQ(beginnings, 1);
  EXPECT_GT(jobs * each, start - each);
  EXPECT_LT(jobs * each, 1.25 * start);
}

TEST(CostRule, KernelsCompileSideBySideWhileCudaStarts) {
  engine::StartCosts costs;
  costs.parallel_compilations = 8;
  engine::StartUp start_up;
  engine::Needs needs = engine::needs_of(Work::Kind::elementwise);
  needs.kernels = 1;
  for (needs.program = 0; needs.program < 8; ++needs.program)
    EXPECT_EQ(start_up.begin(needs, costs).kernels, 1);
  needs.program = 7;
  EXPECT_EQ(start_up.begin(needs, costs).kernels, 0);
  EXPECT_DOUBLE_EQ(start_up.wait_for(needs, costs), costs.cuda);
}

}  // namespace
}  // namespace ambidex::testing
