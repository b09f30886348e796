# The program behind `ambidex bench`. It stands apart so that the command line starts without its libraries.

find_package(nlohmann_json REQUIRED)
find_package(OpenMP QUIET COMPONENTS CXX)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# Apart from the program, so that tests can hand it made-up results.
add_library(ambidex_bench_pages STATIC compose.cpp findings.cpp render.cpp results.cpp summary.cpp svg.cpp)
target_include_directories(ambidex_bench_pages PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ambidex_bench_pages PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(ambidex_bench_pages PRIVATE -O0)  # Quick to build, and never timed.

add_executable(ambidex_bench baselines/loops.cpp ladders.cpp load.cpp main.cpp process.cpp run.cpp sizes.cpp threads.cpp)
set_target_properties(ambidex_bench PROPERTIES OUTPUT_NAME ambidex-bench INSTALL_RPATH $ORIGIN/${to_libraries})
set_source_files_properties(ladders.cpp load.cpp main.cpp process.cpp sizes.cpp threads.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(ambidex_bench PRIVATE ambidex_bench_pages ambidex_bench_support ambidex_cpu_blas ${CMAKE_DL_LIBS}
  $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
add_dependencies(ambidex_products ambidex_bench)
install(TARGETS ambidex_bench)

if(NOT AMBIDEX_HAS_CUDA)
  return()
endif()

add_library(ambidex_baselines MODULE baselines/gpu.cu)
target_include_directories(ambidex_baselines PRIVATE ..)
target_link_libraries(ambidex_baselines PRIVATE CUDA::cublas CUDA::cusolver)
set_target_properties(ambidex_baselines PROPERTIES INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
add_dependencies(ambidex_bench ambidex_baselines)
install(TARGETS ambidex_baselines LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

# Optional: it needs GCC's nvptx offloading, which Debian calls gcc-12-offload-nvptx.
include(CheckCXXSourceCompiles)
set(openacc_options -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -fcf-protection=none -no-pie)
list(JOIN openacc_options " " CMAKE_REQUIRED_FLAGS)
check_cxx_source_compiles("int main() {\n int x = 1;\n#pragma acc parallel copy(x)\n x = 0;\n return x; }" AMBIDEX_HAS_OPENACC)
if(AMBIDEX_HAS_OPENACC)
  add_executable(ambidex_bench_openacc baselines/openacc.cpp)
  set_target_properties(ambidex_bench_openacc PROPERTIES OUTPUT_NAME ambidex-bench-openacc POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(ambidex_bench_openacc PRIVATE ${openacc_options} -fno-pie)
  target_link_options(ambidex_bench_openacc PRIVATE ${openacc_options})
  add_dependencies(ambidex_bench ambidex_bench_openacc)
  install(TARGETS ambidex_bench_openacc)
endif()
