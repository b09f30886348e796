// This back end's part of the table for grids.
#pragma once

namespace ambidex::backend {
struct Grids;
}

namespace ambidex::cpu {

const backend::Grids* grids();

}  // namespace ambidex::cpu
