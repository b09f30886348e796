// Joining and repeating. The rearrangements that give views are in views.cpp.
#include "bind.hpp"

namespace ambidex::python {

void bind_manipulation(nb::module_& module) {
  module.def("concat", bound(concat), "arrays"_a, "axis"_a.none() = 0,
             "Joins arrays along an axis that they have. With axis=None they are flattened first.");
  module.def("stack", bound(stack), "arrays"_a, "axis"_a = 0, "Joins arrays of one shape along a new axis.");
  module.def(
      "roll", bound(roll), "x"_a, "shift"_a, "axis"_a = nb::none(),
      "Moves elements onwards along axes, or in the flattened array. Those that leave return at the start.");
  module.def("repeat", bound(repeat), "x"_a, "repeats"_a, "axis"_a = nb::none(),
             "Repeats each slice along an axis, or each element, by one count or by a count for each.");
  module.def("_pad",
             bound(+[](const Array& x, const Shape& before, const Shape& after, int mode, Scalar value) {
               return pad(x, before, after, static_cast<PadMode>(mode), value);
             }));
  module.def("tile", bound(tile), "x"_a, "repetitions"_a, "Repeats the whole of x along each axis.");
}

}  // namespace ambidex::python
