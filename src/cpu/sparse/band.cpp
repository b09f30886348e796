#include "cpu/sparse/band.hpp"

#include "cpu/linalg/lapack_routines.hpp"
#include "cpu/linalg/openblas.hpp"

namespace ambidex::cpu {
namespace {

/// Calls the real or the complex routine. Each step is far too small to share among threads.
template <class Call>
int with_band_routine(const Band& band, auto for_real, auto for_complex, const Call& call) {
  const BlasThreadLimit serial(1);
  if (band.dtype == DType::float64) return call(for_real, static_cast<double*>(band.data));
  return call(for_complex, static_cast<lapack_complex_double*>(band.data));
}

}  // namespace

bool factor_band(const Band& band) {
  return with_band_routine(band, LAPACKE_dgbtrf_work, LAPACKE_zgbtrf_work, [&](auto routine, auto* data) {
           return routine(LAPACK_COL_MAJOR, band.order, band.order, band.below, band.above, data,
                          band.height(), band.pivots);
         }) == 0;
}

void solve_band(const Band& band, bool transposed, void* rhs, std::int32_t count) {
  with_band_routine(band, LAPACKE_dgbtrs_work, LAPACKE_zgbtrs_work, [&]<class T>(auto routine, T* data) {
    return routine(LAPACK_COL_MAJOR, transposed ? 'T' : 'N', band.order, band.below, band.above, count, data,
                   band.height(), band.pivots, static_cast<T*>(rhs), band.order);
  });
}

}  // namespace ambidex::cpu
