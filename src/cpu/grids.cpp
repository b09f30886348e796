#include "cpu/grids.hpp"

#include "backend/grids.hpp"

namespace ambidex::cpu {

const backend::Grids* grids() {
  static constexpr backend::Grids table = {};
  return &table;
}

}  // namespace ambidex::cpu
