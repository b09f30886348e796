#include "ops/tuning/measure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "cpu/runtime/memory.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/runtime.hpp"
#include "engine/runtime/span.hpp"
#include "ops/tuning/trials.hpp"

namespace ambidex::ops {
namespace {

using engine::Curve;
using engine::Work;

// A curve ends once a run takes this long. By then rates are steady, and the whole stays under a minute.
constexpr double longest_run_seconds = 0.03;
// Another choice must beat the default by this much, so that noise changes nothing.
constexpr double worthwhile_gain = 1.03;
constexpr std::array<std::int64_t, 15> curve_sides = {16,  34,  48,  64,   96,   128,  192, 256,
                                                      384, 512, 768, 1024, 2048, 4096, 8192};

struct CurveTrial {
  Work::Kind kind;
  MakeTrial make;
};
constexpr std::array curve_trials = {CurveTrial{Work::Kind::elementwise, arithmetic_trial},
                                     CurveTrial{Work::Kind::product, product_trial},
                                     CurveTrial{Work::Kind::inverse, inverse_trial},
                                     CurveTrial{Work::Kind::small_matrices, small_inverses_trial},
                                     CurveTrial{Work::Kind::factorisation, solve_trial},
                                     CurveTrial{Work::Kind::transform, transform_trial},
                                     CurveTrial{Work::Kind::indexed, sort_trial}};

struct KnobTrial {
  Knob knob;
  Device device;
  MakeTrial make;
  std::int64_t n;
  DType dtype;
};
constexpr std::array knob_trials = {
    KnobTrial{Knob::cpu_leaf_columns, Device::cpu, inverse_trial, 700, DType::float64},
    KnobTrial{Knob::transfer_threads, Device::gpu, upload_trial, 4096, DType::float64},
    KnobTrial{Knob::reduction_blocks, Device::gpu, reduction_trial, 8192, DType::float32},
    KnobTrial{Knob::split_product, Device::gpu, product_trial, 3072, DType::float32},
    KnobTrial{Knob::small_product, Device::gpu, product_trial, 384, DType::float32},
    KnobTrial{Knob::float64_emulation, Device::gpu, product_trial, 3072, DType::float64},
    KnobTrial{Knob::panel_rows, Device::gpu, inverse_trial, 1024, DType::float64},
    KnobTrial{Knob::panel_columns, Device::gpu, inverse_trial, 2560, DType::float64},
    KnobTrial{Knob::wide_panel_columns, Device::gpu, inverse_trial, 8192, DType::float64}};

/// The arithmetic trial is a long program, whose cost at size zero says nothing about a short one. The memory
/// curve supplies that floor.
void remove_fixed_cost(Curve& curve) {
  if (curve.points.size() < 3) return;
  const Curve::Point first = curve.points[0];
  const Curve::Point third = curve.points[2];
  const double fixed =
      std::max(std::lerp(first.seconds, third.seconds, first.amount / (first.amount - third.amount)), 0.0);
  constexpr double instant = 1e-9;
  for (Curve::Point& point : curve.points) point.seconds = std::max(point.seconds - fixed, instant);
  curve.points.insert(curve.points.begin(), {1, instant});
}

class Surveyor {
 public:
  explicit Surveyor(const TuneOptions& options) : options_(options) {
    settings().profile_path.clear();
    settings().knobs = {};
    engine::runtime().machine = {};
    machine_ = info();
  }
  ~Surveyor() {
    settings() = outer_settings_;
    engine::runtime().machine = {};
  }
  Surveyor(const Surveyor&) = delete;
  Surveyor& operator=(const Surveyor&) = delete;

  engine::SavedProfile run() {
    engine::SavedProfile saved = {
        machine_.cpu, machine_.threads, machine_.gpu ? machine_.gpu->name : "", {}, {}};
    if (machine_.gpu) saved.costs.start = measure_start();
    for (const KnobTrial& trial : knob_trials) {
      if (trial.device == Device::cpu || machine_.gpu) choose_knob(trial);
    }
    saved.knobs = settings().knobs;
    saved.costs.cpu = measure_device(Device::cpu);
    if (!machine_.gpu) {
      note(text("no GPU was measured: {}", machine_.no_gpu_reason));
      return saved;
    }
    saved.costs.gpu = measure_device(Device::gpu);
    saved.costs.upload = measure_curve(upload_trial, DType::float64, nullptr);
    saved.costs.download = measure_curve(download_trial, DType::float64, nullptr);
    note(text("copies: {:.3g} GB/s to the GPU, {:.3g} GB/s back", top_rate(saved.costs.upload),
              top_rate(saved.costs.download)));
    return saved;
  }

 private:
  static double top_rate(const Curve& curve) {
    return curve.points.empty() ? 0 : curve.points.back().amount / curve.points.back().seconds / 1e9;
  }

  void note(const std::string& sentence) const {
    if (options_.on_note) options_.on_note(sentence);
  }

  void advance() {
    const std::size_t for_device = 1 + 2 * curve_trials.size();
    const std::size_t all = machine_.gpu ? knob_trials.size() + 2 * for_device + 2 : 1 + for_device;
    if (options_.on_progress) options_.on_progress(static_cast<double>(++done_) / static_cast<double>(all));
  }

