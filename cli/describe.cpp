#include "describe.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "compute.hpp"
#include "digits.hpp"

namespace ambidex::cli {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t how_many(const Array& mask) { return count_nonzero(mask).item<std::int64_t>(); }

/// Of the finite entries, or of their magnitudes if they are complex. Integers stay exact.
Json finite_range(const Array& x) {
  if (how_many(isfinite(x)) == 0) return nullptr;
  if (x.dtype() == DType::uint64) return {min(x).item<std::uint64_t>(), max(x).item<std::uint64_t>()};
  if (!is_floating(x.dtype())) return {min(x).item<std::int64_t>(), max(x).item<std::int64_t>()};
  const Array values = is_complex(x.dtype()) ? abs(x) : x;
  return {min(where(isfinite(x), values, INFINITY)).item<double>(),
          max(where(isfinite(x), values, -INFINITY)).item<double>()};
}

Json symmetry_of(const Array& x) {
  if (x.ndim() < 2 || x.size() == 0 || x.shape().back() != x.shape()[x.ndim() - 2]) return nullptr;
  const auto matches = [&](const Array& other) {
    return all((x == other) | (isnan(x) & isnan(other))).item<bool>();
  };
  const Array transposed = matrix_transpose(x);
  const bool has_phase = is_complex(x.dtype());
  if (has_phase && matches(conj(transposed))) return "Hermitian";
  if (matches(transposed)) return "symmetric";
  const Array wide = is_floating(x.dtype()) ? x : astype(x, DType::float64);
  const Array adjoint = conj(matrix_transpose(wide));
  if (all(wide == -adjoint).item<bool>()) return has_phase ? "skew-Hermitian" : "skew-symmetric";
  const Array allowance = 8 * epsilon_of(x.dtype()) * max(abs(wide), {-2, -1}, true);
  if (is_floating(x.dtype()) && all(isfinite(allowance) & (abs(wide - adjoint) <= allowance)).item<bool>())
    return has_phase ? "Hermitian to rounding" : "symmetric to rounding";
  return "none";
}

/// How far below and above the diagonal the entries that are not zero reach.
Json bandwidths_of(const Array& x) {
  if (x.ndim() < 2 || x.size() == 0) return nullptr;
  const Array depths = expand_dims(arange(x.shape()[x.ndim() - 2]), 1) - arange(x.shape().back());
  const auto reach = [&](const Array& distances) {
    return max(where((x != 0) & (distances > 0), distances, 0)).item<std::int64_t>();
  };
  return {reach(depths), reach(-depths)};
}

std::string band_in_words(std::int64_t below, std::int64_t above) {
  if (below == 0 && above == 0) return "diagonal";
  const std::string reach =
      std::to_string(below) + " below the diagonal and " + std::to_string(above) + " above";
  return below == 0 ? "upper triangular, " + reach : above == 0 ? "lower triangular, " + reach : reach;
}

}  // namespace

std::string describe(const Array& array, bool as_json) {
  const Array x = array.dtype() == DType::boolean ? astype(array, DType::uint8) : array;
  const std::int64_t nans = how_many(isnan(x));
  const std::int64_t infinities = how_many(!isfinite(x)) - nans;
  const std::int64_t nonzeros = how_many(x);
  const Json range = finite_range(x);
  const Json symmetry = symmetry_of(x);
  const Json band = bandwidths_of(x);
  if (as_json) {
    // Keys may be added within a version of the format, but none changes or goes.
    const Json json = {{"format_version", 1},
                       {"shape", std::vector(x.shape().begin(), x.shape().end())},
                       {"dtype", to_string(array.dtype())},
                       {"range", range},
                       {"nan", nans},
                       {"inf", infinities},
                       {"symmetry", symmetry},
                       {"nonzeros", nonzeros},
                       {"bandwidths", band}};
    return json.dump(2) + '\n';
  }
  std::string text = "Shape:    " + (x.ndim() == 0 ? "one number" : extents_of(x, " x ")) +
                     "\nType:     " + std::string(to_string(array.dtype())) + "\nRange:    ";
  text += range.is_null()
              ? "no finite entries"
              : (is_complex(x.dtype()) ? "magnitudes " : "") + range[0].dump() + " to " + range[1].dump();
  if (nans + infinities > 0)
    text += ", with " + std::to_string(nans) + " NaN and " + std::to_string(infinities) + " Inf";
  text += "\nSymmetry: " +
          (symmetry.is_null() ? "none, as it is not a square matrix" : symmetry.get<std::string>());
  text +=
      "\nSparsity: " + std::to_string(nonzeros) + " of " + std::to_string(x.size()) + " entries are not zero";
  if (x.size() > 0)
    text += " (" + rounded(100 * static_cast<double>(nonzeros) / static_cast<double>(x.size())) + "%)";
  if (!band.is_null()) text += "\nBand:     " + band_in_words(band[0], band[1]);
  return text + '\n';
}

}  // namespace ambidex::cli
