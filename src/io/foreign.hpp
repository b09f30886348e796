// Formats that scientists often hold, and that `load` does not read.
#pragma once

#include "io/access/source.hpp"

namespace ambidex::io {

/// Fails for a file in such a format, with its name and a way to convert it.
void refuse_foreign_format(const Source& source);

}  // namespace ambidex::io
