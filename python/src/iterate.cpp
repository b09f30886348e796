// What ambidex/_iterate.py wraps.
#include "bind.hpp"

namespace ambidex::python {
namespace {

/// The library calls back without the GIL.
std::vector<Array> call_on_state(nb::handle function, const std::vector<Array>& state) {
  const nb::gil_scoped_acquire gil;
  return convert<std::vector<Array>>(function(to_result(state)));
}

Results iterate_objects(nb::handle step, Given<std::vector<Array>> given, std::int64_t max_steps,
                        nb::handle until) {
  const std::vector<Array> initial = given.get();
  std::function<Array(const std::vector<Array>&)> stop;
  if (!until.is_none())
    stop = [&](const std::vector<Array>& state) { return call_on_state(until, state).at(0); };
  return compute(false, [&] {
    Iterated result = iterate([&](const std::vector<Array>& state) { return call_on_state(step, state); },
                              initial, max_steps, stop);
    result.state.insert(result.state.end(), {result.steps, result.stopped});
    return result.state;
  });
}

}  // namespace

void bind_iterate(nb::module_& module) {
  module.def("_iterate", iterate_objects, "step"_a, "state"_a, "max_steps"_a, "until"_a.none());
}

}  // namespace ambidex::python
