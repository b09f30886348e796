// Which device should do a piece of work. A pure function of the work, the data's whereabouts and the rates.
#pragma once

#include "ambidex/device.hpp"
#include "ambidex/dtype.hpp"
#include "backend/backend.hpp"

namespace ambidex::engine {

struct Work {
  enum class Kind {
    elementwise,  ///< `operations` counts additions, as in the table of operations.
    product,      ///< `operations` counts floating-point operations, here and below.
    factorisation,
    transform,
    indexed,  ///< Sorts, scans and scatters, for which `operations` counts steps that do not vectorise.
  };
  Kind kind = Kind::elementwise;
  DType dtype = DType::float64;
  double bytes = 0;  ///< Read plus written.
  double operations = 0;
  double serial_steps = 1;  ///< Steps that must follow one another, such as a factorisation's columns.
};

/// What must happen before the work can start on either side.
struct Situation {
  double upload_bytes = 0;    ///< Inputs that the GPU lacks.
  double download_bytes = 0;  ///< Inputs that the host lacks.
  double return_bytes = 0;    ///< Results that will be wanted on the host.
  bool gpu_running = false;
  backend::GpuState gpu_state = {};
  double forgone_seconds = 0;  ///< See `Choice`.
};

/// Built-in estimates, in bytes or operations a second.
struct Profile {
  double cpu_bandwidth;
  double cpu_additions;
  double cpu_float32_flops;
  double cpu_scalar_steps;
  double transfer_bandwidth;
  backend::GpuRates gpu;
};

/// The estimates for `threads` cores beside a GPU with the given peak rates, or beside a modest one.
Profile estimate_profile(int threads, const backend::GpuRates* gpu);

struct Choice {
  Device device;
  /// No single step of a loop repays a move, so the saving that staying gives up is added to this account.
  /// The work moves once the account would have paid for it, and the account then starts again.
  double forgone_seconds;
};

Choice place(const Work& work, const Situation& situation, const Profile& profile);

}  // namespace ambidex::engine
