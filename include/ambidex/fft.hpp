// Discrete Fourier transforms of any length: the `fft` extension of the Python array API standard. A result
// has the precision of its argument, and booleans and integers count as float64.
#pragma once

#include <cstdint>
#include <optional>

#include "ambidex/array.hpp"

namespace ambidex::fft {

/// Which direction is divided by the number of points. `ortho` divides both by its square root.
enum class Norm { backward, ortho, forward };

/// Along one axis, which is first cut or padded with zeros to `n` points.
Array fft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
          Norm norm = Norm::backward);
Array ifft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
           Norm norm = Norm::backward);

/// The first n / 2 + 1 terms of the transform of a real signal, which determine the rest.
Array rfft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
           Norm norm = Norm::backward);
/// The real signal of `n` points with these terms. For m terms, `n` is 2 (m - 1) unless it is given.
Array irfft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
            Norm norm = Norm::backward);

/// The real transform of a Hermitian signal, from the first half of it. `n` is as for `irfft`.
Array hfft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
           Norm norm = Norm::backward);
Array ihfft(const Array& x, std::optional<std::int64_t> n = std::nullopt, int axis = -1,
            Norm norm = Norm::backward);

/// The same along several axes: by default all, or as many of the last as there are `lengths`. A length of -1
/// keeps the axis's own. The real transforms halve the last of `axes`.
Array fftn(const Array& x, const std::optional<Shape>& lengths = std::nullopt, const Axes& axes = {},
           Norm norm = Norm::backward);
Array ifftn(const Array& x, const std::optional<Shape>& lengths = std::nullopt, const Axes& axes = {},
            Norm norm = Norm::backward);
Array rfftn(const Array& x, const std::optional<Shape>& lengths = std::nullopt, const Axes& axes = {},
            Norm norm = Norm::backward);
Array irfftn(const Array& x, const std::optional<Shape>& lengths = std::nullopt, const Axes& axes = {},
             Norm norm = Norm::backward);

/// The frequency of each term of `fft`, or of `rfft`, for `n` samples that are `spacing` apart.
Array fftfreq(std::int64_t n, double spacing = 1, DType dtype = DType::float64);
Array rfftfreq(std::int64_t n, double spacing = 1, DType dtype = DType::float64);

/// Moves the term of frequency zero to the middle of each of `axes`, and back.
Array fftshift(const Array& x, const Axes& axes = {});
Array ifftshift(const Array& x, const Axes& axes = {});

}  // namespace ambidex::fft
