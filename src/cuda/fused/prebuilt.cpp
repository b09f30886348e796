#include "cuda/fused/prebuilt.hpp"

#include "base/shapes.hpp"

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "ambidex_prebuilt_begin:\n"
    ".incbin \"" AMBIDEX_PREBUILT_FILE
    "\"\n"
    "ambidex_prebuilt_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char ambidex_prebuilt_begin[], ambidex_prebuilt_end[];

namespace ambidex::cuda {

std::string_view prebuilt_code(std::string_view key, int architecture) {
  for (const char* record = ambidex_prebuilt_begin; record < +ambidex_prebuilt_end;) {
    const auto& header = *reinterpret_cast<const PrebuiltHeader*>(record);
    const char* own_key = record + sizeof header;
    const char* code = own_key + round_up(header.key_bytes, prebuilt_alignment);
    // Machine code also runs on the later cards of its generation.
    const bool runs = header.architecture / 10 == architecture / 10 && header.architecture <= architecture;
    if (runs && key == std::string_view(own_key, header.key_bytes)) return {code, header.code_bytes};
    record = code + round_up(header.code_bytes, prebuilt_alignment);
  }
  return {};
}

}  // namespace ambidex::cuda
