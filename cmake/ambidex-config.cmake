# What find_package(ambidex) reads. The component `distributed` adds ambidex::distributed, and needs MPI.

include(${CMAKE_CURRENT_LIST_DIR}/ambidex-targets.cmake)

if("distributed" IN_LIST ambidex_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(MPI COMPONENTS CXX)
  include(${CMAKE_CURRENT_LIST_DIR}/ambidex-distributed.cmake OPTIONAL RESULT_VARIABLE ambidex_distributed_FOUND)
  if(ambidex_FIND_REQUIRED_distributed AND NOT ambidex_distributed_FOUND)
    set(ambidex_FOUND FALSE)
    set(ambidex_NOT_FOUND_MESSAGE "It was built without MPI. Run tools/install-packages mpi, and build it again")
  endif()
endif()
