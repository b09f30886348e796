// The public Fourier transforms. The axes to transform are moved to the end and packed, so that a back end
// sees only dense blocks.
#include "ambidex/fft.hpp"

#include <algorithm>
#include <cmath>

#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "engine/record/evaluate.hpp"
#include "engine/runtime/execute.hpp"
#include "ops/manipulation/padding.hpp"
#include "ops/operands.hpp"

namespace ambidex::fft {
namespace {

using Kind = backend::Transform::Kind;

DType complex_type(DType dtype) { return result_type(dtype, DType::complex64); }

/// A transform with its arguments checked. The real kinds halve the last of `axes`.
struct Request {
  std::string_view name;
  Kind kind;
  Shape axes = {};
  Shape lengths = {};
};

Shape last_axes(std::size_t rank, std::size_t count) {
  Shape axes;
  for (std::size_t axis = rank - count; axis < rank; ++axis) axes.push_back(static_cast<std::int64_t>(axis));
  return axes;
}

/// Transforms the last axes.
class TransformBlocks : public engine::Primitive {
 public:
  TransformBlocks(std::string_view name, const engine::Work& work, backend::Transform call)
      : Primitive(name, work), call_(std::move(call)) {}

  backend::Status run(const backend::Backend& backend, std::span<const backend::View> inputs,
                      const backend::View& result) const override {
    backend::Transform call = call_;
    call.input = inputs[0].data;
    call.output = result.data;
    return backend.signals.transform(call);
  }

