#include "cuda/fused/compiler.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/status.hpp"
#include "base/text.hpp"
#include "cuda/runtime/library.hpp"

namespace ambidex::cuda {
namespace {

/// Looked up once, since every lookup would wait while another thread loads cuBLAS.
struct Nvrtc {
  Library library{"libnvrtc.so.13"};
  decltype(&nvrtcVersion) version = AMBIDEX_IMPORT(library, nvrtcVersion);
  decltype(&nvrtcGetErrorString) error_string = AMBIDEX_IMPORT(library, nvrtcGetErrorString);
  decltype(&nvrtcGetNumSupportedArchs) count_architectures =
      AMBIDEX_IMPORT(library, nvrtcGetNumSupportedArchs);
  decltype(&nvrtcGetSupportedArchs) list_architectures = AMBIDEX_IMPORT(library, nvrtcGetSupportedArchs);
  decltype(&nvrtcCreateProgram) create = AMBIDEX_IMPORT(library, nvrtcCreateProgram);
  decltype(&nvrtcCompileProgram) compile = AMBIDEX_IMPORT(library, nvrtcCompileProgram);
  decltype(&nvrtcDestroyProgram) destroy = AMBIDEX_IMPORT(library, nvrtcDestroyProgram);

  struct Output {
    decltype(&nvrtcGetPTXSize) measure;
    decltype(&nvrtcGetPTX) read;
  };
  Output log = {AMBIDEX_IMPORT(library, nvrtcGetProgramLogSize), AMBIDEX_IMPORT(library, nvrtcGetProgramLog)};
  Output ptx = {AMBIDEX_IMPORT(library, nvrtcGetPTXSize), AMBIDEX_IMPORT(library, nvrtcGetPTX)};
  Output cubin = {AMBIDEX_IMPORT(library, nvrtcGetCUBINSize), AMBIDEX_IMPORT(library, nvrtcGetCUBIN)};
};

const Nvrtc& nvrtc() {
  static const auto* const instance = [] {
    const Nvrtc functions;
    int major = 0;
    int minor = 0;
    functions.version(&major, &minor);
    // NVRTC opens this by name alone, so it must be loaded already unless it is on the system's path.
    try {
      const Library builtins(text("libnvrtc-builtins.so.{}.{}", major, minor));
    } catch (const backend::Failure&) {
      // It may still find its own copy, and will say so if it does not.
    }
    return new Nvrtc(functions);
  }();
  return *instance;
}

void check_nvrtc(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) backend::fail(text("NVRTC failed: {}", nvrtc().error_string(result)));
}

std::vector<int> supported_architectures() {
  int count = 0;
  check_nvrtc(nvrtc().count_architectures(&count));
  std::vector<int> architectures(static_cast<std::size_t>(count));
  check_nvrtc(nvrtc().list_architectures(architectures.data()));
  return architectures;
}

/// The first option names the target.
std::vector<std::string> options(const Target& target) {
  const int architecture = target.architecture;
  int nearest = 0;
  for (const int known : supported_architectures()) {
    if (known <= architecture) nearest = std::max(nearest, known);
  }
  // Without --fmad=false the GPU would round a * b + c once and the CPU twice.
  // NVRTC's own cache would only repeat ours, and it makes the first compilation wait for CUDA to start.
  return {text("--gpu-architecture={}_{}", nearest == architecture ? "sm" : "compute", nearest),
          "--std=c++20",
          target.contracts ? "--fmad=true" : "--fmad=false",
          "--device-as-default-execution-space",
          "--minimal",
          "--no-cache",
          "--disable-warnings"};
}

std::string read_output(nvrtcProgram program, const Nvrtc::Output& kind) {
  std::size_t size = 0;
  check_nvrtc(kind.measure(program, &size));
  std::string output(size, '\0');
  check_nvrtc(kind.read(program, output.data()));
  return output;
}

std::string cache_key(const std::string& source, const Target& target) {
  return compiler_signature(target) + "\n" + source;
}

}  // namespace

void load_compiler() { nvrtc(); }

std::string compile(const std::string& source, const Target& target) {
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtc().create(&program, source.c_str(), "fused.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, nvrtc().destroy);
  const std::vector<std::string> chosen = options(target);
  std::vector<const char*> pointers(chosen.size());
  std::transform(chosen.begin(), chosen.end(), pointers.begin(),
                 [](const std::string& option) { return option.c_str(); });
  if (nvrtc().compile(program, static_cast<int>(pointers.size()), pointers.data()) != NVRTC_SUCCESS) {
    backend::fail(text("a generated kernel does not compile: {}", read_output(program, nvrtc().log).c_str()));
  }
  return read_output(program, chosen.front().find("=sm_") != std::string::npos ? nvrtc().cubin : nvrtc().ptx);
}

std::string compiler_signature(const Target& target) {
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtc().version(&major, &minor));
  std::string signature = text("NVRTC {}.{}", major, minor);
  for (const std::string& option : options(target)) signature += " " + option;
  return signature;
}

std::optional<std::string> cached_code(const DiskCache& cache, const std::string& source,
                                       const Target& target) {
  return cache.read(cache_key(source, target));
}

std::string compile_through(const DiskCache& cache, const std::string& source, const Target& target,
                            Reuse reuse) {
  if (std::optional<std::string> code =
          reuse == Reuse::cached ? cached_code(cache, source, target) : std::nullopt)
    return std::move(*code);
  std::string code = compile(source, target);
  cache.write(cache_key(source, target), code);
  return code;
}

}  // namespace ambidex::cuda
