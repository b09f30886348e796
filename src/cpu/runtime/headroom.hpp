// Whether memory could be had, for libraries that abort or hang when an allocation of their own fails.
#pragma once

#include <cstddef>
#include <string_view>

namespace ambidex::cpu {

/// Whether the calling thread could allocate `bytes` now, within any `ulimit -v` or `ulimit -d`.
bool has_headroom(std::size_t bytes) noexcept;

/// Empties the cache of blocks if `bytes` are not to be had, and throws backend::Failure if that is not
/// enough.
void require_headroom(std::size_t bytes, std::string_view purpose);

}  // namespace ambidex::cpu
