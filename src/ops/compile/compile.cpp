#include "ambidex/compile.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/graph/lock.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/record/replay.hpp"
#include "engine/runtime/calls.hpp"
#include "ops/operands.hpp"

namespace ambidex {

struct Recording::State {
  engine::Tape tape;
};

struct Recorder::State {
  std::vector<Array> arguments;
  std::optional<engine::Recorder> recorder;

  engine::Recorder& open() {
    if (!recorder || engine::Recorder::open() != &*recorder)
      throw CompileError("compile: the recording has ended, or belongs to another thread");
    return *recorder;
  }
};

Recorder::Recorder(std::span<const Array> arguments) : state_(std::make_unique<State>()) {
  engine::evaluate(arguments);
  for (const Array& given : arguments)
    state_->arguments.push_back(engine::fills_buffer(engine::node_of(given)) ? given : engine::packed(given));
  state_->recorder.emplace(state_->arguments, [](const Array& x, const Strides& strides) {
    return engine::copy_under(engine::runtime(), x, strides, current_device());
  });
}

Recorder::~Recorder() = default;

std::span<Array> Recorder::arguments() { return state_->arguments; }

Array Recorder::number(const Scalar& value, std::optional<DType> dtype) {
  return state_->open().add_number(value, dtype.value_or(default_dtype(value)), !dtype);
}

Recording Recorder::finish(std::span<const Array> results) {
  engine::Recorder& recorder = state_->open();
  std::vector<Array> all = std::move(state_->arguments);
  all.insert(all.end(), results.begin(), results.end());
  std::ranges::for_each(all, engine::refuse_if_captured);
  engine::evaluate(all);
  // Each replay hands out the same constant, so that must not be memory that others can change.
  for (Array& result : all) result = engine::is_exposed(result) ? engine::packed_copy(result) : result;
  Recording recording;
  recording.state_ = std::make_shared<Recording::State>(std::move(recorder).finish(all));
  state_->recorder.reset();
  return recording;
}

std::optional<std::vector<Array>> Recording::replay(std::span<Array* const> arguments,
                                                    std::span<const Scalar> numbers) const {
  if (state_ == nullptr || is_recording())
    throw CompileError("replay: the recording is empty, or this thread is making another");
  engine::Tape& tape = state_->tape;
  if (arguments.size() != tape.arguments.size() || numbers.size() != tape.number_count) {
    throw ValueError(text("replay: the recording takes {} arrays and {} numbers, not {} and {}",
                          tape.arguments.size(), tape.number_count, arguments.size(), numbers.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const engine::Tape::Place& recorded = tape.arguments[i];
    if (arguments[i]->shape() == recorded.layout.shape && arguments[i]->dtype() == recorded.dtype) continue;
    throw ValueError(text("replay: array {} was recorded as {} {}, but is {} {}", i,
                          to_string(recorded.layout.shape), to_string(recorded.dtype),
                          to_string(arguments[i]->shape()), to_string(arguments[i]->dtype())));
  }
  return engine::replay(tape, arguments, numbers);
}

bool is_recording() { return engine::current_tape() != 0; }

bool is_weak(const Array& x) { return engine::node_of(x).is_weak; }

std::vector<Array> detail::Recordings::run(std::span<Array* const> arguments, std::span<const Scalar> numbers,
                                           const Body& body) {
  constexpr std::size_t most_recordings = 32;
  std::vector<std::pair<DType, Shape>> signature;
  for (Array* argument : arguments) {
    if (std::ranges::count(arguments, argument) > 1)
      throw ValueError(
          "compile: one array is passed twice, and may be changed. Pass a const reference or a copy");
    signature.emplace_back(argument->dtype(), argument->shape());
  }
  const auto known = std::ranges::find(entries_, signature, &Entry::signature);
  if (known != entries_.end() && !is_recording()) {
    if (auto results = known->recording.replay(arguments, numbers)) return std::move(*results);
    entries_.erase(known);
  }

  std::vector<Array> values;
  for (const Array* argument : arguments) values.push_back(*argument);
  std::vector<Array> number_arrays;
  if (is_recording()) {  // It becomes part of the function that calls it.
    for (const Scalar& number : numbers) number_arrays.push_back(ops::weak_constant(number));
    std::vector<Array> results = body(values, number_arrays);
    for (std::size_t i = 0; i < values.size(); ++i) *arguments[i] = std::move(values[i]);
    return results;
  }
  Recording recording;
  {
    Recorder recorder(std::exchange(values, {}));
    for (const Scalar& number : numbers) number_arrays.push_back(recorder.number(number));
    recording = recorder.finish(body(recorder.arguments(), number_arrays));
  }
  if (entries_.size() == most_recordings) entries_.erase(entries_.begin());
  entries_.push_back({std::move(signature), recording});
  return recording.replay(arguments, numbers).value();
}

}  // namespace ambidex
