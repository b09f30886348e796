#include "cpu/signal/fftw.hpp"

#include <fftw3.h>

#include "backend/plan_cache.hpp"
#include "base/text.hpp"

namespace ambidex::cpu {
namespace {

using TransformKind = backend::Transform::Kind;

#define AMBIDEX_FFTW_FUNCTIONS(Type, RealType, prefix)                   \
  struct Type {                                                          \
    using Real = RealType;                                               \
    using Complex = prefix##_complex;                                    \
    using Handle = prefix##_plan;                                        \
    static constexpr auto plan = prefix##_plan_guru64_dft;               \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto execute = prefix##_execute_dft;                \
    static constexpr auto execute_from_real = prefix##_execute_dft_r2c;  \
    static constexpr auto execute_to_real = prefix##_execute_dft_c2r;    \
  };
AMBIDEX_FFTW_FUNCTIONS(SingleFftw, float, fftwf)
AMBIDEX_FFTW_FUNCTIONS(DoubleFftw, double, fftw)
#undef AMBIDEX_FFTW_FUNCTIONS

/// Plans are estimated, never timed: timing takes seconds, and could change the last bits from run to run.
template <class Fftw>
typename Fftw::Handle make_fftw_plan(const Lines& lines) {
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
        table_bytes(static_cast<std::size_t>(lines.length) * 2 * itemsize(lines.precision)) {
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
  fftwf_plan single = nullptr;
  fftw_plan twice = nullptr;
};

LineTransform::LineTransform(const Lines& lines) {
  static auto* const plans = new backend::PlanCache<Lines, Plan>;
  plan_ = plans->find(lines);
}

bool LineTransform::is_aligned(const void* address) {
  return fftw_alignment_of(static_cast<double*>(const_cast<void*>(address))) == 0;
}

void LineTransform::run(void* input, void* output) const {
  if (plan_->single != nullptr) {
    run_fftw_plan<SingleFftw>(plan_->single, plan_->kind, input, output);
  } else {
    run_fftw_plan<DoubleFftw>(plan_->twice, plan_->kind, input, output);
  }
}

}  // namespace ambidex::cpu
