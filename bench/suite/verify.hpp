// Plain serial checks of row-major host data, which share nothing with the code that they judge.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace bench {

struct Verdict {
  double error;
  bool passed;
};

template <class T>
struct HostMatrix {
  const T* data;
  std::int64_t rows;
  std::int64_t columns;

  std::vector<long double> times(const std::vector<long double>& vector) const {
    std::vector<long double> result(rows);
    for (std::int64_t i = 0; i < rows; ++i) {
      long double total = 0;
      for (std::int64_t j = 0; j < columns; ++j) total += data[i * columns + j] * vector[j];
      result[i] = total;
    }
    return result;
  }

  double one_norm() const {
    std::vector<double> sums(columns);
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < columns; ++j) sums[j] += std::abs(data[i * columns + j]);
    }
    double largest = 0;
    for (const double sum : sums) largest = sum <= largest ? largest : sum;
    return largest;
  }
};

inline std::vector<long double> probe_signs(std::int64_t size) {
  std::vector<long double> signs(size);
  for (std::int64_t i = 0; i < size; ++i) signs[i] = std::sin(static_cast<double>(i * i + 1)) < 0 ? -1 : 1;
  return signs;
}

/// The largest difference from alpha x + y, which must be none.
template <class T>
Verdict check_sum(T alpha, const T* x, const T* y, const T* result, std::int64_t size) {
  double worst = 0;
  bool equal = true;
  for (std::int64_t i = 0; i < size; ++i) {
    const T difference = std::abs(result[i] - (alpha * x[i] + y[i]));
    equal &= difference == 0;
    worst = difference > worst ? difference : worst;
  }
  return {worst, equal};
}

/// ‖Cv − A(Bv)‖ / ‖A(Bv)‖ along a vector of signs, which estimates the relative Frobenius error in O(n²).
template <class T>
Verdict check_product(const HostMatrix<T>& a, const HostMatrix<T>& b, const T* c) {
  const std::vector<long double> v = probe_signs(b.columns);
  const std::vector<long double> expected = a.times(b.times(v));
  const std::vector<long double> actual = HostMatrix<T>{c, a.rows, b.columns}.times(v);
  long double difference = 0;
  long double size = 0;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    difference += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  const auto error = static_cast<double>(std::sqrt(difference / size));
  return {error, error <= 2 * std::numeric_limits<T>::epsilon() * std::sqrt(static_cast<double>(a.columns))};
}

/// LAPACK's ratio ‖I − XA‖ / (n ‖A‖ ‖X‖ u), with the residual's norm estimated along a vector of signs.
template <class T>
Verdict check_inverse(const HostMatrix<T>& a, const T* inverse) {
  const HostMatrix<T> x = {inverse, a.rows, a.rows};
  const std::vector<long double> v = probe_signs(a.rows);
  const std::vector<long double> back = x.times(a.times(v));
  long double residual = 0;
  for (std::int64_t i = 0; i < a.rows; ++i) residual += std::abs(back[i] - v[i]);
  // The signs add up n columns, which gives about √n times one of them.
  const double ratio = static_cast<double>(residual) / std::pow(static_cast<double>(a.rows), 1.5) /
                       (a.one_norm() * x.one_norm() * std::numeric_limits<T>::epsilon() / 2);
  return {ratio, ratio < 30};
}

}  // namespace bench
