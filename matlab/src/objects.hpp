// gpuArray objects, as the interpreter sees them.
//
// MEX can neither make an object nor learn when one goes, and a script that does so costs several times the
// operation. So this part alone uses Octave's own interface. Its headers and mex.h define mxArray
// differently, which is why an mxArray is passed here as void.
#pragma once

#include <cstdint>
#include <optional>

namespace ambidex::matlab {

/// The handle in `array`, if that is a gpuArray.
std::optional<std::uint64_t> handle_in_object(const void* array);

/// Turns `array`, which the gateway made in this call, into a gpuArray. `release` is called once the last
/// variable that shares it has gone.
void become_object(void* array, std::uint64_t handle, void (*release)(std::uint64_t));

}  // namespace ambidex::matlab
