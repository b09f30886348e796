#include "cpu/signal/fftw.hpp"

#include <dlfcn.h>
#include <fftw3.h>

#include <string>

#include "backend/plan_cache.hpp"
#include "base/text.hpp"
#include "cpu/runtime/headroom.hpp"

namespace ambidex::cpu {
namespace {

using TransformKind = backend::Transform::Kind;

#define AMBIDEX_FFTW_FUNCTIONS(Type, RealType, prefix, library_name)     \
  struct Type {                                                          \
    using Real = RealType;                                               \
    using Complex = prefix##_complex;                                    \
    using Handle = prefix##_plan;                                        \
    static constexpr const char* name = #prefix;                         \
    static constexpr const char* library = #library_name;                \
    static constexpr auto plan = prefix##_plan_guru64_dft;               \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto execute = prefix##_execute_dft;                \
    static constexpr auto execute_from_real = prefix##_execute_dft_r2c;  \
    static constexpr auto execute_to_real = prefix##_execute_dft_c2r;    \
  };
AMBIDEX_FFTW_FUNCTIONS(SingleFftw, float, fftwf, libfftw3f)
AMBIDEX_FFTW_FUNCTIONS(DoubleFftw, double, fftw, libfftw3)
#undef AMBIDEX_FFTW_FUNCTIONS

/// A function from the library of threads that the host program loaded for FFTW, or null. Linking one here
/// would not do: a library that the host has not initialised discards every plan when it is first called.
template <class Fftw, class Function>
Function* fftw_threads_function(std::string_view name) {
  const std::string symbol = text("{}_{}", Fftw::name, name);
  void* function = dlsym(RTLD_DEFAULT, symbol.c_str());
  for (const char* kind : {"threads", "omp"}) {
    if (function != nullptr) break;
    if (void* handle = dlopen(text("{}_{}.so.3", Fftw::library, kind).c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      function = dlsym(handle, symbol.c_str());
      dlclose(handle);
    }
  }
  return reinterpret_cast<Function*>(function);
}

/// Sets the planner to one thread while it lives, and then restores the host program's setting. A plan for
/// FFTW's threads would give other bits, and hang in a forked child.
template <class Fftw>
class SerialPlanner {
 public:
  SerialPlanner() {
    const auto get_threads = fftw_threads_function<Fftw, int()>("planner_nthreads");
    if (get_threads != nullptr) threads_ = get_threads();
    if (threads_ == 1) return;
    set_threads_ = fftw_threads_function<Fftw, void(int)>("plan_with_nthreads");
    set_threads_(1);
  }
  ~SerialPlanner() {
    if (set_threads_ != nullptr) set_threads_(threads_);
  }
  SerialPlanner(const SerialPlanner&) = delete;
  SerialPlanner& operator=(const SerialPlanner&) = delete;

 private:
  int threads_ = 1;
  void (*set_threads_)(int) = nullptr;
};

std::int64_t largest_prime_factor(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number;) {
    if (number % factor == 0) {
      number /= factor;
    } else {
      ++factor;
    }
  }
  return number;
}

/// Bounds on what FFTW allocates. Counted in FFTW 3.3.10, for n points whose largest prime factor is p,
/// planning takes up to 1.1 n + 4 p complex numbers, and running up to n / 2 + 2.1 p. The margin is for
/// the holes that its short-lived blocks leave in the heap.
struct FftwMemory {
  explicit FftwMemory(const Lines& lines) {
    const auto complex_numbers = [&](std::int64_t count) {
      return static_cast<std::size_t>(count) * 2 * itemsize(lines.precision);
    };
    // The planner's own tables, and the buffers in which plans gather short lines.
    constexpr std::size_t planner_bytes = std::size_t{2} << 20;
    constexpr std::size_t gathering_bytes = std::size_t{1} << 20;
    const std::int64_t prime = largest_prime_factor(lines.length);
    planning = planner_bytes + complex_numbers(lines.length * 5 / 4 + 5 * prime);
    running = gathering_bytes + complex_numbers(lines.length * 5 / 8 + 5 * prime / 2);
    operands = complex_numbers(lines.count * (lines.input_pitch + lines.output_pitch));
  }

