#include "cuda/stencil/grids.hpp"

#include "cuda/runtime/entry.hpp"
#include "cuda/stencil/stencil.hpp"

namespace ambidex::cuda {

const backend::Grids* grids() {
  static constexpr backend::Grids table = {.relax = entry<relax_grid>, .resample = entry<resample_grid>};
  return &table;
}

}  // namespace ambidex::cuda
