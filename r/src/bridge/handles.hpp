// The R objects that own arrays, and the collection of those that are dead.
#pragma once

#include <cpp11/sexp.hpp>

// This must follow the other, or END_CPP11 drops R's jumps instead of resuming them.
#define CPP11_PARTIAL
#include <cpp11/declarations.hpp>

#include "call.hpp"

namespace ambidex::r {

void register_handle_classes(DllInfo* library);

/// A handle is an ALTREP vector of the array's elements, so whatever saves one saves a plain vector.
SEXP make_handle(std::shared_ptr<Snapshot> snapshot);

/// The array of a gpuArray or a gpuSparse. If that holds a plain vector, because it is new or was read from a
/// file, the vector is first replaced by a handle.
Stored stored_in(SEXP object);

/// A plain R vector of the elements. It is not protected, since R would take one that cpp11 has held for
/// shared, and copy it to set its attributes.
SEXP to_host(const Array& array);

/// Runs R's collector, on young objects alone unless `thorough`.
void collect(bool thorough);

/// R sees only the small handles, so this runs its collector when the arrays behind them have grown enough.
void collect_if_due();

}  // namespace ambidex::r