 private:
  backend::Transform call_;
};

/// One call to a back end, for a request of a few axes.
Array transform_blocks(const Request& request, const Array& x) {
  const std::size_t rank = x.shape().size();
  const Shape places = last_axes(rank, request.axes.size());
  const Array moved = request.axes == places ? x : moveaxis(x, request.axes, places);
  const Shape batch = drop_last(moved.shape(), places.size());
  backend::Transform call = {
      request.kind, real_type(x.dtype()), element_count(batch), request.lengths, nullptr, nullptr};
  const bool to_real = request.kind == Kind::to_real;
  const Shape wanted = joined(batch, to_real ? call.spectrum() : call.lengths);
  const Array input =
      to_real || wanted != moved.shape() ? ops::embedded(moved, wanted, Shape::filled(rank, 0)) : moved;
  const Shape shape = joined(batch, to_real ? call.lengths : call.spectrum());
  const DType dtype = to_real ? call.precision : complex_type(x.dtype());

  const auto points = static_cast<double>(element_count(call.lengths));
  const double bytes = static_cast<double>(engine::node_of(input).bytes()) +
                       static_cast<double>(element_count(shape)) * static_cast<double>(itemsize(dtype));
  const double flops =
      (call.is_real() ? 2.5 : 5) * static_cast<double>(call.count) * points * std::log2(points);
  const engine::Work work = {engine::Work::Kind::transform, x.dtype(),
                             bytes * static_cast<double>(places.size()), flops};
  const Array result =
      engine::apply(std::make_unique<TransformBlocks>(request.name, work, call), dtype, shape, input);
  // A transform to real values destroys its input, which is our own copy. So it could not be tried again
  // later.
  if (to_real) engine::stored(result);
  return request.axes == places ? result : moveaxis(result, places, request.axes);
}

/// The request without the axes from `first` to below `last`, which a transform of `kind` then does.
Request split_off(Request& request, Kind kind, std::size_t first, std::size_t last) {
  Request part = {request.name, kind};
  for (std::size_t i = first; i < last; ++i) {
    part.axes.push_back(request.axes[first]);
    part.lengths.push_back(request.lengths[first]);
    request.axes.erase(first);
    request.lengths.erase(first);
  }
  return part;
}

/// For a non-empty array of the type that the kind takes.
Array transform_unscaled(Request request, Array x) {
  const bool from_real = request.kind == Kind::from_real;
  const bool to_real = request.kind == Kind::to_real;
  const Kind plain = from_real || request.kind == Kind::forward ? Kind::forward : Kind::backward;
  // A transform of one point changes nothing.
  const bool halves_nothing = (from_real || to_real) && request.lengths.back() == 1;
  for (std::size_t i = request.axes.size(); i-- > 0;) {
    if (request.lengths[i] > 1) continue;
    Shape shape = x.shape();
    shape[split_off(request, plain, i, i + 1).axes[0]] = 1;
    if (shape != x.shape()) x = ops::embedded(x, shape, Shape::filled(shape.size(), 0));
  }
  if (halves_nothing) {
    request.kind = plain;
    x = transform_unscaled(request, ops::cast(x, complex_type(x.dtype())));
    return to_real ? real(std::move(x)) : x;
  }
  if (request.axes.empty()) return x;
  if (request.axes.size() <= backend::most_transform_axes) return transform_blocks(request, x);
  const Request others = split_off(request, plain, 0, request.axes.size() - backend::most_transform_axes);
  if (to_real) return transform_blocks(request, transform_unscaled(others, std::move(x)));
  return transform_unscaled(others, transform_blocks(request, x));
}

Shape checked_axes(std::string_view name, const Array& x, const std::optional<Shape>& lengths,
                   const Axes& axes) {
  const std::size_t rank = x.shape().size();
  axis_mask(name, axes, rank);
  Shape list = axes.list().value_or(last_axes(rank, lengths ? std::min(lengths->size(), rank) : rank));
  for (std::int64_t& axis : list) axis = static_cast<std::int64_t>(normalize_axis(name, axis, rank));
  if (lengths && lengths->size() != list.size()) {
    throw ShapeError(text("{}: lengths {} do not match axes {} of shape {}. Give one for each axis", name,
                          to_string(*lengths), to_string(list), to_string(x.shape())));
  }
  return list;
}

Request checked_request(std::string_view name, Kind kind, const Array& x, const std::optional<Shape>& lengths,
                        const Axes& axes) {
  Request request = {name, kind, checked_axes(name, x, lengths, axes)};
  if (kind == Kind::from_real && is_complex(x.dtype())) {
    ops::refuse_type(name, x.dtype(), "Take real() first, or use the transform for complex signals");
  }
  if (request.axes.empty() && (kind == Kind::from_real || kind == Kind::to_real)) {
    throw AxisError(text("{}: there is no axis to transform in shape {}", name, to_string(x.shape())));
  }
  for (std::size_t i = 0; i < request.axes.size(); ++i) {
    const std::int64_t extent = x.shape()[request.axes[i]];
    const std::int64_t own =
        kind == Kind::to_real && i + 1 == request.axes.size() ? 2 * (extent - 1) : extent;
    request.lengths.push_back(lengths && (*lengths)[i] != -1 ? (*lengths)[i] : own);
    if (request.lengths[i] < 1) {
      throw ShapeError(text("{}: axis {} of shape {} would have {} points. Give a length of at least 1", name,
                            request.axes[i], to_string(x.shape()), request.lengths[i]));
    }
  }
  return request;
}

Array transform(std::string_view name, Kind kind, const Array& x, const std::optional<Shape>& lengths,
                const Axes& axes, Norm norm) {
  const Request request = checked_request(name, kind, x, lengths, axes);
  Shape shape = x.shape();
  for (std::size_t i = 0; i < request.axes.size(); ++i) shape[request.axes[i]] = request.lengths[i];
  checked_count(name, shape);
  const DType precision = real_type(ops::mean_type(x.dtype()));
  if (x.size() == 0) {
    if (kind == Kind::from_real) shape[request.axes.back()] = request.lengths.back() / 2 + 1;
    return zeros(shape, kind == Kind::to_real ? precision : complex_type(precision));
  }
  Array result = transform_unscaled(
      request, ops::cast(x, kind == Kind::from_real ? precision : complex_type(precision)));
  const auto points = static_cast<double>(element_count(request.lengths));
  const bool is_forward = kind == Kind::forward || kind == Kind::from_real;
  if (points == 1 || norm == (is_forward ? Norm::backward : Norm::forward)) return result;
  return std::move(result) * (1 / (norm == Norm::ortho ? std::sqrt(points) : points));
}

Array transform_axis(std::string_view name, Kind kind, const Array& x, std::optional<std::int64_t> n,
                     int axis, Norm norm) {
  if (n && *n < 1) throw ShapeError(text("{}: the length is {}, but must be at least 1", name, *n));
  return transform(name, kind, x, n ? std::optional(Shape{*n}) : std::nullopt, axis, norm);
}

Norm opposite(Norm norm) {
  if (norm == Norm::ortho) return norm;
  return norm == Norm::forward ? Norm::backward : Norm::forward;
}

void check_sampling(std::string_view name, std::int64_t n, double spacing, DType dtype) {
  if (n < 1) throw ValueError(text("{}: the number of samples is {}, but must be at least 1", name, n));
  if (spacing == 0 || !std::isfinite(spacing)) {
    throw ValueError(text("{}: the spacing is {}, but must be finite and not zero", name, spacing));
  }
  if (!is_real_floating(dtype)) ops::refuse_type(name, dtype, "Ask for float32 or float64");
}

Array shift_by_half(std::string_view name, const Array& x, const Axes& axes, int direction) {
  const Shape list = checked_axes(name, x, std::nullopt, axes);
  Shape shifts;
  for (const std::int64_t axis : list) shifts.push_back(direction * (x.shape()[axis] / 2));
  return roll(x, shifts, list);
}

}  // namespace

Array fft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return transform_axis("fft", Kind::forward, x, n, axis, norm);
}

