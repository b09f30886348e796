// Time against the number of threads. The library and the BLAS fix theirs at start, so each count is a
// process.
#include "process.hpp"
#include "run.hpp"

namespace ax = ambidex;
using ax::Array;

namespace bench {

void measure_at_own_threads(Run& run) {
  const ax::Use use(ax::Device::cpu);
  const auto measure = [&](Row row, const std::function<Array()>& work,
                           const std::function<Verdict(const Array&)>& verify) {
    Array result;
    row.group = thread_group;
    row.way = on_cpu;
    row.n = run.threads;
    constexpr std::size_t calls_for_a_fit = 5;
    run.time(
        row, [&] { result = Array(), ax::eval(result = work()); }, calls_for_a_fit);
    run.add(std::move(row), verify(result));
  };
  const std::int64_t n = run.quick ? 768 : 2048;
  const Array a = host_matrix(n, n, ax::DType::float64, 1);
  const Array b = host_matrix(n, n, ax::DType::float64, 2);
  measure(
      product_row(a, b), [&] { return ax::matmul(a, b); },
      [&](const Array& c) { return verify_product(a, b, c); });
  measure(
      inverse_row(a), [&] { return ax::linalg::inv(a); },
      [&](const Array& x) { return verify_inverse(a, x); });

  const Array x = host_matrix(2 * n, 2 * n, ax::DType::float64, 3);
  const Array y = host_matrix(2 * n, 2 * n, ax::DType::float64, 4);
  Row sum = product_row(x, y);
  sum.work = "add";
  sum.operations = static_cast<double>(x.size());
  measure(
      sum, [&] { return x + y; }, [&](const Array& z) { return verify_sum(1, x, y, z); });
}

void measure_threads(Run& run) {
  for (int power = 1; power < 2 * run.threads; power *= 2) {
    const std::string count = std::to_string(std::min(power, run.threads));
    run.announce(count + " threads");
    std::vector<std::string> command = {own_program(), "--at-own-threads"};
    if (run.quick) command.emplace_back("--quick");
    const std::optional<std::string> json = output_of(
        command, {"AMBIDEX_THREADS=" + count, "OPENBLAS_NUM_THREADS=" + count, "OMP_NUM_THREADS=" + count});
    if (!json) throw ambidex::Error("bench: the run on " + count + " threads failed");
    for (Row& row : from_json(*json, "the run on " + count + " threads").rows)
      run.results.rows.push_back(std::move(row));
  }
}

}  // namespace bench
