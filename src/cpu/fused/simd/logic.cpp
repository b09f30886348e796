// Kernels for comparisons, selection and bits.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/logic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

AMBIDEX_LOGIC_OPS(AMBIDEX_DEFINE_FUNCTION)

void fill(Kernels& table) {
  AMBIDEX_LOGIC_OPS(AMBIDEX_ADD_LOOPS)
  // For AVX-512, GCC 12 chooses between doubles by branches, at ten times the cost of the same bits as
  // integers.
  auto& choices = table.map[static_cast<std::size_t>(Op::where)];
  choices[static_cast<std::size_t>(DType::float64)] = table.find(Op::where, DType::int64, DType::int64);
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_logic_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
