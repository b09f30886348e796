// Refusing an array that cannot fit, before any memory is asked for.
#pragma once

#include <cstdint>

#include "io/access/source.hpp"

namespace ambidex::io {

/// The bytes of an array. It is a floating number because a damaged header may claim anything.
double bytes_of(const Shape& shape, DType dtype);

/// Fails, with the sizes, when an array of this shape is beyond `max_bytes` or the memory that is free.
void require_room(const Source& source, const Shape& shape, DType dtype);

/// Whether a matrix that the file stores as sparse stays so. If it does not, this fails as `require_room`
/// does, and says how to keep it sparse.
bool keeps_sparse(const Source& source, const Shape& shape, DType dtype);

/// `require_room` for assembling a sparse matrix.
void require_sparse_room(const Source& source, const Shape& shape, std::int64_t entries, DType dtype);

}  // namespace ambidex::io
