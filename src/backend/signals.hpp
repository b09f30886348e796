// The Fourier transforms and convolutions that a back end offers.
#pragma once

namespace ambidex::backend {

struct Signals {};

}  // namespace ambidex::backend
