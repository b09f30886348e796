# Each file is one program, build/bin/example_<name>.
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ambidex::ambidex)
  add_dependencies(ambidex_products example_${name})
endforeach()

if(AMBIDEX_HAS_CUDA)
  add_executable(example_user_kernel user_kernel.cu)
  target_link_libraries(example_user_kernel PRIVATE ambidex::ambidex CUDA::cublas)
  add_dependencies(ambidex_products example_user_kernel)
endif()
