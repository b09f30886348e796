# One start of mpirun serves all the library's tests, since they split its four ranks into smaller grids.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_distributed ${sources})
target_link_libraries(test_distributed PRIVATE ambidex_distributed GTest::gtest)
target_compile_options(test_distributed PRIVATE -O0)

add_test(NAME distributed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_this_machine.sh
  ${MPIEXEC_EXECUTABLE} -n 4 $<TARGET_FILE:test_distributed> --gtest_brief=1)
add_test(NAME distributed_commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_this_machine.sh
  ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.sh ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
# Ranks wait for each other thousands of times, which is slow beside a program that keeps a core busy.
set_tests_properties(distributed distributed_commands PROPERTIES RUN_SERIAL ON TIMEOUT 600)
