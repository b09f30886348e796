# Links `ambidex_cpu_blas` to the OpenBLAS of scipy-openblas32, in which each function's name starts with scipy_.
#
# Our code and MUMPS's are compiled for the plain names. So each plain name becomes a jump to the prefixed one,
# hidden in the library that uses it. No other BLAS in the process can then take our calls, or we theirs.

execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${AMBIDEX_PREFIXED_BLAS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T scipy_[A-Za-z0-9_]+" jumps "${symbols}")
list(TRANSFORM jumps REPLACE " T scipy_" "jump ")
list(JOIN jumps "\n" jumps)

# Each has a section of its own, so that the linker keeps only those in use.
file(CONFIGURE OUTPUT blas_jumps.s @ONLY CONTENT [[
.section .note.GNU-stack,"",@progbits
.macro jump name
.section .text.\name,"ax",@progbits
.globl \name
.hidden \name
.type \name,@function
\name: jmp scipy_\name@PLT
.endm
@jumps@
]])
enable_language(ASM)
add_library(ambidex_blas_jumps STATIC ${PROJECT_BINARY_DIR}/blas_jumps.s)
target_link_libraries(ambidex_cpu_blas INTERFACE ambidex_blas_jumps ${AMBIDEX_PREFIXED_BLAS})
target_link_options(ambidex_cpu_blas INTERFACE LINKER:--gc-sections)
