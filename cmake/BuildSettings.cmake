# Compiler and linker settings for every target of the project.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()

# Contraction to FMA would make the CPU's results differ from the GPU's. Nothing reads errno or the
# floating-point flags after arithmetic, and saying so lets loops with square roots and selections vectorise.
set(ambidex_cxx_options
    -Wall -Wextra -Wshadow -Wno-psabi
    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition -fno-plt)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND ambidex_cxx_options -Wno-restrict)  # GCC 12 sees an overlap in "text" + std::string.
endif()
if(AMBIDEX_WERROR)
  list(APPEND ambidex_cxx_options -Werror)
endif()
set(ambidex_quick_build -O1)  # For code that spends its time in the library.
if(AMBIDEX_SANITIZE)
  set(ambidex_quick_build -O0)
  list(APPEND ambidex_cxx_options -fsanitize=${AMBIDEX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${AMBIDEX_SANITIZE})
endif()
# ASan's checks as calls find the same faults, and take a quarter off the time to compile. Inline ones run faster.
if(AMBIDEX_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND ambidex_cxx_options --param=asan-instrumentation-with-call-threshold=0)
  set(ambidex_inline_checks --param=asan-instrumentation-with-call-threshold=7000)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${ambidex_cxx_options}>")
