#include "cpu/signals.hpp"

namespace ambidex::cpu {

backend::Signals signals() { return {}; }

}  // namespace ambidex::cpu
