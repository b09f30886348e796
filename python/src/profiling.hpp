// The private functions behind _profiling.py.
#pragma once

#include "bind.hpp"

namespace ambidex::python {

void bind_profiling(nb::module_& module);

}  // namespace ambidex::python
