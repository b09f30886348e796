// NumPy's ufuncs, and the operators of NumPy's arrays, when an operand is one of our arrays.
//
//   a += x          writes the NumPy array a
//   a + x           is our operator, and gives an Array
//   numpy.add(a, x) is NumPy's function, and gives a NumPy array
//
// NumPy keeps an in-place operator to itself only if the other operand has `__array_ufunc__`, and then sends
// the last two cases there with the same arguments. They differ in one way: an operator looks the attribute
// up to see whether it is None, before the ufunc looks it up to call it. So the attribute is a descriptor
// that counts. A miscount could only change which kind of array holds the result.
#include <nanobind/stl/string_view.h>

#include <utility>

#include "bind.hpp"

namespace ambidex::python {
namespace {

/// Above that of NumPy's own classes. A subclass of higher priority keeps its operators.
constexpr double array_priority = 100;

/// The ufunc behind each binary operator, and the method of the right operand that stands in for it.
constexpr std::pair<const char*, const char*> reflected_methods[] = {{"add", "__radd__"},
                                                                     {"subtract", "__rsub__"},
                                                                     {"multiply", "__rmul__"},
                                                                     {"divide", "__rtruediv__"},
                                                                     {"floor_divide", "__rfloordiv__"},
                                                                     {"remainder", "__rmod__"},
                                                                     {"power", "__rpow__"},
                                                                     {"matmul", "__rmatmul__"},
                                                                     {"bitwise_and", "__rand__"},
                                                                     {"bitwise_or", "__ror__"},
                                                                     {"bitwise_xor", "__rxor__"},
                                                                     {"left_shift", "__rlshift__"},
                                                                     {"right_shift", "__rrshift__"},
                                                                     {"equal", "__eq__"},
                                                                     {"not_equal", "__ne__"},
                                                                     {"less", "__gt__"},
                                                                     {"less_equal", "__ge__"},
                                                                     {"greater", "__lt__"},
                                                                     {"greater_equal", "__le__"}};

/// The look-ups that one instruction of a Python program has made since the method was last called.
struct LookUps {
  const PyFrameObject* frame = nullptr;
  int instruction = 0;
  int count = 0;
};
thread_local LookUps look_ups;

void count_look_up() {
  PyFrameObject* const frame = PyEval_GetFrame();
  const int instruction = frame != nullptr ? PyFrame_GetLasti(frame) : 0;
  const bool is_repeated = frame == look_ups.frame && instruction == look_ups.instruction;
  look_ups = {frame, instruction, is_repeated ? look_ups.count + 1 : 1};
}

struct CountedMethod {
  nb::object function;
};

bool is_array(nb::handle object) { return as_array_object(object) != nullptr; }

nb::object on_host(nb::handle object) {
  return is_array(object) ? object.attr("__array__")() : nb::borrow(object);
}

/// NumPy's own work on snapshots of our arrays. It cannot write to one of those.
nb::object call_on_host(nb::handle ufunc, nb::handle method, const nb::args& inputs,
                        const nb::kwargs& options) {
  const auto refusal = [] {
    return DTypeError("NumPy cannot write to an ambidex array. Assign to it, or call ambidex.scatter_add");
  };
  if (method.equal(nb::str("at")) && is_array(inputs[0])) throw refusal();
  for (const nb::handle target : options.get("out", nb::tuple())) {
    if (is_array(target)) throw refusal();
  }
  nb::list arguments;
  for (const nb::handle input : inputs) arguments.append(on_host(input));
  nb::dict keywords;
  for (const auto [name, value] : options) keywords[name] = on_host(value);
  return ufunc.attr(method)(*arguments, **keywords);
}

}  // namespace

void bind_ufuncs(nb::module_& module, nb::class_<ArrayObject>& type) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  nb::dict reflections;
  for (const auto& [ufunc, method] : reflected_methods) reflections[numpy.attr(ufunc)] = type.attr(method);

  // The references are never given up, so that nothing is freed after the interpreter has gone.
  const auto dispatch = [table = reflections.release(), priority = nb::str("__array_priority__").release()](
                            nb::handle self, nb::handle ufunc, nb::handle method, const nb::args& inputs,
                            const nb::kwargs& options) {
    const bool is_operator = std::exchange(look_ups, {}).count > 1 && options.size() == 0 &&
                             inputs.size() == 2 && self.is(inputs[1]) && !is_array(inputs[0]) &&
                             nb::cast<std::string_view>(method) == "__call__";
    const nb::handle reflected = is_operator ? PyDict_GetItem(table.ptr(), ufunc.ptr()) : nullptr;
    if (reflected.is_valid() &&
        nb::cast<double>(nb::getattr(inputs[0], priority, nb::float_(array_priority))) < array_priority) {
      return reflected(self, inputs[0]);
    }
    return call_on_host(ufunc, method, inputs, options);
  };
  nb::class_<CountedMethod>(module, "_CountedMethod")
      .def(
          "__get__",
          [](const CountedMethod& method, nb::handle instance, nb::handle /*owner*/) {
            if (!instance.is_none()) return nb::steal(PyMethod_New(method.function.ptr(), instance.ptr()));
            count_look_up();
            return method.function;
          },
          "instance"_a.none(), "owner"_a = nb::none());
  type.attr("__array_ufunc__") = CountedMethod{nb::cpp_function(dispatch)};
  type.attr("__array_priority__") = array_priority;
}

}  // namespace ambidex::python