  std::size_t planning;
  std::size_t running;
  std::size_t operands;  ///< The caller's input and output.
};

/// Plans are estimated, never timed: timing takes seconds, and could change the last bits from run to run.
template <class Fftw>
typename Fftw::Handle make_fftw_plan(const Lines& lines) {
  const SerialPlanner<Fftw> serial;
  // The planner then looks only at the addresses: that they differ, and how they are aligned.
  alignas(64) static typename Fftw::Complex stand_ins[2][8];
  auto* in = stand_ins[0];
  auto* out = stand_ins[1];
  const fftw_iodim64 along = {lines.length, 1, 1};
  const fftw_iodim64 across = {lines.count, lines.input_pitch, lines.output_pitch};
  switch (lines.kind) {
    case TransformKind::from_real:
      return Fftw::plan_from_real(1, &along, 1, &across, *in, out, FFTW_ESTIMATE);
    case TransformKind::to_real: return Fftw::plan_to_real(1, &along, 1, &across, in, *out, FFTW_ESTIMATE);
    default:
      return Fftw::plan(1, &along, 1, &across, in, out,
                        lines.kind == TransformKind::forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
  }
}

template <class Fftw>
void run_fftw_plan(typename Fftw::Handle plan, TransformKind kind, void* input, void* output) {
  using Real = typename Fftw::Real;
  using Complex = typename Fftw::Complex;
  if (kind == TransformKind::from_real) {
    Fftw::execute_from_real(plan, static_cast<Real*>(input), static_cast<Complex*>(output));
  } else if (kind == TransformKind::to_real) {
    Fftw::execute_to_real(plan, static_cast<Complex*>(input), static_cast<Real*>(output));
  } else {
    Fftw::execute(plan, static_cast<Complex*>(input), static_cast<Complex*>(output));
  }
}

}  // namespace

struct LineTransform::Plan {
  explicit Plan(const Lines& lines)
      : kind(lines.kind),
        table_bytes(static_cast<std::size_t>(lines.length) * 2 * itemsize(lines.precision)),
        memory(lines) {
    require_headroom(memory.planning, "tables in FFTW");
    if (lines.precision == DType::float32) {
      single = make_fftw_plan<SingleFftw>(lines);
    } else {
      twice = make_fftw_plan<DoubleFftw>(lines);
    }
    if (single == nullptr && twice == nullptr)
      backend::fail(text("FFTW has no plan for {} points", lines.length));
  }
  ~Plan() {
    if (single != nullptr) fftwf_destroy_plan(single);
    if (twice != nullptr) fftw_destroy_plan(twice);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  TransformKind kind;
  std::size_t table_bytes;  ///< An estimate: one factor for each point.
  FftwMemory memory;
  fftwf_plan single = nullptr;
  fftw_plan twice = nullptr;
};

LineTransform::LineTransform(const Lines& lines) {
  static auto* const plans = new backend::PlanCache<Lines, Plan>;
  try {
    plan_ = plans->find(lines);
  } catch (const backend::Failure&) {
    plans->clear();  // Their tables may be what is in the way.
    plan_ = plans->find(lines);
  }
}

bool LineTransform::is_aligned(const void* address) {
  return fftw_alignment_of(static_cast<double*>(const_cast<void*>(address))) == 0;
}

bool LineTransform::admit_threads(int threads) {
  // A new thread maps a stack, and for a moment twice the 64 MiB of a heap for malloc.
  constexpr std::size_t thread_bytes = std::size_t{8 + 128} << 20;
  // The pool rounds its blocks up.
  const std::size_t each = thread_bytes + plan_->memory.running + 2 * plan_->memory.operands;
  return has_ample_memory_ = has_headroom(static_cast<std::size_t>(threads) * each);
}

void LineTransform::run(void* input, void* output) const {
  if (!has_ample_memory_) require_headroom(plan_->memory.running, "workspace in FFTW");
  if (plan_->single != nullptr) {
    run_fftw_plan<SingleFftw>(plan_->single, plan_->kind, input, output);
  } else {
    run_fftw_plan<DoubleFftw>(plan_->twice, plan_->kind, input, output);
  }
}

}  // namespace ambidex::cpu
