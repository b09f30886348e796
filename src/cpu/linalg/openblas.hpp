// Keeping within OpenBLAS's limits. Every call to the BLAS or LAPACK goes through one of the functions here.
//
// Each thread within OpenBLAS holds one buffer from a table of fixed length, which maps a buffer when it is
// first needed and then keeps it. A thread too many corrupts the heap, and a mapping that fails is tried
// again for ever. So buffers are mapped here beforehand, and no more threads enter than there are buffers.
#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.hpp"

namespace ambidex::cpu {

/// Holds OpenBLAS to at most so many threads while it lives, and then restores the host program's setting.
class BlasThreadLimit {
 public:
  explicit BlasThreadLimit(int most);
  ~BlasThreadLimit();
  BlasThreadLimit(const BlasThreadLimit&) = delete;
  BlasThreadLimit& operator=(const BlasThreadLimit&) = delete;

 private:
  int earlier_threads_ = 0;
};

/// Whether a `BlasThreadLimit` has any effect. It has none on another BLAS, such as an MKL that was loaded
/// first.
bool can_limit_blas_threads();

/// Call it just before the BLAS, once any workspace is allocated. Throws backend::Failure if the BLAS would
/// run out of memory.
void prepare_for_blas();

/// `parallel_ranges` for a body that calls the BLAS on small operands. If there are several ranges, the BLAS
/// keeps to one thread meanwhile, since its pool and ours would compete for the same cores.
void parallel_blas_ranges(std::int64_t count, std::int64_t grain,
                          FunctionRef<void(std::int64_t, std::int64_t)> body);

/// The library's name and version, and the processor family that its kernels are for.
std::string blas_description();
std::string blas_kernel();

}  // namespace ambidex::cpu
