// What ambidex/fft.py wraps.
#include <string>

#include "bind.hpp"

namespace ambidex::python {
namespace {

using MaybeName = std::optional<std::string_view>;

fft::Norm parse_norm(MaybeName name) {
  if (!name || name == "backward") return fft::Norm::backward;
  if (name == "ortho") return fft::Norm::ortho;
  if (name == "forward") return fft::Norm::forward;
  throw ValueError("fft: norm is '" + std::string(*name) + "', not 'backward', 'ortho' or 'forward'");
}

// A small array may be padded to any length, so these always release the GIL when they are given one.

template <auto Function>
Result along_one_axis(Given<Array> given, std::optional<std::int64_t> n, int axis, MaybeName norm) {
  const Array x = given.get();
  return compute(!n && is_small(x), [&] { return Function(x, n, axis, parse_norm(norm)); });
}

template <auto Function>
Result along_axes(Given<Array> given, Given<std::optional<Shape>> s, Given<Axes> given_axes, MaybeName norm) {
  const Array x = given.get();
  const std::optional<Shape> lengths = s.get();
  const Axes axes = given_axes.get();
  return compute(!lengths && is_small(x), [&] { return Function(x, lengths, axes, parse_norm(norm)); });
}

template <auto Function>
Array frequencies(std::int64_t n, double spacing, std::optional<DType> dtype, OnDevice /*device*/) {
  return Function(n, spacing, dtype.value_or(DType::float64));
}

}  // namespace

void bind_fft(nb::module_& module) {
  const auto norm = "norm"_a = nb::none();
  const auto one_axis = [&](const char* name, auto function) {
    module.def(name, function, "x"_a, "n"_a = nb::none(), "axis"_a = -1, norm);
  };
  one_axis("_fft", along_one_axis<fft::fft>);
  one_axis("_ifft", along_one_axis<fft::ifft>);
  one_axis("_rfft", along_one_axis<fft::rfft>);
  one_axis("_irfft", along_one_axis<fft::irfft>);
  one_axis("_hfft", along_one_axis<fft::hfft>);
  one_axis("_ihfft", along_one_axis<fft::ihfft>);
  const auto axes = "axes"_a = nb::none();
  const auto many_axes = [&](const char* name, auto function) {
    module.def(name, function, "x"_a, "s"_a = nb::none(), axes, norm);
  };
  many_axes("_fftn", along_axes<fft::fftn>);
  many_axes("_ifftn", along_axes<fft::ifftn>);
  many_axes("_rfftn", along_axes<fft::rfftn>);
  many_axes("_irfftn", along_axes<fft::irfftn>);
  const auto dtype = "dtype"_a = nb::none();
  const auto device = "device"_a = nb::none();
  module.def("_fftfreq", bound(frequencies<fft::fftfreq>), "n"_a, "d"_a, dtype, device);
  module.def("_rfftfreq", bound(frequencies<fft::rfftfreq>), "n"_a, "d"_a, dtype, device);
  module.def("_fftshift", bound(fft::fftshift), "x"_a, axes);
  module.def("_ifftshift", bound(fft::ifftshift), "x"_a, axes);
}

}  // namespace ambidex::python
