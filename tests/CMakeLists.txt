find_package(GTest REQUIRED)
find_library(TMGLIB_LIBRARY tmglib REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ambidex_test_support STATIC ${support_sources})
target_include_directories(ambidex_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ambidex_test_support PUBLIC ambidex_open ambidex_internals GTest::gtest_main)
# Tests spend their time in the library, and build twice as fast like this.
target_compile_options(ambidex_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:${ambidex_quick_build}>)

# Each folder is one program, build/bin/test_<folder>.
function(ambidex_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE ambidex_test_support ${ARGN})
  add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1)
endfunction()

ambidex_add_tests(arrays)
ambidex_add_tests(engine)
ambidex_add_tests(vocabulary)
ambidex_add_tests(signal)
ambidex_add_tests(pde)
ambidex_add_tests(sparse)
ambidex_add_tests(linalg ${TMGLIB_LIBRARY} ambidex_blas)
if(AMBIDEX_HAS_CUDA)
  ambidex_add_tests(cuda ambidex_generator)
endif()
ambidex_add_tests(io ZLIB::ZLIB)

find_package(nlohmann_json REQUIRED)
ambidex_add_tests(cli ambidex_check PkgConfig::PANGOCAIRO nlohmann_json::nlohmann_json)
add_dependencies(test_cli ambidex_cli)

add_subdirectory(package)
