#include "cuda/grids.hpp"

#include "backend/grids.hpp"

namespace ambidex::cuda {

const backend::Grids* grids() {
  static constexpr backend::Grids table = {};
  return &table;
}

}  // namespace ambidex::cuda
