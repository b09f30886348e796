// Builds the fused kernels of the library's algorithms ahead of time, for the CUDA module to carry.
//
//   ambidex_prebuild OUTPUT CACHE_FOLDER ARCHITECTURE...
//
// It runs the algorithms on a stand-in GPU and compiles each kernel that they launch, so the list follows
// their source by itself. cuda/fused/prebuilt.hpp gives the layout of the output.
#include <fstream>
#include <iostream>
#include <map>

#include "ambidex/ambidex.hpp"
#include "cpu/runtime/threads.hpp"
#include "cuda/fused/compiler.hpp"
#include "cuda/fused/prebuilt.hpp"
#include "cuda/fused/source.hpp"
#include "engine/runtime/runtime.hpp"
#include "prebuild/host_memory_gpu.hpp"

namespace ambidex {
namespace {

// A kernel depends on sizes only through the alignment of rows, and through whether the matrix exceeds the
// card's cache. The engine takes that to be so from order 1449.
constexpr std::int64_t order_within_cache = 600;
constexpr std::int64_t order_beyond_cache = 1452;
constexpr std::int64_t misalignments = 3;  // A row of float32 values is aligned to 16, 4 or 8 bytes.
constexpr std::int64_t right_hand_sides = 100;

struct Kernel {
  std::string key;
  std::string source;
  bool contracts;
};

std::map<std::string, Kernel> launched;

backend::Status note_and_run(const backend::Launch& launch) noexcept {
  backend::Launch ordered = launch;
  const cuda::Form form = cuda::choose_form(ordered);
  const std::string key = cuda::kernel_key(ordered, form);
  if (!launched.contains(key)) launched[key] = {key, cuda::kernel_source(ordered, form), form.contracts};
  return cpu::table().run(launch);
}

/// The operands start on the host, as they do when a program's first call decides to use the GPU.
void run_algorithms(std::int64_t n, DType dtype) {
  Array a;
  Array positive;
  Array triangular;
  Array b;
  Array columns;
  {
    const Use use(Device::cpu);
    random::Generator generator(1);
    a = contiguous(astype(generator.normal({n, n}) + 2 * n * eye(n), dtype));
    positive = contiguous(a + transpose(a));
    triangular = contiguous(tril(a));
    b = contiguous(astype(generator.normal({n}), dtype));
    columns = contiguous(astype(generator.normal({n, right_hand_sides}), dtype));
  }
  const Use use(Device::gpu);
  eval(linalg::inv(a));
  for (const Array& matrix : {a, triangular, transpose(triangular)}) {
    eval(linalg::solve(matrix, b));
    eval(linalg::solve(matrix, columns));
  }
  eval(linalg::cholesky(positive));
  eval(linalg::slogdet(a).logabsdet);
  // The command line asks for the status, and looks at the result.
  const linalg::Outcome outcome = linalg::try_inv(a);
  eval(outcome.value, outcome.rcond, outcome.status);
  eval(all(isfinite(outcome.value)));
  if (n >= order_beyond_cache) return;  // The rest have only simple passes, and take long at this order.
  const linalg::Lu lu = linalg::lu(a);
  eval(lu.rows, lu.lower, lu.upper);
  const linalg::Qr qr = linalg::qr(a);
  eval(qr.q, qr.r);
  eval(linalg::eigh(positive).eigenvectors);
  eval(linalg::svd(a).u);
}

std::vector<Kernel> find_kernels() {
  settings() = Settings();
  static backend::GpuBackend table = backend::host_memory_gpu();
  table.compute.run = note_and_run;
  engine::runtime().substitute_gpu(std::make_unique<engine::Gpu>(table));
  for (const DType dtype : {DType::float64, DType::float32}) {
    for (const std::int64_t order : {order_within_cache, order_beyond_cache}) {
      for (std::int64_t extra = 0; extra < misalignments; ++extra) run_algorithms(order + extra, dtype);
    }
  }
  std::vector<Kernel> kernels;
  for (auto& [key, kernel] : launched) kernels.push_back(std::move(kernel));
  return kernels;
}

void write_padded(std::ostream& file, std::string bytes) {
  bytes.resize(static_cast<std::size_t>(round_up(std::ssize(bytes), cuda::prebuilt_alignment)));
  file << bytes;
}

void write_kernels(std::ostream& file, const std::vector<Kernel>& kernels, int architecture,
                   const cuda::DiskCache& cache) {
  std::vector<std::string> codes(kernels.size());
  cpu::parallel_for(std::ssize(kernels), [&](std::int64_t i) {
    codes[i] = cuda::compile_through(cache, kernels[i].source, {architecture, kernels[i].contracts},
                                     cuda::Reuse::cached);
  });
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const cuda::PrebuiltHeader header = {architecture, static_cast<std::uint32_t>(kernels[i].key.size()),
                                         static_cast<std::uint32_t>(codes[i].size())};
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    write_padded(file, kernels[i].key);
    write_padded(file, codes[i]);
  }
}

}  // namespace
}  // namespace ambidex

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("usage: ambidex_prebuild OUTPUT CACHE_FOLDER ARCHITECTURE...");
  const auto kernels = count > 3 ? ambidex::find_kernels() : std::vector<ambidex::Kernel>();
  std::ofstream file(arguments[1], std::ios::binary);
  for (int i = 3; i < count; ++i)
    ambidex::write_kernels(file, kernels, std::stoi(arguments[i]), ambidex::cuda::DiskCache(arguments[2]));
  if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + arguments[1]);
  std::cout << kernels.size() << " kernels for each of " << count - 3 << " generations of card\n";
  return 0;
} catch (const ambidex::backend::Failure& failure) {
  std::cerr << "ambidex_prebuild: " << failure.status.message << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "ambidex_prebuild: " << error.what() << '\n';
  return 1;
}
