// What ambidex/signal.py wraps.
#include <string>

#include "bind.hpp"

namespace ambidex::python {
namespace {

using ambidex::signal::Conv2dOptions;
using ambidex::signal::Method;
using ambidex::signal::Mode;
using ambidex::signal::Pair;

Mode parse_mode(std::string_view name) {
  if (name == "full") return Mode::full;
  if (name == "same") return Mode::same;
  if (name == "valid") return Mode::valid;
  throw ValueError("convolution: mode is '" + std::string(name) + "', not 'full', 'same' or 'valid'");
}

Method parse_method(std::string_view name) {
  if (name == "auto") return Method::automatic;
  if (name == "direct") return Method::direct;
  if (name == "unrolled") return Method::unrolled;
  if (name == "fft") return Method::fft;
  throw ValueError("convolution: method is '" + std::string(name) +
                   "', not 'auto', 'direct', 'unrolled' or 'fft'");
}

Pair to_pair(const char* role, const Shape& numbers) {
  if (numbers.size() != 1 && numbers.size() != 2) {
    throw ValueError(std::string(role) + ": " + to_string(numbers) + " is neither one number nor two");
  }
  return {numbers[0], numbers.back()};
}

std::optional<Pair> to_stride(const std::optional<Shape>& numbers) {
  return numbers ? std::optional(to_pair("stride", *numbers)) : std::nullopt;
}

template <auto Function>
Array in_mode(const Array& x, const Array& filter, std::string_view mode, std::string_view method) {
  return Function(x, filter, parse_mode(mode), parse_method(method));
}

template <auto Function, class... Leading>
Array with_options(const Leading&... leading, const Shape& stride, const Shape& padding,
                   std::string_view method) {
  return Function(leading..., Conv2dOptions{to_pair("stride", stride), to_pair("padding", padding),
                                            parse_method(method)});
}

template <auto Function, class... Leading>
Array with_window(const Leading&... leading, const Shape& window, const std::optional<Shape>& stride) {
  return Function(leading..., to_pair("window", window), to_stride(stride));
}

}  // namespace

void bind_signal(nb::module_& module) {
  namespace sg = ambidex::signal;
  module.def("_convolve", bound(&in_mode<sg::convolve>));
  module.def("_correlate", bound(&in_mode<sg::correlate>));
  constexpr auto conv2d = &with_options<sg::conv2d, Array, Array>;
  constexpr auto input_gradient = &with_options<sg::conv2d_input_gradient, Array, Array, Shape>;
  constexpr auto weight_gradient = &with_options<sg::conv2d_weight_gradient, Array, Array, Shape>;
  module.def("_conv2d", bound(conv2d));
  module.def("_conv2d_input_gradient", bound(input_gradient));
  module.def("_conv2d_weight_gradient", bound(weight_gradient));
  constexpr auto max_pool = &with_window<sg::max_pool2d, Array>;
  constexpr auto mean_pool = &with_window<sg::mean_pool2d, Array>;
  constexpr auto max_gradient = &with_window<sg::max_pool2d_gradient, Array, Array>;
  constexpr auto mean_gradient = &with_window<sg::mean_pool2d_gradient, Array, Shape>;
  const auto stride = "stride"_a = nb::none();
  module.def("_max_pool2d", bound(max_pool), "x"_a, "window"_a, stride);
  module.def("_mean_pool2d", bound(mean_pool), "x"_a, "window"_a, stride);
  module.def("_max_pool2d_gradient", bound(max_gradient), "gradient"_a, "x"_a, "window"_a, stride);
  module.def("_mean_pool2d_gradient", bound(mean_gradient), "gradient"_a, "shape"_a, "window"_a, stride);
}

}  // namespace ambidex::python
