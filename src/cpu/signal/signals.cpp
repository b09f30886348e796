#include "cpu/signal/signals.hpp"

#include "cpu/signal/correlation.hpp"
#include "cpu/signal/fourier.hpp"

namespace ambidex::cpu {

backend::Signals signals() {
  return {.transform = backend::guarded<fourier_transform>,
          .correlate = backend::guarded<correlate_directly>};
}

}  // namespace ambidex::cpu
