#include "cuda/signals.hpp"

#include "cuda/entry.hpp"
#include "cuda/fourier.hpp"
#include "cuda/kernels/correlation.hpp"

namespace ambidex::cuda {

backend::Signals signals() {
  return {.transform = entry<fourier_transform>, .correlate = entry<correlate_directly>};
}

}  // namespace ambidex::cuda
