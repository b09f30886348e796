// Bringing text to an encoding in which digits are single bytes.
#pragma once

#include "io/access/source.hpp"

namespace ambidex::io {

/// Replaces UTF-16 or UTF-32, with or without a byte-order mark, by UTF-8. Fails for a file that is not text.
void decode_text(Source& source);

}  // namespace ambidex::io
