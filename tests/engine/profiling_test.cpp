// `explain`, the profiler and saved profiles.
#include "ambidex/profiling.hpp"

#include <filesystem>
#include <fstream>

#include "engine/placement/profile_file.hpp"
#include "engine/runtime/runtime.hpp"
#include "io/folder.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

class Explaining : public Isolated {
 protected:
  Explaining() {
    settings().device = Device::automatic;
    settings().threads = 2;
  }

  const FakeGpu gpu_;
  const Array a_ = random_array({600, 600}, DType::float64, 1);
};

TEST_F(Explaining, ListsWhatEvaluationThenDoesAndDoesNothingItself) {
  const Array held = exp(a_) + 1;
  const Array result = sum(matmul(held, transpose(a_ * a_)) * 2 - held, 0);
  engine::runtime().counters = {};
  const Report plan = explain(result);
  EXPECT_EQ(engine::runtime().counters.cpu_calls + engine::runtime().counters.gpu_calls +
                engine::runtime().counters.uploads,
            0);
  EXPECT_FALSE(is_ready(held));
  EXPECT_EQ(to_string(explain(result)), to_string(plan));

  const Profiler profiler;
  eval(result);
  const Report done = profiler.report();
  ASSERT_EQ(plan.steps.size(), 4) << plan;
  ASSERT_EQ(done.steps.size(), 4) << done;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    EXPECT_EQ(plan.steps[i].description, done.steps[i].description);
    EXPECT_EQ(plan.steps[i].device, done.steps[i].device);
    EXPECT_EQ(plan.steps[i].uploaded_bytes, done.steps[i].uploaded_bytes);
    EXPECT_EQ(plan.steps[i].cpu_seconds, done.steps[i].cpu_seconds);
    EXPECT_EQ(plan.steps[i].gpu_seconds, done.steps[i].gpu_seconds);
  }
  EXPECT_EQ(plan.steps[0].device, Device::cpu);
  EXPECT_EQ(plan.steps[1].device, Device::cpu);
  EXPECT_EQ(plan.steps[2].device, Device::gpu);
  EXPECT_EQ(plan.steps[2].uploaded_bytes, 2 * 600 * 600 * 8);
  EXPECT_LT(plan.steps[2].gpu_seconds, plan.steps[2].cpu_seconds);
  EXPECT_TRUE(mentions(to_string(plan), {"exp, add", "matmul: (600, 600) (600, 600) float64", "5.76 MB",
                                         "multiply, subtract, reduce by add"}));
  EXPECT_TRUE(explain(result).steps.empty());
}

TEST_F(Explaining, MarksPinsAndCopesWithWorkTooLargeToRun) {
  const Use use(Device::cpu);
  const Report plan = explain(arange(1e13) * 2);
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_TRUE(plan.steps[0].pinned);
  EXPECT_GT(plan.steps[0].cpu_seconds, 100);
}

TEST_F(Explaining, AProfilerMergesRepeatsAndCountsCopiesBack) {
  const Use use(Device::gpu);
  const Profiler outer;
  Array x = a_;
  for (int step = 0; step < 50; ++step) eval(x = x * 0.5);
  {
    const Profiler inner;
    inspect(x, Device::cpu);
    ASSERT_EQ(inner.report().steps.size(), 1) << inner.report();
    EXPECT_EQ(inner.report().steps[0].downloaded_bytes, 600 * 600 * 8);
  }
  const Report report = outer.report();
  ASSERT_EQ(report.steps.size(), 2) << report;
  EXPECT_EQ(report.steps[0].calls, 50);
  EXPECT_EQ(report.steps[0].uploaded_bytes, 600 * 600 * 8);
  const Times times = report.measured();
  EXPECT_GT(times.copying, 0);
  EXPECT_GT(times.computing, 0);
  EXPECT_LE(times.copying + times.computing, report.elapsed_seconds);
}

TEST_F(Explaining, AnInverseIsOneStepAndAFailedOneLeavesTheProfilerUsable) {
  const Profiler profiler;
  EXPECT_THROW(eval(matmul(a_, ones({3}))), ShapeError);
  eval(linalg::inv(a_));
  const Report report = profiler.report();
  ASSERT_EQ(report.steps.size(), 1) << report;
  EXPECT_EQ(report.steps[0].description, "inv: (1, 600, 600) float64");
  EXPECT_FALSE(report.steps[0].pinned);
}

using GpuProfiler = OnGpu;

TEST_F(GpuProfiler, SplitsCopyingCompilingAndComputing) {
  settings().cache_directory.clear();
  const Array a = random_array({2000, 2000}, DType::float64, 2);
  const Array b = random_array({2000, 2000}, DType::float64, 3);
  const Profiler profiler;
  eval(atanh(matmul(a, b) / 7000) - trunc(a));
  const Report report = profiler.report();
  ASSERT_EQ(report.steps.size(), 2) << report;
  EXPECT_EQ(report.steps[0].uploaded_bytes, 2 * 2000 * 2000 * 8);
  EXPECT_GT(report.steps[0].measured.copying, 0);
  EXPECT_GT(report.steps[0].measured.computing, 0);
  EXPECT_EQ(report.steps[0].measured.compiling, 0);
  EXPECT_EQ(report.steps[1].measured.copying, 0);
  EXPECT_GT(report.steps[1].measured.compiling, 0);
}

