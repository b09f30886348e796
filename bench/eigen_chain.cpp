#include "eigen_chain.hpp"

#include <Eigen/Core>

namespace bench {

void eigen_chain(float* out, const float* x, const float* y, const float* z, std::int64_t count) {
  const Eigen::Map<const Eigen::ArrayXf> a(x, count);
  const Eigen::Map<const Eigen::ArrayXf> b(y, count);
  const Eigen::Map<const Eigen::ArrayXf> c(z, count);
  Eigen::Map<Eigen::ArrayXf>(out, count) = 2 * a + b * (-c * c).exp() - (a * b).abs().sqrt();
}

}  // namespace bench
