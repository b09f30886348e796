#include "info.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

namespace ambidex::cli {

std::string as_text(const Info& info) {
  std::ostringstream text;
  text << "Ambidex " << info.version << "\nCPU:  " << info.cpu << ", " << info.threads
       << (info.threads == 1 ? " thread" : " threads") << "\nSIMD: " << info.simd << "\nBLAS: " << info.blas
       << ", " << info.blas_kernel << " kernel\nGPU:  ";
  if (info.gpu) {
    text << info.gpu->name << ", compute capability " << info.gpu->compute_capability << ", "
         << info.gpu->multiprocessors << " multiprocessors, " << (info.gpu->memory_bytes >> 20)
         << " MiB, driver for CUDA " << info.gpu->driver << '\n';
  } else {
    text << "none in use: " << info.no_gpu_reason << '\n';
  }
  text << "Costs: " << (info.profile.empty() ? "estimated; 'ambidex tune' measures them" : info.profile)
       << '\n';
  return text.str();
}

std::string as_json(const Info& info) {
  using Json = nlohmann::ordered_json;
  // Keys may be added within a version of the format, but none changes or goes.
  Json json = {{"format_version", 1},
               {"version", info.version},
               {"cpu", {{"name", info.cpu}, {"threads", info.threads}, {"simd", info.simd}}},
               {"blas", {{"library", info.blas}, {"kernel", info.blas_kernel}}},
               {"gpu", nullptr},
               {"no_gpu_reason", nullptr},
               {"profile", info.profile.empty() ? Json() : Json(info.profile)}};
  if (info.gpu) {
    json["gpu"] = {{"name", info.gpu->name},
                   {"compute_capability", info.gpu->compute_capability},
                   {"driver", info.gpu->driver},
                   {"multiprocessors", info.gpu->multiprocessors},
                   {"memory_bytes", info.gpu->memory_bytes}};
  } else {
    json["no_gpu_reason"] = info.no_gpu_reason;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ambidex::cli
