// Which device should do a piece of work. A pure function of the work, the data's residency and the
// profile.
#pragma once

#include "ambidex/device.hpp"
#include "engine/placement/profile.hpp"

namespace ambidex::engine {

/// What the GPU has yet to pay for once.
struct StartUp {
  bool cuda = false;
  bool blas = false;
  bool solver = false;
  bool fft = false;
  bool compilation = false;
};

/// What must happen before the work can start on either side.
struct Situation {
  double upload_bytes = 0;    ///< Inputs that the GPU lacks.
  double download_bytes = 0;  ///< Inputs that the host lacks.
  double return_bytes = 0;    ///< Results that will be wanted on the host.
  int uploads = 1;            ///< The number of transfers that those bytes take.
  int downloads = 1;
  StartUp start_up = {};
  double forgone_seconds = 0;  ///< See `Choice`.
};

/// Predicted seconds on one device.
struct Cost {
  double moving;  ///< Copies and start-up.
  double running;

  double total() const { return moving + running; }
};

struct Forecast {
  Cost cpu;
  Cost gpu;
};

Forecast forecast(const Work& work, const Situation& situation, const Profile& profile);

struct Choice {
  Device device;
  /// No single step of a loop repays a move, so the saving that staying gives up is added to this account.
  /// The work moves once the account would have paid for it, and the account then starts again.
  double forgone_seconds;
};

/// Start-up serves all data, so it has an account of its own, `forgone_before_start`. Only jobs that would
/// repay their copies add to it.
Choice place(const Work& work, const Situation& situation, const Profile& profile,
             double& forgone_before_start);

}  // namespace ambidex::engine
