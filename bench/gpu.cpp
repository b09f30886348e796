// The GPU back end beside the card's copy rate and cudaMemcpy.
#include <cuda_runtime_api.h>

#include <cstdio>

#include "gpu_products.hpp"
#include "gpu_support.hpp"
#include "report.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::DType;
using bench::check;
using bench::elements;

namespace {

constexpr int rounds = 15;

/// Compares the values of `expression` with those that the CPU gives.
void verify_on_cpu(const std::string& work, const std::function<Array()>& expression) {
  const Array actual = expression();
  const ax::Use use(ax::Device::cpu);
  bench::verify(work, bench::relative_error(actual, expression()), 1e-5);
}

void time_streaming() {
  constexpr std::int64_t count = 1 << 27;
  const Array x = bench::noise({count}, DType::float32, 1);
  const Array y = bench::noise({count}, DType::float32, 2);
  const Array z = bench::noise({count}, DType::float32, 3);
  const Array square = ax::reshape(x, {1 << 13, 1 << 14});
  Array target = ax::zeros_like(x);
  void* out = ax::lend(target).data;
  const auto device_copy = [&, in = elements(x)] {
    check(cudaMemcpy(out, in, count * sizeof(float), cudaMemcpyDeviceToDevice));
    check(cudaDeviceSynchronize());
  };
  const auto time = [&](const std::string& name, int passes, const std::function<Array()>& expression) {
    const auto times = bench::race({[&] { ax::eval(expression()); }, device_copy}, rounds);
    verify_on_cpu(name, expression);
    bench::report(name + ", 2^27 float32", times[0], "copy rate", times[1] * passes / 2,
                  bench::rate(4e-9 * count * passes, times[0], "GB/s"));
  };
  time("chain", 4, [&] { return 2 * x + y * ax::exp(-z * z) - ax::sqrt(ax::abs(x * y)); });
  time("saxpy", 3, [&] { return 2.5 * x + y; });
  time("sum", 1, [&] { return ax::sum(x + 1); });
  time("sum along rows", 1, [&] { return ax::sum(square, 1); });
  time("sum along columns", 1, [&] { return ax::sum(square, 0); });
  time("transposed copy", 2, [&] { return ax::copy(ax::transpose(square)); });
}

void time_upload() {
  constexpr std::int64_t bytes = 1 << 30;
  // Borrowed memory is never pinned, and travels again for each use.
  std::vector<float> pageable = bench::noise({bytes / 4}, DType::float32, 4).to_vector<float>();
  const Array source = ax::borrow({pageable.data(), DType::float32, {bytes / 4}});
  Array theirs = ax::zeros_like(source);
  const auto plain = [&, out = ax::lend(theirs).data] {
    check(cudaMemcpy(out, pageable.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  };
  const auto times = bench::race({[&] { ax::eval(ax::copy(source)); }, plain}, 7);
  bench::verify("upload", bench::relative_error(ax::copy(source), theirs), 0);
  bench::report("1 GiB of pageable memory to the GPU", times[0], "cudaMemcpy", times[1],
                bench::rate(1e-9 * bytes, times[0], "GB/s"));
}

}  // namespace

int main(int count, char** arguments) try {
  const ax::Use use(ax::Device::gpu);
  const ax::Info info = ax::info();
  std::printf("%s; %s, %d threads\n", info.gpu.value_or(ax::GpuInfo()).name.c_str(), info.cpu.c_str(),
              info.threads);
  const auto wanted = [&](std::string_view section) {
    return count == 1 || std::find(arguments + 1, arguments + count, section) != arguments + count;
  };
  if (wanted("streaming")) time_streaming();
  if (wanted("upload")) time_upload();
  if (wanted("products")) bench::time_products();
  if (wanted("shapes")) bench::time_random_shapes();
  if (wanted("signs")) bench::compare_errors_of_one_sign();
  if (count > 1 && wanted("tiled")) bench::time_tiled_product();
  return bench::exit_status();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
