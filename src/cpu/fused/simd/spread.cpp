// Kernels for the element-wise steps of a variance.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/spread.cpp"
#include "base/scalar/spread.hpp"

#include <hwy/foreach_target.h>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

AMBIDEX_SPREAD_OPS(AMBIDEX_DEFINE_FUNCTION)

void fill(Kernels& table) { AMBIDEX_SPREAD_OPS(AMBIDEX_ADD_LOOPS) }

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_spread_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
