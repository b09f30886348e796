#include "cpu/signals.hpp"

#include "cpu/correlation.hpp"
#include "cpu/fourier.hpp"

namespace ambidex::cpu {

backend::Signals signals() {
  return {.transform = backend::guarded<fourier_transform>,
          .correlate = backend::guarded<correlate_directly>};
}

}  // namespace ambidex::cpu
