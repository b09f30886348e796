// Time against size on each device, and the bandwidths that bound it.
#include <unistd.h>

#include <algorithm>
#include <set>

#include "findings.hpp"
#include "run.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::Device;

namespace bench {
namespace {

constexpr double saxpy_factor = 2.5;

Row sum_row(const char* work, double operations, const Array& x) {
  Row row = product_row(x, x);
  row.work = work;
  row.operations = operations * static_cast<double>(x.size());
  return row;
}

struct Operation {
  Array (*compute)(const Array&, const Array&);
  Row (*describe)(const Array&, const Array&);
  Verdict (*verify)(const Array&, const Array&, const Array& result);
};

constexpr std::array operations = {
    Operation{[](const Array& x, const Array& y) { return x + y; },
              [](const Array& x, const Array&) { return sum_row("add", 1, x); },
              [](const Array& x, const Array& y, const Array& sum) { return verify_sum(1, x, y, sum); }},
    Operation{
        [](const Array& x, const Array& y) { return saxpy_factor * x + y; },
        [](const Array& x, const Array&) { return sum_row("saxpy", 2, x); },
        [](const Array& x, const Array& y, const Array& sum) { return verify_sum(saxpy_factor, x, y, sum); }},
    Operation{[](const Array& a, const Array& b) { return ax::matmul(a, b); }, product_row, verify_product},
    Operation{[](const Array& a, const Array&) { return ax::linalg::inv(a); },
              [](const Array& a, const Array&) { return inverse_row(a); },
              [](const Array& a, const Array&, const Array& x) { return verify_inverse(a, x); }}};

/// The largest side for which a dozen float64 matrices fit on each device.
std::int64_t largest_side(const Run& run) {
  auto room = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (const std::optional<ax::GpuInfo> gpu = ax::info().gpu) room = std::min(room, gpu->memory_bytes);
  std::int64_t side = run.quick ? 2048 : 8192;
  while (12 * sizeof(double) * side * side > room) side /= 2;
  return side;
}

/// Powers of two with their neighbours, which show the effects of caches and tile edges, and sizes between.
std::vector<std::int64_t> sides(const Run& run) {
  const std::int64_t largest = largest_side(run);
  std::vector<std::int64_t> list;
  for (std::int64_t power = 16; power < largest; power *= 2) {
    list.insert(list.end(), {power - 1, power, power + 1});
    if (!run.quick) list.push_back(power * 3 / 2);
  }
  list.push_back(largest);
  return list;
}

/// Writing on the host drops the GPU's copy, so that the next use has to upload.
void keep_on_host_only(Array& x) { ax::lend(x, Device::cpu); }

/// Returns the seconds.
double measure(Run& run, const Operation& operation, std::string_view way, const Array& a, const Array& b) {
  Row row = operation.describe(a, b);
  row.group = size_group;
  row.way = way;
  run.announce(row.work + ' ' + row.dtype + ", n = " + std::to_string(row.n));
  const Device start = way == on_gpu ? Device::gpu : Device::cpu;
  Array x = copy_on(start, a);
  Array y = copy_on(start, b);
  const ax::Use use(way == on_cpu ? Device::cpu : Device::gpu);
  Array result;
  run.time(row, [&] {
    result = Array();
    result = operation.compute(x, y);
    if (way != with_copies) return ax::eval(result);
    ax::inspect(result, Device::cpu);
    keep_on_host_only(x);
    keep_on_host_only(y);
  });
  run.add(row, operation.verify(a, b, result));
  return row.seconds;
}

}  // namespace

void measure_sizes(Run& run) {
  // The next size may take eight times as long.
  const double longest_seconds = run.quick ? 0.03 : 0.4;
  for (const ax::DType dtype : {ax::DType::float32, ax::DType::float64}) {
    std::set<std::pair<const Operation*, std::string_view>> too_slow;
    for (const std::int64_t n : sides(run)) {
      const Array a = host_matrix(n, n, dtype, 1);
      const Array b = host_matrix(n, n, dtype, 2);
      for (const Operation& operation : operations) {
        for (const std::string_view way : {on_cpu, on_gpu, with_copies}) {
          if ((way != on_cpu && !run.has_gpu) || too_slow.contains({&operation, way})) continue;
          // A curve ends at a size that it visits.
          const bool is_slow = measure(run, operation, way, a, b) > longest_seconds;
          if (is_slow && !is_beside_power_of_two(n)) too_slow.insert({&operation, way});
        }
      }
    }
  }
}

void measure_bandwidths(Run& run) {
  run.announce("bandwidths");
  const std::int64_t n = run.quick ? 2 * largest_side(run) : largest_side(run);
  const Array source = host_matrix(n, n, ax::DType::float32, 3);
  const Array zeros = copy_on(Device::cpu, ax::zeros_like(source));
  const auto measure = [&](const char* way, Device pin, int passes, const std::function<Array()>& move) {
    Row row = {bandwidth_group, "copy", "float32", way, n};
    row.bytes = passes * static_cast<double>(source.size() * sizeof(float));
    const ax::Use use(pin);
    Array result;
    run.time(row, [&] { result = Array(), result = move(); });
    run.add(std::move(row), verify_sum(1, source, zeros, result));
  };
  const auto evaluated = [](Array x) { return ax::eval(x), x; };
  measure(on_cpu, Device::cpu, 2, [&] { return evaluated(ax::copy(source)); });
  if (!run.has_gpu) return;
  Array resident = copy_on(Device::gpu, source);
  measure(on_gpu, Device::gpu, 2, [&] { return evaluated(ax::copy(resident)); });
  measure("PCIe up, from a program's own memory", Device::gpu, 1,
          [&] { return copy_on(Device::gpu, source); });
  Array pooled = copy_on(Device::cpu, source);
  measure("PCIe up, from an array", Device::gpu, 1,
          [&] { return keep_on_host_only(pooled), evaluated(pooled); });
  measure("PCIe down, to an array", Device::cpu, 1, [&] {
    ax::lend(resident, Device::gpu);
    return evaluated(resident);
  });
}

}  // namespace bench
