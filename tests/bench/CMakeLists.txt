add_executable(test_bench pages_test.cpp)
target_link_libraries(test_bench PRIVATE ambidex_bench_pages ambidex_test_support)
add_test(NAME bench COMMAND test_bench --gtest_brief=1)
add_test(NAME bench_quick COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/quick_test.sh $<TARGET_FILE:ambidex_cli>)
