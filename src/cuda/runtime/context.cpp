#include "cuda/runtime/context.hpp"

#include "base/text.hpp"

namespace ambidex::cuda {
namespace {

constexpr int needed_driver = 13000;
std::atomic<bool> has_begun = false;
bool forked = false;

void check_driver() {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) backend::fail("no NVIDIA driver is installed");
  if (version < needed_driver) {
    backend::fail(
        text("the NVIDIA driver supports CUDA {}.{}, but 13.0 is needed. Install driver 580 or newer",
             version / 1000, version % 1000 / 10));
  }
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorNoDevice || (result == cudaSuccess && count == 0)) {
    backend::fail("the NVIDIA driver sees no device. Check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  check(result, "starting CUDA");
}

[[noreturn]] void explain_new_ptx(const char* what) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  backend::fail(
      text("{} failed with CUDA error 222: there is no machine code for the {}, and the driver, for CUDA "
           "{}.{}, cannot compile PTX from a newer toolkit. Update the driver, or build with {} in "
           "AMBIDEX_CUDA_ARCHITECTURES",
           what, context().properties.name, driver / 1000, driver % 1000 / 10, context().architecture()));
}

}  // namespace

Context& context() {
  static auto* const instance = new Context{};
  return *instance;
}

void start_context() {
  has_begun = true;
  check_driver();
  Context& card = context();
  check(cudaGetDeviceProperties(&card.properties, 0), "starting CUDA");
  if (card.architecture() < 75) {
    backend::fail(text("the {} has compute capability {}.{}, but CUDA 13 needs 7.5", card.properties.name,
                       card.properties.major, card.properties.minor));
  }
  const DeviceScope scope;
  // A blocking stream is ordered with the default one, which most code that shares our memory uses.
  check(cudaStreamCreate(&card.stream), "starting CUDA");
}

bool is_usable() noexcept { return !forked; }

bool note_fork() noexcept { return forked = has_begun; }

void check(cudaError_t result, const char* what) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  if (result == cudaErrorUnsupportedPtxVersion) explain_new_ptx(what);
  using Code = backend::Status::Code;
  throw backend::Failure{{result == cudaErrorMemoryAllocation ? Code::out_of_memory : Code::failed,
                          text("{} failed on the GPU: {}", what, cudaGetErrorString(result))}};
}

DeviceScope::DeviceScope() noexcept {
  cudaGetDevice(&outer_);
  cudaSetDevice(0);
}

DeviceScope::~DeviceScope() {
  if (outer_ != 0) cudaSetDevice(outer_);
}

Event::Event(unsigned flags) { check(cudaEventCreateWithFlags(&event_, flags), "making an event"); }

void Event::record(cudaStream_t stream) const { check(cudaEventRecord(event_, stream), "ordering streams"); }

void Event::hold_back(cudaStream_t stream) const {
  check(cudaStreamWaitEvent(stream, event_), "ordering streams");
}

void Event::wait() const { check(cudaEventSynchronize(event_), "queued work"); }

double Event::seconds_since(const Event& earlier) const {
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, earlier.event_, event_), "timing");
  return milliseconds / 1e3;
}

void order_streams(cudaStream_t first, cudaStream_t then) {
  if (first == then) return;
  static const auto* const event = new Event;
  event->record(first);
  event->hold_back(then);
}

StreamJoin::~StreamJoin() {
  // This fails only when the context is lost, which the next call reports.
  static_cast<void>(backend::guarded<order_streams>(side_, context().stream));
}

cudaStream_t new_stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "making a stream");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
        "making a stream");
  return stream;
}

void synchronize() { check(cudaStreamSynchronize(context().stream), "queued work"); }

}  // namespace ambidex::cuda
