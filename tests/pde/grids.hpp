// A plain serial account of conduction on a grid, in long double, and the fields that the tests share.
#pragma once

#include <cmath>
#include <numbers>

#include "ambidex/pde.hpp"
#include "support/checks.hpp"

namespace ambidex::testing {

using Edges = std::vector<pde::Edge>;
using Values = std::vector<long double>;

inline constexpr pde::Edge fixed = pde::Edge::fixed;
inline constexpr pde::Edge insulated = pde::Edge::insulated;
inline constexpr double pi = std::numbers::pi;

inline Values values_of(const Array& x) {
  const std::vector<double> values = x.to_vector<double>();
  return {values.begin(), values.end()};
}

/// f + ∇·(k ∇u) with h = 1, and zero on fixed edges. There are two edges for each axis.
inline Values imbalance(const Shape& shape, const Edges& edges, const Values& u, const Values& f,
                        const Values& k) {
  Values result(u.size());
  for (std::size_t i = 0; i < u.size(); ++i) {
    long double total = f[i];
    bool is_fixed = false;
    for (std::size_t axis = shape.size(), stride = 1; axis-- > 0;) {
      const auto extent = static_cast<std::size_t>(shape[axis]);
      const bool is_first = i / stride % extent == 0;
      const bool is_last = i / stride % extent == extent - 1;
      is_fixed =
          is_fixed || (is_first && edges[2 * axis] == fixed) || (is_last && edges[2 * axis + 1] == fixed);
      for (const std::size_t j : {is_first ? i + stride : i - stride, is_last ? i - stride : i + stride}) {
        if (extent > 1) total += 2 * k[i] * k[j] / (k[i] + k[j]) * (u[j] - u[i]);
      }
      stride *= extent;
    }
    result[i] = is_fixed ? 0 : total;
  }
  return result;
}

/// Edge i is insulated if bit i of `pattern` is set.
inline Edges edges_from(unsigned pattern, const Shape& shape) {
  Edges edges;
  for (std::size_t i = 0; i < 2 * shape.size(); ++i)
    edges.push_back((pattern >> i & 1U) != 0 ? insulated : fixed);
  return edges;
}

/// The coordinates of the unit square or cube, with `points` along each axis.
inline std::vector<Array> unit_box(std::size_t rank, std::int64_t points) {
  return meshgrid(std::vector(rank, linspace(0, 1, points)), GridIndexing::ij);
}

/// The lowest mode of the unit box with such edges. Its Laplacian is -rank π² times itself.
inline Array lowest_mode(std::size_t rank, std::int64_t points, pde::Edge edge) {
  Array mode = asarray(1.0);
  for (const Array& x : unit_box(rank, points)) mode = mode * (edge == fixed ? sin(pi * x) : cos(pi * x));
  return mode;
}

inline double largest_difference(const Array& a, const Array& b) { return max(abs(a - b)).item<double>(); }

}  // namespace ambidex::testing
