#include "cuda/signal/signals.hpp"

#include "cuda/runtime/entry.hpp"
#include "cuda/signal/correlation.hpp"
#include "cuda/signal/fourier.hpp"

namespace ambidex::cuda {

backend::Signals signals() {
  return {.transform = entry<fourier_transform>, .correlate = entry<correlate_directly>};
}

}  // namespace ambidex::cuda
