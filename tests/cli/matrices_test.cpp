// The program inverts every matrix under AMBIDEX_TEST_DATA, on each device.
#include <cmath>

#include "cli/program.hpp"
#include "support/devices.hpp"

namespace ambidex::testing {
namespace {

using Complex = std::complex<double>;

/// ‖I − XA‖ / (n ‖A‖ ‖X‖ u) in full and in extended precision, which is cheap because A is sparse.
double left_residual_ratio(const Array& matrix, const Array& inverse) {
  const auto n = static_cast<std::size_t>(matrix.shape()[0]);
  const std::vector<Complex> a = transpose(matrix).to_vector<Complex>();
  const std::vector<Complex> x = transpose(inverse).to_vector<Complex>();
  long double residual_norm = 0;
  double a_norm = 0;
  double x_norm = 0;
  for (std::size_t j = 0; j < n; ++j) {
    std::vector<std::complex<long double>> residual(n);
    residual[j] = 1;
    double a_sum = 0;
    double x_sum = 0;
    for (std::size_t k = 0; k < n; ++k) {
      x_sum += std::abs(x[j * n + k]);
      if (a[j * n + k] == 0.0) continue;
      a_sum += std::abs(a[j * n + k]);
      const std::complex<long double> factor = a[j * n + k];
      for (std::size_t i = 0; i < n; ++i) residual[i] -= std::complex<long double>(x[k * n + i]) * factor;
    }
    long double sum = 0;
    for (const auto& entry : residual) sum += std::sqrt(std::norm(entry));
    if (std::isnan(sum)) return NAN;
    residual_norm = std::max(residual_norm, sum);
    a_norm = std::max(a_norm, a_sum);
    x_norm = std::max(x_norm, x_sum);
  }
  return static_cast<double>(residual_norm / (static_cast<double>(n) * a_norm * x_norm * 0x1p-53));
}

AMBIDEX_LARGE_SUITE(RealMatrices);

TEST_P(RealMatrices, InvertWithinLapacksRatioOrAreRefusedAsSingular) {
  const std::optional<std::string> matrices = data_path("matrices");
  if (!matrices) GTEST_SKIP() << "AMBIDEX_TEST_DATA is not set";
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*matrices)) {
    SCOPED_TRACE(entry.path().filename());
    ++count;
    const Folder folder;
    std::filesystem::create_symlink(std::filesystem::absolute(entry.path()), folder / "a.mtx");
    const Outcome outcome = run_in(folder, "ambidex inv a.mtx -o x.npy --check --device " + GetParam());
    if (entry.path().stem() == "gent113" || entry.path().stem() == "GD97_b") {
      EXPECT_EQ(outcome.code, 1);
      EXPECT_TRUE(mentions(outcome.err, {"singular"}));
      EXPECT_FALSE(std::filesystem::exists(folder / "x.npy"));
      continue;
    }
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    EXPECT_TRUE(mentions(outcome.err, {"check passed", "on " + GetParam()}));
    if (outcome.code != 0) continue;
    const Use use(Device::cpu);
    EXPECT_LT(left_residual_ratio(load(folder / "a.mtx"), load(folder / "x.npy")), 30);
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace ambidex::testing
