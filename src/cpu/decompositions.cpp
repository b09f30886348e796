#include "cpu/decompositions.hpp"

namespace ambidex::cpu {

backend::Decompositions decompositions() { return {}; }

}  // namespace ambidex::cpu
