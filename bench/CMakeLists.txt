# Each program times Ambidex beside a peer in one run, verifies what it timed, and prints a table.

add_library(ambidex_bench_support STATIC report.cpp)
target_link_libraries(ambidex_bench_support PUBLIC ambidex)
target_include_directories(ambidex_bench_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

find_package(Eigen3 QUIET NO_MODULE)
if(Eigen3_FOUND)
  add_executable(bench_cpu cpu.cpp eigen_chain.cpp)
  target_link_libraries(bench_cpu PRIVATE ambidex_bench_support ambidex_cpu_blas Eigen3::Eigen)
  set_source_files_properties(eigen_chain.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-ffp-contract=fast;-w")
endif()

if(AMBIDEX_HAS_CUDA)
  add_executable(bench_gpu gpu.cpp gpu_products.cpp)
  target_link_libraries(bench_gpu PRIVATE ambidex_bench_support CUDA::cudart_static CUDA::cublas)
endif()

# One side of files/compare.py.
add_executable(time_load files/load.cpp)
target_link_libraries(time_load PRIVATE ambidex)

add_executable(bench_small_blas_call small_blas_call.cpp)
target_link_libraries(bench_small_blas_call PRIVATE ambidex_cpu_blas)

add_executable(bench_placement placement.cpp)
target_link_libraries(bench_placement PRIVATE ambidex_bench_support)

add_subdirectory(suite)
if(AMBIDEX_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/bench ${PROJECT_BINARY_DIR}/tests/bench)
endif()
