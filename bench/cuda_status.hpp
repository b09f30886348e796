#pragma once

#include <stdexcept>
#include <string>

namespace bench {

/// For the status of any of CUDA's libraries, all of which give zero for success.
inline void check(int status, const char* what = "a CUDA call") {
  if (status != 0)
    throw std::runtime_error(std::string(what) + " failed with status " + std::to_string(status));
}

}  // namespace bench
