// The module's one export, and the table that it returns.
#include <string>

#include "base/text.hpp"
#include "cuda/fused/compiler.hpp"
#include "cuda/fused/launch.hpp"
#include "cuda/linalg/decompositions.hpp"
#include "cuda/linalg/gauss_jordan.hpp"
#include "cuda/linalg/matmul.hpp"
#include "cuda/linalg/pivots.hpp"
#include "cuda/linalg/small_matrices.hpp"
#include "cuda/linalg/solver.hpp"
#include "cuda/linalg/streamed_product.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/entry.hpp"
#include "cuda/runtime/memory.hpp"
#include "cuda/runtime/ranges.hpp"
#include "cuda/runtime/transfer.hpp"
#include "cuda/signal/signals.hpp"
#include "cuda/sort/compact.hpp"
#include "cuda/sort/scan.hpp"
#include "cuda/sort/scatter.hpp"
#include "cuda/sort/sort.hpp"
#include "cuda/stencil/grids.hpp"

namespace ambidex::cuda {
namespace {

void allocate_into(std::size_t bytes, void** address) { *address = allocate(bytes); }

void order_foreign_streams(void* first, void* then) {
  order_streams(static_cast<cudaStream_t>(first), static_cast<cudaStream_t>(then));
}

backend::GpuState current_state() noexcept {
  backend::GpuState state = context().state;
  const PoolUse use = pool_use();
  state.bytes_in_use = use.in_use;
  state.peak_bytes = use.peak;
  return state;
}

double attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0), "starting CUDA");
  return value;
}

backend::GpuRates peak_rates() {
  const cudaDeviceProp& card = context().properties;
  const int lanes = card.major == 7 || (card.major == 8 && card.minor == 0) ? 64 : 128;
  const double float32 = 2.0 * lanes * card.multiProcessorCount * attribute(cudaDevAttrClockRate) * 1e3;
  const double ratio = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  // Cards with full double precision also have tensor cores for it, which double its rate.
  return {2 * attribute(cudaDevAttrMemoryClockRate) * 1e3 * card.memoryBusWidth / 8, float32,
          ratio <= 2 ? float32 : float32 / ratio};
}

GpuInfo describe() {
  const cudaDeviceProp& card = context().properties;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return {card.name, text("{}.{}", card.major, card.minor), text("{}.{}", driver / 1000, driver % 1000 / 10),
          card.multiProcessorCount, card.totalGlobalMem};
}

const backend::GpuBackend* table = nullptr;

void open(const backend::HostServices* host) {
  start_context(*host);
  const DeviceScope scope;
  if (!has_code_for_card()) {
    const GpuInfo card = describe();
    backend::fail(text(
        "this build has no code for the {}, of compute capability {}. Add it to AMBIDEX_CUDA_ARCHITECTURES",
        card.name, card.compute_capability));
  }
  load_compiler();
  start_pool();
  table = new backend::GpuBackend{.compute = {.run = entry<run_launch>,
                                              .matmul = entry<matmul>,
                                              .lu_factor = entry<lu_factor>,
                                              .lu_solve = entry<lu_solve>,
                                              .qr_solve = entry<qr_solve>,
                                              .invert = entry<invert>,
                                              .solve_small = entry<solve_small>,
                                              .sort = entry<sort>,
                                              .scan = entry<scan>,
                                              .scatter = entry<scatter>,
                                              .compact = entry<compact>,
                                              .decompositions = decompositions(),
                                              .signals = signals(),
                                              .grids = grids()},
                                  .info = describe(),
                                  .rates = peak_rates(),
                                  .allocate = entry<allocate_into>,
                                  .release = release,
                                  .trim = trim,
                                  .upload = entry<upload>,
                                  .download = entry<download>,
                                  .pin = pin,
                                  .unpin = unpin,
                                  .streamed_product = entry<streamed_product>,
                                  .synchronize = entry<synchronize>,
                                  .stream = context().stream,
                                  .order_streams = entry<order_foreign_streams>,
                                  .state = current_state,
                                  .begin_range = begin_range,
                                  .end_range = end_range};
}

}  // namespace
}  // namespace ambidex::cuda

extern "C" const ambidex::backend::GpuBackend* ambidex_open_gpu(std::uint32_t version,
                                                                const ambidex::backend::HostServices* host,
                                                                const char** reason) {
  using namespace ambidex;
  if (version != backend::interface_version) {
    *reason = "the CUDA module comes from another build of Ambidex. Install both libraries together";
    return nullptr;
  }
  static const auto* const status = new backend::Status(backend::guarded<cuda::open>(host));
  *reason = status->message.c_str();
  return cuda::table;
}
