#include "ops/tuning/trials.hpp"

#include <algorithm>

#include "ambidex/ambidex.hpp"
#include "base/stopwatch.hpp"
#include "engine/graph/lock.hpp"
#include "engine/runtime/execute.hpp"
#include "ops/linalg/probes.hpp"

namespace ambidex::ops {
namespace {

Array patternless(const Shape& shape, DType dtype, int which = 0) {
  Array result = reshape(probe_vector(element_count(shape), which, dtype), shape);
  eval(result);
  return result;
}

Trial transfer_trial(std::int64_t n, DType dtype, Device from, Device to) {
  const Use use(from);
  return [=, x = patternless({n, n}, dtype)] {
    const engine::Lock lock;
    engine::bring("tune", x, to);
    engine::wait_for_gpu("tune");
    engine::node_of(x).buffer->keep_only(from);
  };
}

}  // namespace

double typical_seconds(const Trial& trial) {
  constexpr double enough_seconds = 4e-3;
  constexpr double long_seconds = 50e-3;
  constexpr std::size_t enough_runs = 5;
  std::vector<double> runs;
  for (double total = 0; total < (runs.size() < enough_runs ? long_seconds : enough_seconds);
       total += runs.back()) {
    const Stopwatch stopwatch(runs.emplace_back());
    trial();
  }
  std::sort(runs.begin(), runs.end());
  return runs[(runs.size() - 1) / 2];
}

Trial addition_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n, n}, dtype), y = patternless({n, n}, dtype, 1)] { eval(x + y); };
}

Trial arithmetic_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n, n}, dtype)] {
    Array y = x;
    for (int i = 0; i < 4; ++i) y = exp(-y * x) * 0.5 + sqrt(abs(y));
    eval(y);
  };
}

Trial reduction_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n, n}, dtype)] { eval(sum(x), sum(x, 0), sum(x, 1)); };
}

Trial product_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n, n}, dtype), y = patternless({n, n}, dtype, 1)] { eval(matmul(x, y)); };
}

Trial inverse_trial(std::int64_t n, DType dtype) {
  // A heavy diagonal keeps float32 far from singular, so that no slower method is tried.
  Array x = patternless({n, n}, dtype) + eye(n, dtype) * n;
  eval(x);
  return [x] { eval(linalg::inv(x)); };
}

Trial small_inverses_trial(std::int64_t n, DType dtype) {
  constexpr std::int64_t order = 16;
  Array x = patternless({n * n / (order * order), order, order}, dtype) + eye(order, dtype) * order;
  eval(x);
  return [x] { eval(linalg::inv(x)); };
}

Trial solve_trial(std::int64_t n, DType dtype) {
  Array x = patternless({n, n}, dtype) + eye(n, dtype) * n;
  eval(x);
  return [x, b = patternless({n}, dtype)] { eval(linalg::solve(x, b)); };
}

Trial transform_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n, n}, result_type(dtype, DType::complex64))] { eval(fft::fftn(x)); };
}

Trial sort_trial(std::int64_t n, DType dtype) {
  return [x = patternless({n * n}, dtype)] { eval(sort(x)); };
}

Trial upload_trial(std::int64_t n, DType dtype) { return transfer_trial(n, dtype, Device::cpu, Device::gpu); }

Trial download_trial(std::int64_t n, DType dtype) {
  return transfer_trial(n, dtype, Device::gpu, Device::cpu);
}

}  // namespace ambidex::ops
