// One product and one inverse, written in each of the ways that a programmer might try in turn.
#include <dlfcn.h>

#include <iostream>
#include <sstream>

#include "baselines/gpu.hpp"
#include "process.hpp"
#include "run.hpp"

namespace ax = ambidex;
using ax::Array;
using ax::Device;

namespace bench {
namespace {

const GpuBaselines* load_gpu_baselines() {
  void* module = dlopen("libambidex_baselines.so", RTLD_NOW | RTLD_LOCAL);  // On this program's own run path.
  if (module != nullptr) return static_cast<const GpuBaselines*>(dlsym(module, gpu_baselines_symbol));
  std::cerr << "ambidex: the ladders lack their CUDA rungs: " << dlerror() << '\n';
  return nullptr;
}

/// Times the ways to one result, and adds a row for each.
class Ladder {
 public:
  Ladder(Run& run, Row model, const Array& like, std::function<Verdict(const Array&)> verify)
      : run_(run), model_(std::move(model)), poison_(like * NAN), verify_(std::move(verify)) {}

  /// `fill` writes the result to memory on `device`.
  void direct(const std::string& way, Device device, const std::function<void(void*)>& fill) {
    Array result = copy_on(device, poison_);
    const ax::Memory memory = ax::lend(result, device);
    add(
        way, [&] { fill(memory.data); }, result);
  }

  void through_library(Device device, const std::function<Array()>& compute) {
    const ax::Use use(device);
    Array result;
    add(
        device == Device::cpu ? "Ambidex, CPU" : "Ambidex, GPU",
        [&] { result = Array(), ax::eval(result = compute()); }, result);
  }

 private:
  void add(const std::string& way, const std::function<void()>& work, const Array& result) {
    run_.announce(model_.work + ", " + way);
    Row row = model_;
    row.way = way;
    run_.time(row, work);
    run_.add(std::move(row), verify_(result));
  }

  Run& run_;
  Row model_;
  Array poison_;
  std::function<Verdict(const Array&)> verify_;
};

class Products {
 public:
  Products(Run& run, const GpuBaselines* gpu, int m, int k, int n)
      : run_(run),
        gpu_(gpu),
        a_(host_matrix(m, k, ax::DType::float32, 1)),
        b_(host_matrix(k, n, ax::DType::float32, 2)),
        sizes_{nullptr, nullptr, nullptr, m, k, n} {}

  void climb() {
    Ladder ladder = make_ladder(ladder_group);
    ladder.direct("serial loop", Device::cpu, on(Device::cpu, multiply_serially));
#ifdef _OPENMP
    ladder.direct("OpenMP", Device::cpu, on(Device::cpu, multiply_with_openmp));
#endif
    if (run_.has_gpu) add_openacc();
    add_libraries(ladder);
  }

  void compare_libraries() {
    Ladder ladder = make_ladder(shape_group);
    add_libraries(ladder);
  }

  void sweep_blocks() {
    Ladder ladder = make_ladder(block_group);
    for (const auto& [rows, columns] : {std::pair(4, 4),
                                        {8, 8},
                                        {12, 12},
                                        {16, 16},
                                        {24, 24},
                                        {32, 32},
                                        {32, 8},
                                        {8, 32},
                                        {4, 64},
                                        {1, 256}}) {
      ladder.direct(std::to_string(rows) + " x " + std::to_string(columns) + " threads", Device::gpu,
                    plainly(rows, columns));
    }
  }

 private:
  using Fill = std::function<void(void*)>;

  Ladder make_ladder(const char* group) const {
    Row model = product_row(a_, b_);
    model.group = group;
    if (model.group == shape_group)
      model.work = ax::to_string(a_.shape()) + " times " + ax::to_string(b_.shape());
    return {run_, model, ax::zeros({sizes_.m, sizes_.n}, a_.dtype()),
            [this](const Array& c) { return verify_product(a_, b_, c); }};
  }

  Fill on(Device device, const std::function<void(const PlainProduct&)>& multiply) const {
    return [=, s = sizes_, a = elements<float>(a_, device), b = elements<float>(b_, device)](void* c) {
      multiply({a, b, static_cast<float*>(c), s.m, s.k, s.n});
    };
  }

  Fill plainly(int rows, int columns) const {
    return on(Device::gpu, [=, this](const PlainProduct& p) { gpu_->multiply_plainly(p, rows, columns); });
  }

  void add_libraries(Ladder& ladder) const {
    const auto multiply = [&] { return ax::matmul(a_, b_); };
    ladder.direct("BLAS", Device::cpu, on(Device::cpu, multiply_with_blas));
    ladder.through_library(Device::cpu, multiply);
    if (gpu_ != nullptr) {
      ladder.direct("CUDA, a thread for each element", Device::gpu, plainly(16, 16));
      ladder.direct("cuBLAS", Device::gpu, on(Device::gpu, gpu_->multiply_with_cublas));
    }
    if (run_.has_gpu) ladder.through_library(Device::gpu, multiply);
  }

  void add_openacc() const {
    run_.announce("matmul, OpenACC");
    std::istringstream printed(
        output_of({own_program().parent_path() / "ambidex-bench-openacc", std::to_string(sizes_.n)})
            .value_or(""));
    Row row = product_row(a_, b_);
    row.group = ladder_group;
    row.way = "OpenACC";
    if (Verdict verdict = {}; printed >> row.seconds >> verdict.error >> verdict.passed)
      run_.add(row, verdict);
  }

  Run& run_;
  const GpuBaselines* gpu_;
  Array a_;
  Array b_;
  PlainProduct sizes_;
};

void climb_inverses(Run& run, const GpuBaselines* gpu) {
  const int n = run.quick ? 384 : 1024;
  const Array a = host_matrix(n, n, ax::DType::float64, 3);
  Row model = inverse_row(a);
  model.group = ladder_group;
  Ladder ladder(run, model, a, [&](const Array& x) { return verify_inverse(a, x); });
  const auto invert = [&] { return ax::linalg::inv(a); };
  ladder.direct("serial Gauss-Jordan", Device::cpu,
                [&](void* x) { invert_serially(elements<double>(a), static_cast<double*>(x), n); });
  ladder.through_library(Device::cpu, invert);
  if (gpu != nullptr) {
    const double* resident = elements<double>(a, Device::gpu);
    for (const bool pivoting : {false, true}) {
      ladder.direct(pivoting ? "CUDA, a thread for each element" : without_pivoting, Device::gpu,
                    [&](void* x) { gpu->invert_plainly(resident, static_cast<double*>(x), n, pivoting); });
    }
    ladder.direct("cuSOLVER", Device::gpu,
                  [&](void* x) { gpu->invert_with_cusolver(resident, static_cast<double*>(x), n); });
  }
  if (run.has_gpu) ladder.through_library(Device::gpu, invert);
}

}  // namespace

void measure_ladders(Run& run) {
  const GpuBaselines* gpu = run.has_gpu ? load_gpu_baselines() : nullptr;
  const int n = run.quick ? 512 : 2048;
  Products square(run, gpu, n, n, n);
  square.climb();
  if (gpu != nullptr) square.sweep_blocks();
  for (const auto& [m, k, columns] :
       {std::array{2 * n, n / 8, 2 * n}, {n / 4, 8 * n, n / 4}, {8 * n, n, n / 8 + 1}})
    Products(run, gpu, m, k, columns).compare_libraries();
  climb_inverses(run, gpu);
}

}  // namespace bench
