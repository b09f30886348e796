#include "ambidex/creation.hpp"

#include <cmath>

#include "ambidex/elementwise.hpp"
#include "ambidex/manipulation.hpp"
#include "base/text.hpp"
#include "engine/record/build.hpp"
#include "ops/operands.hpp"

namespace ambidex {
namespace {

__extension__ using Wide = __int128;

/// 0, 1, … below `count`.
Array counting(std::string_view operation, std::int64_t count) {
  checked_count(operation, {count});
  return engine::positions({{count}, {1}});
}

bool is_whole(const Scalar& number) { return !is_floating(default_dtype(number)); }

Wide whole_value(const Scalar& number) {
  if (const auto* large = std::get_if<std::uint64_t>(&number.value())) return *large;
  return encode("arange", number, DType::int64).as<std::int64_t>();
}

Scalar as_scalar(Wide value) {
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
}

[[noreturn]] void refuse_length(double length) {
  throw ValueError(
      text("arange: the arguments give a length of {}. Use finite bounds and a larger step", length));
}

Array whole_range(Wide start, Wide stop, Wide step, DType dtype) {
  const Wide length = std::max<Wide>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0);
  if (length > std::numeric_limits<std::int64_t>::max()) refuse_length(static_cast<double>(length));
  const auto count = static_cast<std::int64_t>(length);
  if (count == 0) return zeros({0}, dtype);
  const Wide last = start + (length - 1) * step;
  for (const Wide end : {start, last}) encode("arange", as_scalar(end), dtype);
  Array values = counting("arange", count);
  // Wrapping arithmetic gives the right bits for either sign.
  if (step != 1) values = std::move(values) * static_cast<std::int64_t>(step);
  if (start != 0) values = std::move(values) + static_cast<std::int64_t>(start);
  if (std::max(start, last) > std::numeric_limits<std::int64_t>::max())
    values = ops::cast(std::move(values), DType::uint64);
  return ops::cast(std::move(values), dtype);
}

/// For each element of the matrices of `x`, the number of its diagonal.
Array diagonal_numbers(std::string_view operation, const Array& x) {
  if (x.ndim() < 2)
    throw ShapeError(text("{}: shape {} has fewer than two axes", operation, to_string(x.shape())));
  return engine::positions({{*(x.shape().end() - 2), x.shape().back()}, {-1, 1}});
}

}  // namespace

Array generate(const Shape& shape, DType dtype, const std::function<void(void* data)>& fill) {
  checked_count("generate", shape);
  Array array = engine::blank_array(shape, dtype);
  engine::Buffer& buffer = *engine::node_of(array).buffer;
  fill(buffer.is_blank() ? buffer.allocate_on_host("generate") : buffer.address(Device::cpu));
  return array;
}

Array detail::copy_counted(const void* data, std::size_t count, DType dtype, const Shape& shape) {
  if (static_cast<std::size_t>(checked_count("asarray", shape)) != count) {
    throw ShapeError(text("asarray: {} values do not fill shape {}, which has {} elements", count,
                          to_string(shape), element_count(shape)));
  }
  return copy_from(data, dtype, shape);
}

void detail::throw_ragged(std::size_t row, std::size_t length, std::size_t expected) {
  throw ShapeError(text("asarray: row {} has {} values, but row 0 has {}", row, length, expected));
}

Array asarray(Scalar value, std::optional<DType> dtype) { return full({}, value, dtype); }

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype) {
  checked_count("full", shape);
  const DType type = dtype.value_or(default_dtype(value));
  return engine::constant(shape, type, encode("full", value, type));
}

Array zeros(const Shape& shape, DType dtype) {
  checked_count("zeros", shape);
  return full(shape, 0, dtype);
}

Array ones(const Shape& shape, DType dtype) {
  checked_count("ones", shape);
  return full(shape, 1, dtype);
}

Array full_like(const Array& x, Scalar value, std::optional<DType> dtype) {
  return full(x.shape(), value, dtype.value_or(x.dtype()));
}
Array zeros_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Array ones_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }

Array eye(std::int64_t n, DType dtype) { return eye(n, n, 0, dtype); }

Array eye(std::int64_t rows, std::int64_t columns, std::int64_t k, DType dtype) {
  checked_count("eye", {rows, columns});
  return ops::cast(engine::positions({{rows, columns}, {-1, 1}}) == k, dtype);
}

Array arange(Scalar stop, std::optional<DType> dtype) { return arange(0, stop, 1, dtype); }

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const auto real = [](const Scalar& number) {
    return encode("arange", number, DType::float64).as<double>();
  };
  if (real(step) == 0) throw ValueError("arange: the step is zero");
  if (is_whole(start) && is_whole(stop) && is_whole(step)) {
    return whole_range(whole_value(start), whole_value(stop), whole_value(step),
                       dtype.value_or(DType::int64));
  }
  const double span = real(stop) - real(start);
  // A step that dwarfs the span still gives the first value.
  const double length = span / real(step) == 0 && span * real(step) > 0 ? 1 : std::ceil(span / real(step));
  if (!(length < 0x1p62)) refuse_length(length);
  const Array steps = counting("arange", static_cast<std::int64_t>(std::max(length, 0.0)));
  return ops::cast(real(start) + steps * (length > 1 ? real(step) : 0.0), dtype.value_or(DType::float64));
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, std::optional<DType> dtype, bool endpoint) {
  if (count < 0) throw ValueError(text("linspace: the number of values, {}, is negative", count));
  const bool complex = is_complex(default_dtype(start)) || is_complex(default_dtype(stop));
  const DType wide = complex ? DType::complex128 : DType::float64;
  const Array first = asarray(start, wide);
  const Array last = asarray(stop, wide);
  const std::int64_t intervals = std::max<std::int64_t>(endpoint ? count - 1 : count, 1);
  const Array steps = counting("linspace", count);
  Array values = first + steps * ((last - first) / intervals);
  if (endpoint) values = where(steps == intervals, last, std::move(values));
  if (dtype && is_integer(*dtype)) values = floor(std::move(values));
  return astype(std::move(values), dtype.value_or(wide));
}

std::vector<Array> meshgrid(const std::vector<Array>& vectors, GridIndexing indexing) {
  std::vector<Array> grids;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    const bool swapped = indexing == GridIndexing::xy && vectors.size() > 1 && i < 2;
    Shape shape = Shape::filled(vectors.size(), 1);
    shape[swapped ? 1 - i : i] = vectors[i].size();
    grids.push_back(reshape(vectors[i], shape));
  }
  return broadcast_arrays(grids);
}

Array tril(const Array& x, std::int64_t k) { return where(diagonal_numbers("tril", x) <= k, x, false); }

Array triu(const Array& x, std::int64_t k) { return where(diagonal_numbers("triu", x) >= k, x, false); }

}  // namespace ambidex
