// Making arrays from nothing but shapes and numbers.
#include <string>

#include "bind.hpp"

namespace ambidex::python {
namespace {

using MaybeType = std::optional<DType>;

template <int Value>
void bind_constant(nb::module_& module, const std::string& name, const std::string& contents) {
  module.def(name.c_str(), bound(+[](const Shape& shape, MaybeType dtype, OnDevice) {
               return full(shape, Value, dtype.value_or(DType::float64));
             }),
             "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
             ("An array of " + contents + ".").c_str());
  module.def((name + "_like").c_str(),
             bound(+[](const Array& x, MaybeType dtype, OnDevice) { return full_like(x, Value, dtype); }),
             "x"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
             ("An array with the shape and type of x, of " + contents + ".").c_str());
}

/// A NumPy scalar or an array brings its own type, and an array is broadcast.
Array filled(const Shape& shape, const Operand& value, MaybeType dtype, OnDevice /*device*/) {
  if (const Scalar* number = value.scalar()) return full(shape, *number, dtype);
  return broadcast_to(astype(*value.array(), dtype.value_or(value.array()->dtype())), shape);
}

Array filled_like(const Array& x, const Operand& value, MaybeType dtype, OnDevice device) {
  return filled(x.shape(), value, dtype.value_or(x.dtype()), device);
}

Array counted(Scalar start, std::optional<Scalar> stop, Scalar step, MaybeType dtype, OnDevice /*device*/) {
  return stop ? arange(start, *stop, step, dtype) : arange(0, start, step, dtype);
}

Array spaced(Scalar start, Scalar stop, std::int64_t count, MaybeType dtype, OnDevice /*device*/,
             bool endpoint) {
  return linspace(start, stop, count, dtype, endpoint);
}

Array identity(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, MaybeType dtype,
               OnDevice /*device*/) {
  return eye(rows, columns.value_or(rows), k, dtype.value_or(DType::float64));
}

nb::typed<nb::list, ArrayObject> grids(const nb::args& arrays, std::string_view indexing) {
  if (indexing != "xy" && indexing != "ij")
    throw ValueError("meshgrid: indexing is '" + std::string(indexing) + "', not 'xy' or 'ij'");
  const auto vectors = convert<std::vector<Array>>(arrays);
  const GridIndexing order = indexing == "xy" ? GridIndexing::xy : GridIndexing::ij;
  return nb::borrow<nb::typed<nb::list, ArrayObject>>(
      nb::list(compute(is_small(vectors), [&] { return meshgrid(vectors, order); })));
}

}  // namespace

void bind_creation(nb::module_& module) {
  bind_constant<0>(module, "empty", "elements that are still to be written");
  bind_constant<0>(module, "zeros", "zeros");
  bind_constant<1>(module, "ones", "ones");
  const auto dtype = "dtype"_a = nb::none();
  const auto device = "device"_a = nb::none();
  module.def("full", bound(filled), "shape"_a, "fill_value"_a, dtype, nb::kw_only(), device,
             "An array of one value.");
  module.def("full_like", bound(filled_like), "x"_a, "fill_value"_a, dtype, nb::kw_only(), device,
             "An array with the shape and type of x, of one value.");
  module.def("arange", bound(counted), "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtype, nb::kw_only(),
             device,
             "start, start + step, ... short of stop. A lone bound is the stop, and counting starts at 0.");
  module.def("linspace", bound(spaced), "start"_a, "stop"_a, "num"_a, nb::kw_only(), dtype, device,
             "endpoint"_a = true,
             "`num` evenly spaced values from start to exactly stop, or to one step short of it.");
  module.def("eye", bound(identity), "n_rows"_a, "n_cols"_a = nb::none(), "k"_a = 0, dtype, nb::kw_only(),
             device, "A matrix with ones on diagonal k, which is above the main one when positive.");
  module.def("meshgrid", grids, "arrays"_a, "indexing"_a = "xy",
             nb::sig("def meshgrid(*arrays: ArrayLike, indexing: str = 'xy') -> list[Array]"),
             "For each vector, its values at every point of the grid that they span.");
  module.def("tril", bound(tril), "x"_a, "k"_a = 0, "Each matrix with zeros above diagonal k.");
  module.def("triu", bound(triu), "x"_a, "k"_a = 0, "Each matrix with zeros below diagonal k.");
}

}  // namespace ambidex::python
