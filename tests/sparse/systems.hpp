// What the tests of sparse matrices share.
#pragma once

#include "support/checks.hpp"
#include "support/devices.hpp"

/// The sparse code has no SIMD targets of its own.
#define AMBIDEX_SPARSE_SUITE(Suite)                                                 \
  using Suite = ::ambidex::testing::OnEachDevice;                                   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("auto", "gpu", "stand_in"), \
                           ::ambidex::testing::target_name)

namespace ambidex::testing {

/// Diffusion between the cells of a grid with these conductivities. Its edges are held at zero if `is_fixed`.
inline sparse::CsrArray diffusion(const Array& conductivity, bool is_fixed = true) {
  const std::int64_t count = conductivity.size();
  const Array k = reshape(conductivity, {count});
  sparse::CsrArray total({count, count});
  std::int64_t before = 1;
  for (const std::int64_t side : conductivity.shape()) {
    const Array one = asarray(1.0);
    const sparse::CsrArray steps = is_fixed ? sparse::diags({one, -one}, {0, -1}, Shape{side + 1, side})
                                            : sparse::diags({-one, one}, {0, 1}, Shape{side - 1, side});
    const sparse::CsrArray gradient =
        kron(kron(sparse::eye(before), steps), sparse::eye(count / before / side));
    const Array faces = 2 / matmul(gradient * gradient, 1 / k);
    total = total + matmul(transpose(gradient) * faces, gradient);
    before *= side;
  }
  return total;
}

inline sparse::CsrArray in_type(const sparse::CsrArray& a, DType dtype) {
  return a.with_data(astype(a.data(), dtype));
}

/// ‖b − a x‖₂ / ‖b‖₂, in double precision.
inline double residual_share(const sparse::CsrArray& a, const Array& x, const Array& b) {
  const Array wide = astype(x, result_type(x.dtype(), DType::float64));
  return (linalg::vector_norm(b - matmul(a, wide)) / linalg::vector_norm(b)).item<double>();
}

}  // namespace ambidex::testing
