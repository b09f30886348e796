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

# What the program shares with its distributed twin.
add_library(ambidex_commands STATIC arguments.cpp compute.cpp digits.cpp factor.cpp failure.cpp orthogonal.cpp
  suggestions.cpp)
target_link_libraries(ambidex_commands PUBLIC ambidex_check ambidex PRIVATE CLI11::CLI11)
target_compile_definitions(ambidex_commands PUBLIC AMBIDEX_VERSION="${PROJECT_VERSION}")
# The time goes in the library. Optimising these headers harder would only slow the build.
target_compile_options(ambidex_commands PUBLIC ${ambidex_quick_build})

add_executable(ambidex_cli blas_threads.cpp describe.cpp distributed_launch.cpp grids.cpp info.cpp machine.cpp
  main.cpp picture.cpp progress_line.cpp)
set_target_properties(ambidex_cli PROPERTIES OUTPUT_NAME ambidex)
target_link_libraries(ambidex_cli PRIVATE ambidex_commands nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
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

# `ambidex --distributed` becomes this program, so that `ambidex` itself starts without MPI.
if(TARGET ambidex_distributed)
  add_executable(ambidex_distributed_cli distributed_main.cpp)
  set_target_properties(ambidex_distributed_cli PROPERTIES OUTPUT_NAME ambidex-distributed INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(ambidex_distributed_cli PRIVATE ambidex_distributed ambidex_commands)
  add_dependencies(ambidex_cli ambidex_distributed_cli)
endif()
