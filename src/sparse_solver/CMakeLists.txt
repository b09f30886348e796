# The module of the sparse direct solver, which the core library loads when it first factors a sparse matrix.

find_path(MUMPS_INCLUDE_DIR dmumps_c.h PATH_SUFFIXES mumps MUMPS)
find_library(MUMPS_REAL_LIBRARY dmumps_seq)
find_library(MUMPS_COMPLEX_LIBRARY zmumps_seq)
if(NOT (MUMPS_INCLUDE_DIR AND MUMPS_REAL_LIBRARY AND MUMPS_COMPLEX_LIBRARY))
  message(WARNING "Sequential MUMPS (libmumps-seq-dev) is missing: building without the sparse direct solver")
  return()
endif()

add_library(ambidex_sparse_solver MODULE mumps.cpp)
target_include_directories(ambidex_sparse_solver SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
target_link_libraries(ambidex_sparse_solver PRIVATE
  ambidex_internals ${MUMPS_REAL_LIBRARY} ${MUMPS_COMPLEX_LIBRARY} Threads::Threads)
set_target_properties(ambidex_sparse_solver PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_dependencies(ambidex ambidex_sparse_solver)
add_dependencies(ambidex_open ambidex_sparse_solver)
