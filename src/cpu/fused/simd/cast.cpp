// Kernels that convert between element types.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/simd/cast.cpp"
#include <hwy/foreach_target.h>

#include "cpu/fused/simd/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ambidex::cpu::HWY_NAMESPACE {
namespace {

template <class To>
struct Convert {
  template <class From>
  static HWY_INLINE To apply(From value) {
    return scalar::cast<To>(value);
  }
};

/// Between integers the sign of the destination makes no difference to its bits.
template <class To, class From>
auto destination_type() {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return std::make_unsigned_t<To>{};
  } else {
    return To{};
  }
}

void fill(Kernels& table) {
  for_each_storage_type([&]<class To>(To) {
    for_each_storage_type([&]<class From>(From) {
      if constexpr (scalar::is_complex_number<To> || !scalar::is_complex_number<From>) {
        table.cast[static_cast<std::size_t>(storage_dtype<To>)]
                  [static_cast<std::size_t>(storage_dtype<From>)] =
            loop<Convert<decltype(destination_type<To, From>())>, 1, From>;
      }
    });
  });
}

}  // namespace
}  // namespace ambidex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void ambidex::cpu::add_cast_kernels(Simd simd, Kernels& table) { AMBIDEX_FOR_TARGET(simd, fill)(table); }
#endif
