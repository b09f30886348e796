#include "cuda/signals.hpp"

namespace ambidex::cuda {

backend::Signals signals() { return {}; }

}  // namespace ambidex::cuda
