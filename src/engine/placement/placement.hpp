// Which device should do a piece of work. A pure function of the work, the data's residency and the
// profile.
#pragma once

#include "ambidex/device.hpp"
#include "engine/placement/ledger.hpp"
#include "engine/placement/start_up.hpp"

namespace ambidex::engine {

/// What must happen before the work can start on either side.
struct Situation {
  double upload_bytes = 0;    ///< Inputs that the GPU lacks.
  double download_bytes = 0;  ///< Inputs that the host lacks.
  double return_bytes = 0;    ///< Results that will be wanted on the host.
  int uploads = 1;            ///< The number of transfers that those bytes take.
  int downloads = 1;
  Needs needs = {};
  double forgone_seconds = 0;  ///< See `Choice`.
  bool is_final = false;       ///< Whether the results are known to be read on the host next.
  bool is_queued = false;  ///< Whether it would follow the steps that made its data, with no wait between.
};

/// Predicted seconds on one device.
struct Cost {
  double moving;   ///< Copies.
  double latency;  ///< The part of `moving` that its inputs would take, however small they were.
  double running;

  double total() const { return moving + running; }
};

struct Forecast {
  Cost cpu;
  Cost gpu;

  bool is_gpu_nearer() const { return gpu.moving < cpu.moving; }
  /// What the GPU saves, apart from copies.
  double gain() const { return cpu.running - gpu.running; }
};

/// For a GPU that is ready.
Forecast forecast(const Work& work, const Situation& situation, const Profile& profile);

struct Choice {
  Device device;
  /// No single step of a loop repays a move, so the saving that staying gives up is added to this account.
  /// The work moves once the account would have paid for it, and the account then starts again.
  double forgone_seconds;
};

struct Decision {
  Choice choice;
  bool overlaps_start = false;  ///< The work runs on the CPU while CUDA or a library starts.
  Needs to_begin = {};          ///< What should now start in the background.
};

/// Work uses the GPU only if what it saves there covers the wait for its needs. Until then it runs on the
/// CPU, and the saving that it gives up may justify beginning them. The start-up's clock moves on by the
/// work's time, and what it saves or loses goes into the ledger.
Decision place(const Work& work, const Situation& situation, const Profile& profile, StartUp& start_up,
               Ledger& ledger);

/// What a read from the GPU costs the program, however little it carries.
double read_latency(const Profile& profile);

}  // namespace ambidex::engine
