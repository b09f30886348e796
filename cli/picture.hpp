// An array as a picture: a curve for a vector, and colours beside a scale for a matrix.
#pragma once

#include "arguments.hpp"

namespace ambidex::cli {

/// Whether the output's name or format is PNG.
bool wants_picture(const Request& request);

/// "-" is standard output. A file appears whole or not at all. Throws FileError.
void save_picture(const Request& request, const Array& value);

}  // namespace ambidex::cli
