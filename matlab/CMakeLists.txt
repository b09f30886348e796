# gpuArray for Octave, in build/matlab, and the same as a package for `pkg install`.

find_program(OCTAVE_PROGRAM octave-cli)
find_program(OCTAVE_CONFIG octave-config)
if(OCTAVE_CONFIG)
  execute_process(COMMAND ${OCTAVE_CONFIG} -p OCTINCLUDEDIR OUTPUT_VARIABLE octave_headers
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT OCTAVE_PROGRAM OR NOT EXISTS "${octave_headers}/mex.h")
  message(STATUS "Octave or its headers are absent, so gpuArray is not built")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/matlab)

add_library(ambidex_mex MODULE
            src/arithmetic.cpp src/call.cpp src/creation.cpp src/decompositions.cpp src/functions.cpp
            src/gateway.cpp src/handles.cpp src/host.cpp src/indexing.cpp src/products.cpp src/queries.cpp
            src/rearranging.cpp src/reductions.cpp src/searching.cpp src/session.cpp src/transforms.cpp
            src/value.cpp src/binning.cpp src/interpolation.cpp src/objects.cpp
            src/solvers.cpp src/sparse.cpp src/tracing.cpp)
target_include_directories(ambidex_mex SYSTEM PRIVATE ${octave_headers})
# clang-tidy takes the flags of files that are compiled together from a neighbour that is not.
set_source_files_properties(src/gateway.cpp src/objects.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ambidex_mex PRIVATE ambidex)
# The time goes in the library and the interpreter.
target_compile_options(ambidex_mex PRIVATE -O1)
# The library's threads outlive the interpreter's last use of the gateway.
target_link_options(ambidex_mex PRIVATE LINKER:-z,nodelete)
# In the package, the library lies beside the gateway.
set_target_properties(ambidex_mex PROPERTIES PREFIX "" SUFFIX .mex LIBRARY_OUTPUT_DIRECTORY ${folder}
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;$ORIGIN/../lib")

add_library(ambidex_makers MODULE src/builtin_makers.cpp)
target_include_directories(ambidex_makers SYSTEM PRIVATE ${octave_headers})
target_compile_options(ambidex_makers PRIVATE -O1)
# It is copied once for each function, and Octave unloads it from within one of its own destructors.
target_link_options(ambidex_makers PRIVATE -s LINKER:-z,nodelete)
# Clang cannot read Octave 7's own headers as C++20.
set_source_files_properties(src/builtin_makers.cpp src/objects.cpp PROPERTIES COMPILE_OPTIONS -std=c++17)
set(write_scripts ${CMAKE_COMMAND} -DMAKERS=$<TARGET_FILE:ambidex_makers>)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS m/*.m templates/*.m.in)
add_custom_command(OUTPUT scripts.stamp
                   COMMAND ${write_scripts} -DDESTINATION=${folder} -P ${CMAKE_CURRENT_SOURCE_DIR}/Scripts.cmake
                   COMMAND ${CMAKE_COMMAND} -E touch scripts.stamp
                   DEPENDS ambidex_makers ${scripts} Methods.cmake Scripts.cmake
                   COMMENT "Writing gpuArray's methods")
add_custom_target(ambidex_octave ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/scripts.stamp)
add_dependencies(ambidex_octave ambidex_mex)
add_dependencies(ambidex_products ambidex_octave)

string(TIMESTAMP today %Y-%m-%d UTC)
configure_file(templates/DESCRIPTION.in DESCRIPTION @ONLY)
set(package ${PROJECT_BINARY_DIR}/ambidex-octave.tar.gz)
set(copy ${CMAKE_COMMAND} -E copy)
if(TARGET ambidex_cuda)
  set(cuda_module $<TARGET_FILE:ambidex_cuda>)
endif()
add_custom_command(
  OUTPUT ${package}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ambidex
  COMMAND ${write_scripts} -DDESTINATION=${CMAKE_CURRENT_BINARY_DIR}/ambidex/inst
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Scripts.cmake
  COMMAND ${copy} $<TARGET_FILE:ambidex_mex> $<TARGET_SONAME_FILE:ambidex> ${cuda_module} ambidex/inst
  COMMAND ${copy} DESCRIPTION ambidex
  COMMAND ${copy} ${PROJECT_SOURCE_DIR}/LICENSE ambidex/COPYING
  COMMAND ${CMAKE_COMMAND} -E tar czf ${package} ambidex
  DEPENDS ambidex_mex ambidex_makers ambidex ${cuda_module} ${scripts} Methods.cmake Scripts.cmake
          templates/DESCRIPTION.in
  COMMENT "Packing gpuArray for pkg install")
add_custom_target(ambidex_octave_package ALL DEPENDS ${package})

if(AMBIDEX_TESTS)
  add_test(NAME octave COMMAND ${OCTAVE_PROGRAM} --norc --no-history
                               ${CMAKE_CURRENT_SOURCE_DIR}/tests/run_tests.m ${PROJECT_BINARY_DIR})
endif()

if(AMBIDEX_BENCHMARKS)
  add_executable(bench_product_time bench/product_time.cpp)
  target_link_libraries(bench_product_time PRIVATE ambidex)
endif()
