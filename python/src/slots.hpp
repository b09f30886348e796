// Python reaches a method such as `__add__` through a look-up and nanobind's dispatch, which together cost
// more than a small operation does. So the commonest cases have a shorter way, straight from the type's
// slots.
#pragma once

#include "call.hpp"

namespace ambidex::python {

/// What `quick` gives, or else what `general` does. `quick` gives nothing for a case that it leaves alone,
/// and changes nothing if it throws: the general way then meets the same error, and translates it.
template <class Quick, class General>
PyObject* quick_or_general(const Quick& quick, const General& general) noexcept {
  try {
    if (nb::object result = quick()) return result.release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception&) {
    // See above. An interrupt has set its own exception.
  }
  return PyErr_Occurred() != nullptr ? nullptr : general();
}

inline PyTypeObject& type_object(nb::handle type) { return *reinterpret_cast<PyTypeObject*>(type.ptr()); }

}  // namespace ambidex::python
