// Moving arrays in and out, the device, and the two ends of `arrayfun`.
#include "call.hpp"

namespace ambidex::matlab {
namespace {

void describe_device(Call& call) {
  const Info machine = info();
  const GpuInfo gpu = machine.gpu.value_or(GpuInfo{});
  const std::pair<const char*, mxArray*> properties[] = {
      {"Name", mxCreateString((machine.gpu ? gpu.name : machine.cpu).c_str())},
      {"Index", mxCreateDoubleScalar(machine.gpu ? 1 : 0)},
      {"ComputeCapability", mxCreateString(gpu.compute_capability.c_str())},
      {"DriverVersion", mxCreateString(gpu.driver.c_str())},
      {"MultiprocessorCount", mxCreateDoubleScalar(gpu.multiprocessors)},
      {"TotalMemory", mxCreateDoubleScalar(static_cast<double>(gpu.memory_bytes))},
      {"SupportsDouble", mxCreateLogicalScalar(true)},
      {"DeviceAvailable", mxCreateLogicalScalar(machine.gpu.has_value())},
      {"NoGpuReason", mxCreateString(machine.no_gpu_reason.c_str())},
      {"BlasKernel", mxCreateString(machine.blas_kernel.c_str())},
      {"Placement", mxCreateString(std::string(to_string(current_device())).c_str())}};
  mxArray* result = mxCreateStructMatrix(1, 1, 0, nullptr);
  for (const auto& [name, value] : properties) mxSetFieldByNumber(result, 0, mxAddField(result, name), value);
  call.give(result);
}

void pin_device(Call& call) {
  const Device device = parse_device(call.text(0));
  const Use must_be_usable(device);
  session().pin = device;
}

/// Gives `arrayfun`'s arguments their common size. From here on each stands for one of its elements.
void start_tracing(Call& call) {
  std::vector<Value> values;
  Array common = zeros({1, 1});
  for (std::size_t i = 0; i < call.count(); ++i) {
    const Array& x = values.emplace_back(call.value(i)).array;
    try {
      common = zeros(broadcast_shapes(common.shape(), x.shape()));
    } catch (const ShapeError&) {
      refuse_sizes(common, x);
    }
  }
  for (const Value& x : values) call.give({broadcast_to(x.array, common.shape()), x.nonnegative});
  session().tracing = true;
}

/// The inputs are one of `start_tracing`'s outputs, then the function's results.
void finish_tracing(Call& call) {
  const Shape shape = call.array(0).shape();
  std::vector<Value> results;
  for (std::size_t i = 1; i < call.count(); ++i) results.push_back(call.value(i));
  session().tracing = false;
  for (const Value& x : results) call.give({broadcast_to(x.array, shape), x.nonnegative});
}

}  // namespace

void add_session(Operations& table) {
  table["gpuArray"] = {1, 1, [](Call& call) { call.give(call.value(0)); }, true};
  table["gather"] = {1, 1, [](Call& call) { call.give(to_host(call.array(0))); }};
  table["release"] = {1, 1, [](Call& call) { release(call.handle(0).value_or(0)); }, true};
  table["wait"] = {0, 0, [](Call&) { evaluate_all(); }};
  table["reset"] = {0, 0, [](Call&) {
                      release_all();
                      trim_memory();
                    }};
  table["canUseGPU"] = {0, 0, [](Call& call) { call.give(mxCreateLogicalScalar(gpu_available())); }};
  table["properties"] = {0, 0, describe_device};
  table["gpuDevice"] = {1, 1, pin_device};
  table["arrayfun"] = {1, many, start_tracing};
  table["arrayfun results"] = {2, many, finish_tracing, true};
  table["arrayfun cleanup"] = {0, 0, [](Call&) { session().tracing = false; }, true};
}

}  // namespace ambidex::matlab
