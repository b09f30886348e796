#include "cuda/decompositions.hpp"

namespace ambidex::cuda {

backend::Decompositions decompositions() { return {}; }

}  // namespace ambidex::cuda
