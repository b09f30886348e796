#include "engine/placement/start_up.hpp"

#include <algorithm>

namespace ambidex::engine {
namespace {

// No GPU can help with work that takes less than a launch and a wait.
constexpr double shortest_movable_seconds = 20e-6;
// Asking for the card takes about this long.
constexpr double inquiry_seconds = 0.03;
// The card is asked for after this much work, and CUDA is started once it would have saved as much again.
// Starting takes a core away for a while and delays the exit, so a short program should not pay for it. A
// long one loses twice this beside a pin, which is a small part of the start itself.
constexpr double justifying_seconds = 0.02;

}  // namespace

Needs needs_of(Work::Kind kind) {
  using Kind = Work::Kind;
  Needs needs;
  needs.add(Component::cuda);
  if (kind == Kind::product || kind == Kind::inverse || kind == Kind::factorisation)
    needs.add(Component::blas);
  if (kind == Kind::factorisation) needs.add(Component::solver);
  if (kind == Kind::transform) needs.add(Component::fft);
  return needs;
}

StartUp::Inquiry StartUp::inquire_about_card(double cpu_seconds) {
  if (cpu_seconds < shortest_movable_seconds) return Inquiry::none;
  const bool has_asked = seconds_before_card_ >= justifying_seconds;
  seconds_before_card_ += cpu_seconds;
  knows_card_ = seconds_before_card_ >= justifying_seconds + inquiry_seconds;
  if (knows_card_) return Inquiry::wait;
  return !has_asked && seconds_before_card_ >= justifying_seconds ? Inquiry::begin : Inquiry::none;
}

bool StartUp::repays_start(double saved_seconds) {
  forgone_seconds_ += saved_seconds;
  return has_begun(Component::cuda) || forgone_seconds_ >= justifying_seconds;
}

double StartUp::time_left() const { return std::max(std::ranges::max(ready_at_).value_or(0) - now_, 0.0); }

StartUp::Times StartUp::ready_if_begun(const Needs& needs, const StartCosts& costs) const {
  Times times = ready_at_;
  const auto follow = [&](Component component, double seconds, Component earlier) {
    std::optional<double>& time = times[static_cast<std::size_t>(component)];
    if (needs.has(component) && !time)
      time = std::max(now_, times[static_cast<std::size_t>(earlier)].value_or(now_)) + seconds;
  };
  follow(Component::cuda, costs.cuda, Component::cuda);
  follow(Component::blas, costs.blas, Component::cuda);
  follow(Component::solver, costs.solver, Component::blas);
  follow(Component::fft, costs.fft, Component::cuda);
  return times;
}

double StartUp::compiled_if_begun(const Needs& needs, const StartCosts& costs) const {
  if (needs.kernels == 0) return now_;
  const auto found = compiled_at_.find(needs.program);
  return found != compiled_at_.end() ? found->second
                                     : std::max(now_, compiler_free_at_) + needs.kernels * costs.compilation;
}

double StartUp::wait_for(const Needs& needs, const StartCosts& costs) const {
  const Times times = ready_if_begun(needs, costs);
  double ready = std::max(now_, compiled_if_begun(needs, costs));
  for (std::size_t i = 0; i < component_count; ++i) {
    if (needs.components[i]) ready = std::max(ready, times[i].value_or(now_));
  }
  return ready - now_;
}

Needs StartUp::begin(const Needs& needs, const StartCosts& costs) {
  Needs begun = needs;
  for (std::size_t i = 0; i < component_count; ++i)
    begun.components[i] = needs.components[i] && !ready_at_[i];
  ready_at_ = ready_if_begun(needs, costs);
  if (needs.kernels > 0 && compiled_at_.try_emplace(needs.program, compiled_if_begun(needs, costs)).second) {
    compiler_free_at_ = std::max(now_, compiler_free_at_) + costs.compilation / costs.parallel_compilations;
  } else {
    begun.kernels = 0;
  }
  return begun;
}

void StartUp::note_ready(const Needs& needs) {
  knows_card_ = true;
  for (std::size_t i = 0; i < component_count; ++i) {
    if (needs.components[i]) ready_at_[i] = 0;
  }
  if (needs.kernels > 0) compiled_at_[needs.program] = 0;
}

}  // namespace ambidex::engine
