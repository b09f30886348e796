# Distributed matrices: a library of its own, so that nothing else loads MPI.

set(MPI_CXX_SKIP_MPICXX ON)  # The C++ bindings that MPI 3 removed would need a library of their own.
find_package(MPI QUIET COMPONENTS CXX)
find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack DOC "ScaLAPACK, built for the MPI in use")
if(NOT (MPI_FOUND AND SCALAPACK_LIBRARY))
  message(STATUS "MPI or ScaLAPACK is missing (tools/install-packages mpi): building without distributed matrices")
  return()
endif()
set_target_properties(MPI::MPI_CXX PROPERTIES IMPORTED_GLOBAL TRUE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ambidex_distributed SHARED ${sources} $<TARGET_OBJECTS:ambidex_common>)
add_library(ambidex::distributed ALIAS ambidex_distributed)
# ScaLAPACK's calls reach the drop-in BLAS only if that is loaded before every other BLAS. So this library and
# its users link it directly, and stop the linker from dropping it as a library that they never call.
target_link_libraries(ambidex_distributed PUBLIC ambidex_blas ambidex MPI::MPI_CXX
  PRIVATE ambidex_internals ${SCALAPACK_LIBRARY})
target_link_options(ambidex_distributed PRIVATE LINKER:--no-as-needed INTERFACE LINKER:--undefined=dgemm_)
# The time goes in ScaLAPACK and the core.
target_compile_options(ambidex_distributed PRIVATE ${ambidex_quick_build})
target_link_options(ambidex_distributed PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ambidex_distributed PROPERTIES EXPORT_NAME distributed
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON  # Python installs a plain copy.
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(ambidex_products ambidex_distributed)
