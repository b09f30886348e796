#include "handles.hpp"

#include <R_ext/Altrep.h>
#include <sys/mman.h>

#include <algorithm>

#include "ambidex/collection.hpp"
#include "ambidex/creation.hpp"
#include "ambidex/elementwise.hpp"
#include "ambidex/interop.hpp"

namespace ambidex::r {
namespace {

using cpp11::safe;

constexpr int format_version = 1;
constexpr std::size_t huge_page = std::size_t{2} << 20;
/// `memory_in_use` leaves out arrays below this size.
constexpr std::size_t small_array_bytes = std::size_t{64} << 10;
/// A quick collection takes about a millisecond, which is little beside the work of filling this much memory.
constexpr std::size_t least_threshold = std::size_t{256} << 20;

R_altrep_class_t real_class;
R_altrep_class_t complex_class;
std::size_t bytes_in_small_arrays = 0;

struct Owner {
  explicit Owner(std::shared_ptr<Snapshot> value) : snapshot(std::move(value)) {
    const std::size_t bytes = static_cast<std::size_t>(snapshot->size()) * itemsize(snapshot->dtype());
    if (bytes < small_array_bytes) small_bytes = bytes;
    bytes_in_small_arrays += small_bytes;
  }
  ~Owner() { bytes_in_small_arrays -= small_bytes; }
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  std::shared_ptr<Snapshot> snapshot;
  std::optional<Memory> elements;  ///< Once R has asked for their address.
  std::size_t small_bytes = 0;
};

Owner& owner_of(SEXP handle) { return *static_cast<Owner*>(R_ExternalPtrAddr(R_altrep_data1(handle))); }

void finalize(SEXP pointer) { delete static_cast<Owner*>(R_ExternalPtrAddr(pointer)); }

R_xlen_t length_of(SEXP handle) { return owner_of(handle).snapshot->size(); }

// A handle is marked as shared, so R copies it before any write.
void* address_of(SEXP handle, Rboolean /*writable*/) {
  BEGIN_CPP11
  Owner& owner = owner_of(handle);
  if (owner.snapshot->size() == 0) return &owner;
  if (!owner.elements) owner.elements = inspect(contiguous(owner.snapshot->array({-1})), Device::cpu);
  return owner.elements->data;
  END_CPP11
}

SEXP slot(SEXP object, const char* name) { return Rf_getAttrib(object, safe[Rf_install](name)); }

/// `values` holds where each column starts, then the row of each entry, then the entries.
sparse::CsrArray decode_sparse(Numbers values, const Shape& shape) {
  const auto starts = static_cast<std::size_t>(shape.size() == 2 ? shape[0] + 1 : 0);
  if (starts == 0 || values.size() < starts) throw ValueError("the sparse matrix is damaged");
  const std::size_t entries = (values.size() - starts) / 2;
  const auto positions = [&](std::size_t first, std::size_t count) {
    return astype(asarray(values.subspan(first, count)), DType::int64);
  };
  return sparse::from_csr(asarray(values.last(entries)), positions(starts, entries), positions(0, starts),
                          shape);
}

std::shared_ptr<Snapshot> copy_in(SEXP object, SEXP data, const Shape& shape) {
  const SEXP version = slot(object, "version");
  if (TYPEOF(version) != INTSXP || Rf_asInteger(version) != format_version) {
    throw ValueError("this array was saved in a format other than version " + std::to_string(format_version) +
                     ". Read it with a later release of ambidex");
  }
  const std::int64_t size = Rf_xlength(data);
  if (TYPEOF(data) == CPLXSXP)
    return std::make_shared<Snapshot>(copy_from(safe[COMPLEX_RO](data), DType::complex128, {size}));
  if (TYPEOF(data) != REALSXP) throw ValueError("the array is damaged: it holds no numbers");
  const Numbers values(safe[REAL_RO](data), static_cast<std::size_t>(size));
  if (Rf_inherits(object, "gpuSparse")) return std::make_shared<Snapshot>(decode_sparse(values, shape));
  return std::make_shared<Snapshot>(asarray(values, shape));
}

std::size_t bytes_held() { return memory_in_use() + bytes_in_small_arrays; }

}  // namespace

void register_handle_classes(DllInfo* library) {
  real_class = R_make_altreal_class("real_handle", "ambidex", library);
  complex_class = R_make_altcomplex_class("complex_handle", "ambidex", library);
  for (const R_altrep_class_t handle_class : {real_class, complex_class}) {
    R_set_altrep_Length_method(handle_class, length_of);
    R_set_altvec_Dataptr_method(handle_class, address_of);
  }
}

SEXP make_handle(std::shared_ptr<Snapshot> snapshot) {
  const R_altrep_class_t handle_class = is_complex(snapshot->dtype()) ? complex_class : real_class;
  auto owner = std::make_unique<Owner>(std::move(snapshot));
  return cpp11::unwind_protect([&] {
    const SEXP pointer = PROTECT(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
    R_RegisterCFinalizer(pointer, finalize);
    R_SetExternalPtrAddr(pointer, owner.release());
    const SEXP handle = R_new_altrep(handle_class, pointer, R_NilValue);
    MARK_NOT_MUTABLE(handle);
    UNPROTECT(1);
    return handle;
  });
}

Stored stored_in(SEXP object) {
  const SEXP extents = slot(object, "extents");
  if (TYPEOF(extents) != REALSXP || Rf_xlength(extents) == 0)
    throw ValueError("the array is damaged: it has no extents");
  const Shape shape = shape_of({safe[REAL_RO](extents), static_cast<std::size_t>(Rf_xlength(extents))});
  const SEXP data = slot(object, "data");
  if (R_altrep_inherits(data, real_class) || R_altrep_inherits(data, complex_class))
    return {owner_of(data).snapshot, shape};
  const std::shared_ptr<Snapshot> snapshot = copy_in(object, data, shape);
  const cpp11::sexp handle = make_handle(snapshot);
  safe[Rf_setAttrib](object, Rf_install("data"), handle);
  return {snapshot, shape};
}

SEXP to_host(const Array& array) {
  const bool has_parts = is_complex(array.dtype());
  const DType dtype = has_parts ? DType::complex128 : DType::float64;
  const SEXP values = safe[Rf_allocVector](has_parts ? CPLXSXP : REALSXP, array.size());
  void* const data = has_parts ? static_cast<void*>(COMPLEX(values)) : REAL(values);
  // Faulting in small pages would take several times as long as the copy.
  void* aligned = data;
  std::size_t bytes = static_cast<std::size_t>(array.size()) * itemsize(dtype);
  if (std::align(huge_page, huge_page, aligned, bytes))
    madvise(aligned, bytes - bytes % huge_page, MADV_HUGEPAGE);
  array.copy_to(data, dtype);
  return values;
}

void collect(bool thorough) {
  cpp11::unwind_protect([thorough] {
    const SEXP no = Rf_ScalarLogical(FALSE);
    Rf_eval(PROTECT(Rf_lang4(Rf_install("gc"), no, no, Rf_ScalarLogical(thorough))), R_BaseEnv);
    UNPROTECT(1);
  });
}

void collect_if_due() {
  static std::size_t threshold = least_threshold;
  if (bytes_held() <= threshold) return;
  // Most dead arrays are young, and a thorough collection takes fifty times as long.
  collect(false);
  if (bytes_held() <= threshold / 4 * 3) return;
  collect(true);
  threshold = std::max(2 * bytes_held(), least_threshold);
}

}  // namespace ambidex::r
