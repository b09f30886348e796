// The whole loop is one graph of element-wise work, from the state before a round to the state after it. An
// element that has finished keeps its state, so a back end only has to repeat the graph while any is active.
#include "ambidex/iterate.hpp"

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "ambidex/reduction.hpp"
#include "ambidex/sorting.hpp"
#include "ambidex/statistics.hpp"
#include "base/text.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/loop.hpp"
#include "ops/elementwise/loop_trace.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

class LoopTrace {
 public:
  explicit LoopTrace(const Shape& shape) : shape_(shape) {
    if (current != nullptr) throw ValueError("iterate: a step cannot call iterate. Merge the two loops");
    step_number = engine::loop_variable({}, steps);
    current = this;
  }
  ~LoopTrace() { current = nullptr; }
  LoopTrace(const LoopTrace&) = delete;
  LoopTrace& operator=(const LoopTrace&) = delete;

  void require_fit(const Array& x, const std::string& role) const {
    if (broadcasts_to(x.shape(), shape_)) return;
    throw ShapeError(text("iterate: {} has shape {}, which does not broadcast to the state's shape {}", role,
                          to_string(x.shape()), to_string(shape_)));
  }

  /// Where the checks since the last call fail among `subjects`, `faults` gets their number from 1.
  void settle_checks(const Array& subjects, Array& faults) {
    for (; settled_ < checks.size(); ++settled_) {
      require_fit(checks[settled_].first, "an index or a parameter");
      faults = where(subjects & (faults == 0) & !checks[settled_].first, settled_ + 1, faults);
    }
  }

  static inline thread_local LoopTrace* current = nullptr;
  const Shape shape_;
  const Array steps = engine::packed_copy(zeros(shape_, DType::int64));
  Array step_number;
  std::vector<std::pair<Array, ops::DeferredError>> checks;

 private:
  std::size_t settled_ = 0;
};

std::vector<Array> checked_next(const LoopTrace& trace, const std::vector<Array>& state,
                                std::vector<Array> next) {
  if (next.size() != state.size())
    throw ValueError(
        text("iterate: the step returned {} arrays for a state of {}", next.size(), state.size()));
  for (std::size_t i = 0; i < next.size(); ++i) {
    trace.require_fit(next[i], text("result {} of the step", i));
    if (kind_rank(next[i].dtype()) > kind_rank(state[i].dtype())) {
      throw DTypeError(
          text("iterate: result {} of the step is {}, but its state is {}. Convert one with astype", i,
               to_string(next[i].dtype()), to_string(state[i].dtype())));
    }
    next[i] = ops::cast(std::move(next[i]), state[i].dtype());
  }
  return next;
}

void throw_first_fault(const std::vector<std::pair<Array, ops::DeferredError>>& checks, const Array& faults,
                       const Array& steps) {
  if (checks.empty() || !any(faults).item<bool>()) return;
  const auto place = argmax(faults != 0).item<std::int64_t>();
  const ops::DeferredError& error = checks[reshape(faults, {-1})[place].item<std::size_t>() - 1].second;
  const std::string message = text("iterate: element {}, after {} steps: {}", place,
                                   reshape(steps, {-1})[place].item<std::int64_t>(), error.message);
  if (error.is_about_index) throw IndexError(message);
  throw ValueError(message);
}

}  // namespace

std::optional<Array> ops::traced_step_number() {
  return LoopTrace::current != nullptr ? std::optional(LoopTrace::current->step_number) : std::nullopt;
}

bool ops::defer_check(const Array& holds, DeferredError error) {
  if (LoopTrace::current == nullptr || !engine::node_of(holds).varies) return false;
  LoopTrace::current->checks.emplace_back(holds, std::move(error));
  return true;
}

Iterated iterate(const std::function<std::vector<Array>(const std::vector<Array>&)>& step,
                 const std::vector<Array>& state, std::int64_t max_steps,
                 const std::function<Array(const std::vector<Array>&)>& until) {
  if (state.empty() || !step) throw ValueError("iterate: give a step, and at least one array of state");
  if (max_steps < 0) throw ValueError(text("iterate: max_steps is {}, but cannot be negative", max_steps));
  Shape shape;
  for (const Array& x : state) shape = broadcast("iterate", shape, x.shape());
  std::optional<LoopTrace> trace(std::in_place, shape);
  Iterated result = {{}, trace->steps, engine::blank_array(shape, DType::boolean)};
  const Array faults = engine::packed_copy(zeros(shape, DType::int32));
  std::vector<Array> variables;
  for (const Array& x : state) {
    result.state.push_back(engine::packed_copy(broadcast_to(x, shape)));
    variables.push_back(engine::loop_variable(shape, result.state.back()));
  }
  engine::Loop loop = {variables};
  const Array taken = loop.variables.emplace_back(engine::loop_variable(shape, result.steps));
  Array new_faults = loop.variables.emplace_back(engine::loop_variable(shape, faults));
  loop.variables.push_back(trace->step_number);

  const Array stop = until ? until(variables) : asarray(false);
  if (stop.dtype() != DType::boolean) ops::refuse_type("iterate", stop.dtype(), "`until` must give booleans");
  trace->require_fit(stop, "the result of `until`");
  trace->settle_checks(asarray(true), new_faults);
  Array active = (!stop) & (taken < max_steps);
  const std::vector<Array> next = checked_next(*trace, variables, step(variables));
  trace->settle_checks(active, new_faults);
  const auto checks = std::move(trace->checks);
  trace.reset();

  if (!checks.empty()) active = active & (new_faults == 0);
  loop.values = {active, stop, taken + ops::cast(active, DType::int64)};
  loop.targets = {engine::blank_array(shape, DType::boolean), result.stopped, result.steps};
  for (std::size_t i = 0; i < next.size(); ++i) {
    loop.values.push_back(where(active, next[i], variables[i]));
    loop.targets.push_back(result.state[i]);
  }
  if (!checks.empty()) {
    loop.values.push_back(new_faults);
    loop.targets.push_back(faults);
  }
  loop.most_rounds = max_steps;
  engine::run_loop(loop);
  throw_first_fault(checks, faults, result.steps);
  return result;
}

}  // namespace ambidex
