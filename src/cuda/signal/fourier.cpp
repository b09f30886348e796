#include "cuda/signal/fourier.hpp"

#include <cufft.h>

#include <algorithm>

#include "backend/plan_cache.hpp"
#include "base/text.hpp"
#include "cuda/runtime/context.hpp"
#include "cuda/runtime/library.hpp"
#include "cuda/runtime/memory.hpp"
#include "cuda/signal/hermitian.hpp"

namespace ambidex::cuda {
namespace {

using backend::Transform;

/// cuFFT's functions. Those that execute differ only in what their pointers point to.
struct Cufft {
  using ExecuteComplex = cufftResult(cufftHandle, void*, void*, int direction);
  using ExecuteReal = cufftResult(cufftHandle, void*, void*);

  Library library{text("libcufft.so.{}", CUFFT_VER_MAJOR)};
  decltype(&cufftCreate) create = AMBIDEX_IMPORT(library, cufftCreate);
  decltype(&cufftDestroy) destroy = AMBIDEX_IMPORT(library, cufftDestroy);
  decltype(&cufftSetAutoAllocation) set_allocation = AMBIDEX_IMPORT(library, cufftSetAutoAllocation);
  decltype(&cufftMakePlanMany64) make_plan = AMBIDEX_IMPORT(library, cufftMakePlanMany64);
  decltype(&cufftSetStream) set_stream = AMBIDEX_IMPORT(library, cufftSetStream);
  decltype(&cufftSetWorkArea) set_work_area = AMBIDEX_IMPORT(library, cufftSetWorkArea);
  // For single and double precision.
  ExecuteComplex* complex[2] = {library.find<ExecuteComplex>("cufftExecC2C"),
                                library.find<ExecuteComplex>("cufftExecZ2Z")};
  ExecuteReal* from_real[2] = {library.find<ExecuteReal>("cufftExecR2C"),
                               library.find<ExecuteReal>("cufftExecD2Z")};
  ExecuteReal* to_real[2] = {library.find<ExecuteReal>("cufftExecC2R"),
                             library.find<ExecuteReal>("cufftExecZ2D")};
};

const Cufft& cufft() {
  static const auto* const functions = [] {
    const Stopwatch stopwatch = time_loading();
    return new Cufft;
  }();
  context().note_loaded(backend::GpuLibrary::fft);
  return *functions;
}

void check_cufft(cufftResult result, const char* what) {
  if (result == CUFFT_SUCCESS) return;
  cudaGetLastError();  // Or the next launch would report it again.
  using Code = backend::Status::Code;
  if (result == CUFFT_ALLOC_FAILED) {
    throw backend::Failure{
        {Code::out_of_memory, text("no GPU memory for {} in cuFFT. Free some arrays, or let "
                                   "the work run on the CPU",
                                   what)}};
  }
  backend::fail(text("{} failed in cuFFT, with code {}", what, static_cast<int>(result)));
}

struct FourierKey {
  cufftType type;
  std::int64_t count;
  Shape lengths;

  bool operator==(const FourierKey&) const = default;
};

/// Owns a handle. cuFFT may free its tables at once, so queued work is waited for first.
struct FourierHandle {
  FourierHandle() { check_cufft(cufft().create(&value), "a plan"); }
  ~FourierHandle() {
    cudaStreamSynchronize(context().stream);
    cufft().destroy(value);
  }
  FourierHandle(const FourierHandle&) = delete;
  FourierHandle& operator=(const FourierHandle&) = delete;

  cufftHandle value = 0;
};

/// It has no work area of its own: each run takes one from the pool.
struct FourierPlan {
  explicit FourierPlan(const FourierKey& key) {
    long long lengths[backend::most_transform_axes] = {};
    std::copy(key.lengths.begin(), key.lengths.end(), lengths);
    check_cufft(cufft().set_allocation(handle.value, 0), "a plan");
    // Without embeddings the blocks are dense, and the strides and distances are not read.
    check_cufft(cufft().make_plan(handle.value, static_cast<int>(key.lengths.size()), lengths, nullptr, 1, 0,
                                  nullptr, 1, 0, key.type, key.count, &work_bytes),
                "a plan");
    check_cufft(cufft().set_stream(handle.value, context().stream), "a plan");
    for (std::int64_t length : key.lengths) {
      const auto points = static_cast<std::size_t>(length);
      for (const int factor : {2, 3, 5, 7}) {
        while (length % factor == 0) length /= factor;
      }
      if (length > 1) table_bytes += 4 * points * sizeof(cufftDoubleComplex);
    }
  }

  FourierHandle handle;
  std::size_t work_bytes = 0;
  std::size_t table_bytes = 0;  ///< An estimate. Only lengths with large prime factors need much.
};

backend::PlanCache<FourierKey, FourierPlan>& fourier_plans() {
  static auto* const plans = [] {
    release_when_short([]() noexcept { fourier_plans().clear(); });
    return new backend::PlanCache<FourierKey, FourierPlan>;
  }();
  return *plans;
}

std::shared_ptr<const FourierPlan> find_fourier_plan(const Transform& call) {
  const bool single = call.precision == DType::float32;
  FourierKey key = {single ? CUFFT_C2C : CUFFT_Z2Z, call.count, call.lengths};
  if (call.kind == Transform::Kind::from_real) key.type = single ? CUFFT_R2C : CUFFT_D2Z;
  if (call.kind == Transform::Kind::to_real) key.type = single ? CUFFT_C2R : CUFFT_Z2D;
  try {
    return fourier_plans().find(key);
  } catch (const backend::Failure&) {
    // A plan's tables lie outside the pool, and cuFFT has more than one code for finding no room for them.
    trim();
  }
  return fourier_plans().find(key);
}

}  // namespace

void load_fft() { cufft(); }

void fourier_transform(const Transform& call) {
  const std::shared_ptr<const FourierPlan> plan = find_fourier_plan(call);
  const cufftHandle handle = plan->handle.value;
  const Scratch work(plan->work_bytes);
  if (work.bytes() > 0) check_cufft(cufft().set_work_area(handle, work.data()), "a transform");

  // Even real values must be aligned as complex ones are, which a slice need not be. The input of a transform
  // to real values, like any output, starts its own block.
  const std::size_t complex_bytes = 2 * itemsize(call.precision);
  const bool aligned = reinterpret_cast<std::uintptr_t>(call.input) % complex_bytes == 0;
  const Scratch copy(aligned ? 0 : call.count * element_count(call.lengths),
                     call.kind == Transform::Kind::from_real ? complex_bytes / 2 : complex_bytes);
  if (!aligned) {
    check(cudaMemcpyAsync(copy.data(), call.input, copy.bytes(), cudaMemcpyDeviceToDevice, context().stream),
          "a copy");
  }
  void* input = aligned ? call.input : copy.data();

  const int precision = call.precision == DType::float32 ? 0 : 1;
  if (call.kind == Transform::Kind::from_real) {
    check_cufft(cufft().from_real[precision](handle, input, call.output), "a transform");
  } else if (call.kind == Transform::Kind::to_real) {
    make_hermitian(call);
    check_cufft(cufft().to_real[precision](handle, input, call.output), "a transform");
  } else {
    const int direction = call.kind == Transform::Kind::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    check_cufft(cufft().complex[precision](handle, input, call.output, direction), "a transform");
  }
}

}  // namespace ambidex::cuda