TEST_F(GpuProfiler, WaitingForAResultIsNotCopying) {
  const Array a = contiguous(random_array({4000, 4000}, DType::float64, 2) + 0);
  const Array b = contiguous(a[0]);
  eval(linalg::solve(a, b));
  const Profiler profiler;
  eval(linalg::solve(a, b));
  const Report report = profiler.report();
  EXPECT_LT(report.steps.at(0).downloaded_bytes, 100);
  EXPECT_LT(report.measured().copying, report.measured().computing) << report;
}

class SavedProfiles : public Explaining {
 protected:
  /// A machine on which products are far quicker on the CPU.
  static engine::SavedProfile with_slow_gpu() {
    engine::SavedProfile saved = {info().cpu, 2, "Stand-in", {}, {}};
    saved.costs.gpu.operations[static_cast<std::size_t>(engine::Work::Kind::product)][1] = {{{1, 1}}};
    saved.knobs[Knob::panel_rows] = 512;
    return saved;
  }

  Device product_device_under(const std::string& json) {
    settings().profile_path = folder_.write("profile.json", json);
    engine::runtime().machine = {};
    return explain(matmul(a_, a_)).steps.at(0).device;
  }

  const Folder folder_;
};

TEST_F(SavedProfiles, DecidePlacementAndSetTheKnobs) {
  EXPECT_EQ(product_device_under(engine::to_json(with_slow_gpu())), Device::cpu);
  EXPECT_EQ(settings().knobs[Knob::panel_rows], 512);
  EXPECT_EQ(info().profile, settings().profile_path);
  EXPECT_TRUE(warnings_.empty());
}

TEST_F(SavedProfiles, Version1StaysReadable) {
  const engine::SavedProfile saved = engine::parse_profile(R"({
    "format": "ambidex profile", "format_version": 1, "cpu": "A processor", "threads": 4, "gpu": "A card",
    "curves": {"upload": [[1000, 0.001], [3000, 0.002]], "from a later release": [[1, 1]]},
    "start_seconds": {"cuda": 0.25, "blas": 0.125, "solver": 0.5, "compilation": 0.0625},
    "knobs": {"float64_emulation": 1, "from a later release": 7}})");
  EXPECT_EQ(saved.threads, 4);
  EXPECT_EQ(saved.costs.start.blas, 0.125);
  EXPECT_EQ(saved.knobs[Knob::float64_emulation], 1);
  EXPECT_DOUBLE_EQ(saved.costs.upload(1), 0.001);
  EXPECT_DOUBLE_EQ(saved.costs.upload(2000), 0.0015);
  EXPECT_DOUBLE_EQ(saved.costs.upload(6000), 0.004);
}

TEST_F(SavedProfiles, DamagedOrForeignOnesAreIgnoredWithOneWarning) {
  const std::string good = engine::to_json(with_slow_gpu());
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  for (const auto& [json, reason] : std::vector<std::pair<std::string, std::string>>{
           {"", "damaged"},
           {good.substr(0, good.size() / 2), "damaged"},
           {std::string(100'000, '['), "other kind"},
           {R"({"name": "something else"})", "other kind"},
           {changed("\"format_version\": 1", "\"format_version\": 2"), "version 2"},
           {changed("\"threads\": 2", "\"threads\": []"), "wrong type"},
           {changed("1.0", "-1.0"), "gpu product float64"},
           {changed("512", "513"), "panel_rows"},
           {changed("Stand-in", "Another card"), "Another card"},
           {changed(info().cpu, "Another processor"), "Another processor"}}) {
    warnings_.clear();
    EXPECT_EQ(product_device_under(json), Device::gpu) << reason;
    EXPECT_EQ(info().profile, "");
    EXPECT_EQ(settings().knobs[Knob::panel_rows], Knobs()[Knob::panel_rows]);
    ASSERT_EQ(warnings_.size(), 1) << reason;
    EXPECT_TRUE(mentions(warnings_[0].message, {"profile.json", reason, "ambidex tune"}));
  }
}

TEST_F(SavedProfiles, AStoppedTuneLeavesTheOldProfileAndSettings) {
  const std::string old = engine::to_json(with_slow_gpu());
  product_device_under(old);
  EXPECT_THROW(tune({.on_progress = [](double) { throw Interrupted("stop"); }}), Interrupted);
  EXPECT_EQ(folder_.read("profile.json"), old);
  EXPECT_EQ(explain(matmul(a_, a_)).steps.at(0).device, Device::cpu);
  settings().profile_path = "/proc/no/such/profile.json";
  EXPECT_TRUE(mentions(error_of<FileError>([] { tune(); }), {"/proc/no/such"}));
}

}  // namespace
}  // namespace ambidex::testing
