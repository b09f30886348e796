// What the parts of a benchmark run share: timing, inputs, verification and the growing results.
#pragma once

#include <functional>
#include <string>

#include "ambidex/ambidex.hpp"
#include "results.hpp"
#include "verify.hpp"

namespace bench {

struct Run {
  bool quick;
  bool has_gpu;
  int threads;
  std::function<void(const std::string&)> announce;  ///< Is told what is about to be timed.
  Results results = {};

  /// Sets the row's time to the median of at least `fewest_calls` calls of `work`, and its spread. Unless the
  /// work is slow, an untimed call comes first.
  void time(Row& row, const std::function<void()>& work, std::size_t fewest_calls = 3) const;
  void add(Row row, const Verdict& verdict);
};

void measure_sizes(Run& run);
void measure_bandwidths(Run& run);
void measure_threads(Run& run);
void measure_ladders(Run& run);

/// The child's half of `measure_threads`: its rows, at this process's thread count.
void measure_at_own_threads(Run& run);

/// Row-major values without pattern, on the host.
ambidex::Array host_matrix(std::int64_t rows, std::int64_t columns, ambidex::DType dtype, int seed);

/// A copy of `x` that lies only on `device`.
ambidex::Array copy_on(ambidex::Device device, const ambidex::Array& x);

/// Valid while `x` lives.
template <class T>
const T* elements(const ambidex::Array& x, ambidex::Device device = ambidex::Device::cpu) {
  return static_cast<const T*>(ambidex::inspect(x, device).data);
}

Verdict verify_sum(double alpha, const ambidex::Array& x, const ambidex::Array& y, const ambidex::Array& sum);
Verdict verify_product(const ambidex::Array& a, const ambidex::Array& b, const ambidex::Array& product);
Verdict verify_inverse(const ambidex::Array& a, const ambidex::Array& inverse);

/// The row for a product or an inverse, lacking its group, way and time.
Row product_row(const ambidex::Array& a, const ambidex::Array& b);
Row inverse_row(const ambidex::Array& a);

}  // namespace bench
