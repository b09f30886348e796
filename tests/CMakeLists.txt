find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_library(TMGLIB_LIBRARY tmglib REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ambidex_test_support STATIC ${support_sources})
target_include_directories(ambidex_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ambidex_test_support PUBLIC ambidex_open ambidex_internals GTest::gtest_main)
# Tests spend their time in the library, and build twice as fast like this.
target_compile_options(ambidex_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:${ambidex_quick_build}> ${ambidex_inline_checks})

# In Accuracy, LAPACK does the work, and the few SIMD kernels have suites of their own for each target. So its runs
# on more than one target check values, but give a sanitizer no new code to watch.
if(AMBIDEX_SANITIZE)
  set(repeats --gtest_filter=-On/Accuracy.*/avx512:On/Accuracy.*/baseline)
endif()

# Each folder is one program, build/bin/test_<folder>.
function(ambidex_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE ambidex_test_support ${ARGN})
  add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1 ${repeats})
endfunction()

ambidex_add_tests(arrays Eigen3::Eigen)
ambidex_add_tests(engine)
ambidex_add_tests(vocabulary)
ambidex_add_tests(signal)
ambidex_add_tests(pde)
ambidex_add_tests(sparse)
ambidex_add_tests(linalg ${TMGLIB_LIBRARY} ambidex_cpu_blas)
if(AMBIDEX_HAS_CUDA)
  ambidex_add_tests(cuda ambidex_generator)
endif()
ambidex_add_tests(io ZLIB::ZLIB)

find_package(nlohmann_json REQUIRED)
ambidex_add_tests(cli ambidex_check PkgConfig::PANGOCAIRO nlohmann_json::nlohmann_json)
add_dependencies(test_cli ambidex_cli)

# The longest start first, so that none runs alone at the end.
set_tests_properties(linalg PROPERTIES COST 3)
set_tests_properties(cli engine sparse PROPERTIES COST 2)
set_tests_properties(pde vocabulary PROPERTIES COST 1)

if(TARGET ambidex_distributed)
  add_subdirectory(distributed)
endif()
add_subdirectory(package)
