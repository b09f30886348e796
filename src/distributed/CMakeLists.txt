# Distributed matrices: a library of its own, so that nothing else loads MPI.

find_package(MPI QUIET COMPONENTS C)
find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack DOC "ScaLAPACK, built for the MPI in use")
if(NOT (MPI_FOUND AND SCALAPACK_LIBRARY))
  message(STATUS "MPI or ScaLAPACK is missing (tools/install-packages mpi): building without distributed matrices")
  return()
endif()
set_target_properties(MPI::MPI_C PROPERTIES IMPORTED_GLOBAL TRUE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ambidex_distributed SHARED ${sources} $<TARGET_OBJECTS:ambidex_common>)
add_library(ambidex::distributed ALIAS ambidex_distributed)
target_link_libraries(ambidex_distributed PUBLIC ambidex MPI::MPI_C PRIVATE ambidex_internals ${SCALAPACK_LIBRARY})
# Without these, mpi.h declares the C++ bindings that MPI 3 removed, which need a library of their own.
target_compile_definitions(ambidex_distributed PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# The time goes in ScaLAPACK and the core.
target_compile_options(ambidex_distributed PRIVATE ${ambidex_quick_build})
target_link_options(ambidex_distributed PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ambidex_distributed PROPERTIES EXPORT_NAME distributed INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(ambidex_products ambidex_distributed)
