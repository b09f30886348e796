#include "run.hpp"

#include <algorithm>
#include <chrono>

#include "report.hpp"

namespace ax = ambidex;

namespace bench {
namespace {

template <class T>
HostMatrix<T> on_host(const ax::Array& x) {
  return {elements<T>(x), x.shape()[0], x.shape()[1]};
}

template <class Check>
Verdict in_own_type(const ax::Array& result, Check check) {
  const ax::Use use(ax::Device::cpu);
  const ax::Array packed = ax::contiguous(result);
  return result.dtype() == ax::DType::float32 ? check(elements<float>(packed))
                                              : check(elements<double>(packed));
}

double bytes_of(const ax::Array& x) { return static_cast<double>(x.size() * ax::itemsize(x.dtype())); }

}  // namespace

void Run::time(Row& row, const std::function<void()>& work, std::size_t fewest_calls) const {
  const auto once = [&] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  // A first call this long is not explained by start-up.
  row.seconds = once();
  if (row.seconds > 2) return;
  const double enough = quick ? 0.005 : 0.02;
  std::vector<double> times;
  for (double total = 0; times.size() < fewest_calls || total < enough; total += times.back())
    times.push_back(once());
  std::sort(times.begin(), times.end());
  const std::size_t last = times.size() - 1;
  row.seconds = times[last / 2];
  row.spread = (times[last - last / 4] - times[last / 4]) / (2 * row.seconds);
}

void Run::add(Row row, const Verdict& verdict) {
  if (std::isfinite(verdict.error)) row.error = verdict.error;
  row.passed = verdict.passed;
  results.rows.push_back(std::move(row));
}

ax::Array host_matrix(std::int64_t rows, std::int64_t columns, ax::DType dtype, int seed) {
  const ax::Use use(ax::Device::cpu);
  return noise({rows, columns}, dtype, seed);
}

ax::Array copy_on(ax::Device device, const ax::Array& x) {
  // Borrowing keeps `x` itself from gaining a copy on the GPU.
  const ax::Array borrowed = ax::borrow(ax::inspect(x, ax::Device::cpu));
  const ax::Use use(device);
  ax::Array result = ax::copy(borrowed);
  ax::eval(result);
  return result;
}

Verdict verify_sum(double alpha, const ax::Array& x, const ax::Array& y, const ax::Array& sum) {
  return in_own_type(sum, [&]<class T>(const T* result) {
    return check_sum(static_cast<T>(alpha), elements<T>(x), elements<T>(y), result, x.size());
  });
}

Verdict verify_product(const ax::Array& a, const ax::Array& b, const ax::Array& product) {
  return in_own_type(
      product, [&]<class T>(const T* result) { return check_product(on_host<T>(a), on_host<T>(b), result); });
}

Verdict verify_inverse(const ax::Array& a, const ax::Array& inverse) {
  return in_own_type(inverse, [&]<class T>(const T* result) { return check_inverse(on_host<T>(a), result); });
}

Row product_row(const ax::Array& a, const ax::Array& b) {
  const auto results = static_cast<double>(a.shape()[0] * b.shape()[1]);
  return {.group = "",
          .work = "matmul",
          .dtype = std::string(ax::to_string(a.dtype())),
          .way = "",
          .n = a.shape()[0],
          .operations = results * static_cast<double>(2 * a.shape()[1] - 1),
          .bytes = bytes_of(a) + bytes_of(b) + results * static_cast<double>(ax::itemsize(a.dtype()))};
}

Row inverse_row(const ax::Array& a) {
  Row row = product_row(a, a);
  row.work = "inverse";
  row.operations = 2 * static_cast<double>(a.size() * row.n);
  row.bytes = 2 * bytes_of(a);
  return row;
}

}  // namespace bench
