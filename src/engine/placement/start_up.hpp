// A model of the GPU's start-up, which runs in the background while the CPU goes on working.
//
// Its clock is the predicted time of the work that has been placed so far, and never the real one. So the
// step at which the GPU takes over is the same in every run. If the GPU is not really ready by then, that
// step waits.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "engine/placement/profile.hpp"

namespace ambidex::engine {

/// What starts once for the whole process.
enum class Component { cuda, blas, solver, fft };
inline constexpr std::size_t component_count = 4;

/// What must be ready before some work can run on the GPU.
struct Needs {
  std::bitset<component_count> components;
  std::uint64_t program = 0;  ///< Identifies the kernels.
  int kernels = 0;            ///< How many it compiles, one after the other.

  bool has(Component component) const { return components[static_cast<std::size_t>(component)]; }
  void add(Component component) { components.set(static_cast<std::size_t>(component)); }
};

/// CUDA, and the libraries that work of this kind calls.
Needs needs_of(Work::Kind kind);

class StartUp {
 public:
  /// Moves the clock on by the predicted time of some work.
  void advance(double seconds) { now_ += seconds; }

  /// Counts work that the CPU is about to do while the card is unknown, and says what that justifies.
  enum class Inquiry { none, begin, wait };
  Inquiry inquire_about_card(double cpu_seconds);
  bool knows_card() const { return knows_card_; }

  /// Counts the time that work would have saved on a GPU that was ready. Returns whether starting is
  /// justified.
  bool repays_start(double saved_seconds);

  bool has_begun(Component component) const {
    return ready_at_[static_cast<std::size_t>(component)].has_value();
  }

  /// How long it is until every component that has begun is ready.
  double time_left() const;

  /// How long work would wait for its needs, if those that have not begun were begun now.
  double wait_for(const Needs& needs, const StartCosts& costs) const;

  /// Begins the needs that have not begun, and returns those.
  Needs begin(const Needs& needs, const StartCosts& costs);

  /// Notes needs that the program has waited for.
  void note_ready(const Needs& needs);

 private:
  using Times = std::array<std::optional<double>, component_count>;
  Times ready_if_begun(const Needs& needs, const StartCosts& costs) const;
  double compiled_if_begun(const Needs& needs, const StartCosts& costs) const;

  double now_ = 0;
  double seconds_before_card_ = 0;
  bool knows_card_ = false;
  double forgone_seconds_ = 0;
  Times ready_at_;
  std::unordered_map<std::uint64_t, double> compiled_at_;
  double compiler_free_at_ = 0;
};

}  // namespace ambidex::engine
