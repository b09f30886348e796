// Loading the parts of the library that stay on disk until they are needed.
#pragma once

namespace ambidex {
inline namespace base {

/// The function `symbol` of the module `file`, which lies beside the core library and is never unloaded.
/// If the result is null, `dlerror` gives the reason.
void* module_function(const char* file, const char* symbol);

}  // namespace base
}  // namespace ambidex