  /// Whether a trial's few matrices leave most of both memories free.
  bool fits(std::int64_t n, DType dtype) const {
    std::size_t room = cpu::physical_memory();
    if (machine_.gpu) room = std::min({room, machine_.gpu->memory_bytes, settings().gpu_memory_limit});
    return static_cast<std::size_t>(n * n) * itemsize(dtype) <= room / 16;
  }

  /// A library that this process has started already keeps its estimate.
  static engine::StartCosts measure_start() {
    const Use use(Device::gpu);
    const auto state = [] {
      const engine::Lock lock;
      return engine::runtime().gpu().running()->state();
    };
    const auto first_time = [&](const Trial& trial, bool was_loaded, double& seconds) {
      const double start = seconds_now() - state().compile_seconds;
      trial();
      if (!was_loaded) seconds = seconds_now() - state().compile_seconds - start;
    };
    engine::StartCosts costs;
    if (engine::runtime().gpu().waited_seconds() > 0) costs.cuda = engine::runtime().gpu().waited_seconds();
    // A small real product would not load cuBLAS.
    first_time(product_trial(64, DType::complex128), state().blas_loaded, costs.blas);
    first_time(solve_trial(64, DType::float64), state().solver_loaded, costs.solver);
    first_time(transform_trial(64, DType::float64), state().fft_loaded, costs.fft);
    const std::string cache = std::exchange(settings().cache_directory, "");
    const double before = state().compile_seconds;
    eval(atan(arange(64.0)) * 3 + floor(arange(64.0) / 7));
    if (state().compile_seconds > before) costs.compilation = state().compile_seconds - before;
    settings().cache_directory = cache;
    return costs;
  }

  void choose_knob(const KnobTrial& trial) {
    advance();
    if (!fits(trial.n, trial.dtype)) return;
    const Use use(trial.device);
    const Settings outer = settings();
    settings().disable(Feature::pinning);  // Pinned memory needs no threads.
    const Trial work = trial.make(trial.n, trial.dtype);
    const auto& [name, choices] = knob_table[static_cast<std::size_t>(trial.knob)];
    const std::size_t count = choices[2] == choices[1] ? 2 : 3;
    std::vector<double> seconds(count, std::numeric_limits<double>::infinity());
    for (std::size_t turn = 0; turn < 2 * count; ++turn) {
      settings().knobs[trial.knob] = choices[turn % count];
      if (turn < count) work();
      seconds[turn % count] = std::min(seconds[turn % count], typical_seconds(work));
    }
    std::size_t best = std::min_element(seconds.begin(), seconds.end()) - seconds.begin();
    if (seconds[best] * worthwhile_gain > seconds[0]) best = 0;
    settings() = outer;
    settings().knobs[trial.knob] = choices[best];
    std::string times;
    for (std::size_t i = 0; i < count; ++i)
      times += text("{}{} takes {:.3g} ms", i == 0 ? "" : ", ", choices[i], 1e3 * seconds[i]);
    note(text("{} = {} ({})", name, choices[best], times));
  }

  /// The amounts are those that the engine itself gives the work, or without `amount` a matrix's bytes.
  Curve measure_curve(MakeTrial make, DType dtype, double Work::*amount,
                      Work::Kind kind = Work::Kind::elementwise) {
    Curve curve;
    for (const std::int64_t n : curve_sides) {
      if (!fits(n, dtype)) break;
      const Trial trial = make(n, dtype);
      auto size = static_cast<double>(n * n) * static_cast<double>(itemsize(dtype));
      {
        const engine::LiveTrace trace;
        trial();
        if (amount != nullptr) size = trace.largest_work.kind == kind ? trace.largest_work.*amount : 0;
      }
      // The smallest work is of another kind, or bypasses placement and leaves no trace.
      if (size <= (curve.points.empty() ? 0 : curve.points.back().amount)) continue;
      curve.points.push_back({size, typical_seconds(trial)});
      if (curve.points.back().seconds * (n < 1024 ? 1 : 3) > longest_run_seconds) break;
    }
    // Less work never takes longer, so a point above its successor is noise.
    for (std::size_t i = curve.points.size(); i-- > 1;)
      curve.points[i - 1].seconds = std::min(curve.points[i - 1].seconds, curve.points[i].seconds);
    advance();
    return curve;
  }

  engine::DeviceCosts measure_device(Device device) {
    const Use use(device);
    engine::DeviceCosts costs = {measure_curve(addition_trial, DType::float64, &Work::bytes), {}};
    for (const auto& [kind, make] : curve_trials) {
      costs.operations[static_cast<std::size_t>(kind)] = {
          measure_curve(make, DType::float32, &Work::operations, kind),
          measure_curve(make, DType::float64, &Work::operations, kind)};
    }
    for (Curve& curve : costs.operations[static_cast<std::size_t>(Work::Kind::elementwise)])
      remove_fixed_cost(curve);
    const auto& products = costs.operations[static_cast<std::size_t>(Work::Kind::product)];
    note(text("{}: memory {:.0f} GB/s; products {:.0f} GFLOP/s in float32 and {:.0f} in float64",
              device == Device::cpu ? "CPU" : "GPU", top_rate(costs.memory), top_rate(products[0]),
              top_rate(products[1])));
    return costs;
  }

  const TuneOptions& options_;
  Settings outer_settings_ = settings();
  Info machine_;
  std::size_t done_ = 0;
};

}  // namespace

engine::SavedProfile measure_machine(const TuneOptions& options) { return Surveyor(options).run(); }

}  // namespace ambidex::ops
