# The module that reads HDF5, which the core library loads for the first .mat file of version 7.3.

add_library(ambidex_hdf5 MODULE reader.cpp $<TARGET_OBJECTS:ambidex_common>)
target_include_directories(ambidex_hdf5 SYSTEM PRIVATE ${HDF5_INCLUDE_DIR})
target_link_libraries(ambidex_hdf5 PRIVATE ambidex_internals ${HDF5_LIBRARY})
target_link_options(ambidex_hdf5 PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(ambidex ambidex_hdf5)
add_dependencies(ambidex_open ambidex_hdf5)