Array ifft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return transform_axis("ifft", Kind::backward, x, n, axis, norm);
}

Array rfft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return transform_axis("rfft", Kind::from_real, x, n, axis, norm);
}

Array irfft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return transform_axis("irfft", Kind::to_real, x, n, axis, norm);
}

Array hfft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return transform_axis("hfft", Kind::to_real, conj(x), n, axis, opposite(norm));
}

Array ihfft(const Array& x, std::optional<std::int64_t> n, int axis, Norm norm) {
  return conj(transform_axis("ihfft", Kind::from_real, x, n, axis, opposite(norm)));
}

Array fftn(const Array& x, const std::optional<Shape>& lengths, const Axes& axes, Norm norm) {
  return transform("fftn", Kind::forward, x, lengths, axes, norm);
}

Array ifftn(const Array& x, const std::optional<Shape>& lengths, const Axes& axes, Norm norm) {
  return transform("ifftn", Kind::backward, x, lengths, axes, norm);
}

Array rfftn(const Array& x, const std::optional<Shape>& lengths, const Axes& axes, Norm norm) {
  return transform("rfftn", Kind::from_real, x, lengths, axes, norm);
}

Array irfftn(const Array& x, const std::optional<Shape>& lengths, const Axes& axes, Norm norm) {
  return transform("irfftn", Kind::to_real, x, lengths, axes, norm);
}

Array fftfreq(std::int64_t n, double spacing, DType dtype) {
  check_sampling("fftfreq", n, spacing, dtype);
  const Array terms = arange(n);
  return astype(where(terms < n - n / 2, terms, terms - n) / (static_cast<double>(n) * spacing), dtype);
}

Array rfftfreq(std::int64_t n, double spacing, DType dtype) {
  check_sampling("rfftfreq", n, spacing, dtype);
  return astype(arange(n / 2 + 1) / (static_cast<double>(n) * spacing), dtype);
}

Array fftshift(const Array& x, const Axes& axes) { return shift_by_half("fftshift", x, axes, 1); }

Array ifftshift(const Array& x, const Axes& axes) { return shift_by_half("ifftshift", x, axes, -1); }

}  // namespace ambidex::fft
