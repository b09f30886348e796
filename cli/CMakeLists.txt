find_package(CLI11 QUIET)
ambidex_require(CLI11 CLI11_FOUND)
find_package(nlohmann_json QUIET)
ambidex_require("nlohmann's JSON" nlohmann_json_FOUND)
find_package(PkgConfig)
ambidex_require(pkg-config PKG_CONFIG_FOUND)
pkg_check_modules(PANGOCAIRO IMPORTED_TARGET GLOBAL pangocairo)
ambidex_require("Pango and Cairo" PANGOCAIRO_FOUND)

# Apart from the program, so that tests can hand it wrong results.
add_library(ambidex_check STATIC check.cpp)
target_include_directories(ambidex_check PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

add_executable(ambidex_cli arguments.cpp blas_threads.cpp compute.cpp factor.cpp grids.cpp info.cpp machine.cpp
  main.cpp picture.cpp progress_line.cpp)
target_sources(ambidex_cli PRIVATE describe.cpp digits.cpp orthogonal.cpp suggestions.cpp)
set_target_properties(ambidex_cli PROPERTIES OUTPUT_NAME ambidex)
target_link_libraries(ambidex_cli PRIVATE ambidex_check ambidex CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(ambidex_cli PRIVATE AMBIDEX_VERSION="${PROJECT_VERSION}")
# The time goes in the library. Optimising these headers harder would only slow the build.
target_compile_options(ambidex_cli PRIVATE ${ambidex_quick_build})
target_sources(ambidex_check PRIVATE sparse_check.cpp)
target_sources(ambidex_cli PRIVATE sparse_commands.cpp)
target_sources(ambidex_cli PRIVATE run.cpp)
target_include_directories(ambidex_cli PRIVATE ${PROJECT_SOURCE_DIR}/src/blas)  # For the tally's layout.
add_dependencies(ambidex_cli ambidex_blas)
add_dependencies(ambidex_products ambidex_cli)

# Loaded only to write a picture, so that the program starts without Cairo, Pango and all that they need.
add_library(ambidex_drawing MODULE drawing/canvas.cpp drawing/plot.cpp drawing/scale.cpp)
target_link_libraries(ambidex_drawing PRIVATE PkgConfig::PANGOCAIRO)
target_compile_options(ambidex_drawing PRIVATE ${ambidex_quick_build})
add_dependencies(ambidex_cli ambidex_drawing)
