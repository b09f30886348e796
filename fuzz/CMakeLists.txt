# A project of its own, since libFuzzer needs Clang. Only the file code is instrumented: its copy in the
# program takes the place of the one in the ordinary build of the library. fuzz/run drives it.
cmake_minimum_required(VERSION 3.24)
project(ambidex_fuzz LANGUAGES CXX)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/..)
find_library(AMBIDEX_LIBRARY ambidex_open PATHS ${root}/build/lib NO_DEFAULT_PATH REQUIRED)
file(GLOB_RECURSE file_sources CONFIGURE_DEPENDS ${root}/src/io/*.cpp)

add_executable(fuzz_load load.cpp ${file_sources})
target_include_directories(fuzz_load PRIVATE ${root}/include ${root}/src)
target_compile_features(fuzz_load PRIVATE cxx_std_20)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_load PRIVATE -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(fuzz_load PRIVATE ${sanitizers})
target_link_libraries(fuzz_load PRIVATE ${AMBIDEX_LIBRARY} zip z)
