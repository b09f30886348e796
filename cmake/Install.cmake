# `cmake --install`: a package that still works after it is moved, found with find_package(ambidex) or
# with pkg-config.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ambidex)

install(TARGETS ambidex ambidex_blas EXPORT ambidex)
install(DIRECTORY include/ambidex TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT ambidex NAMESPACE ambidex:: FILE ambidex-targets.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/ambidex-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(ambidex-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ambidex-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/ambidex.pc.in ambidex.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ambidex.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# It is a component, so that a program which does not ask for it needs no MPI.
if(TARGET ambidex_distributed)
  install(TARGETS ambidex_distributed EXPORT distributed)
  install(EXPORT distributed NAMESPACE ambidex:: FILE ambidex-distributed.cmake DESTINATION ${package_folder})
endif()

foreach(module ambidex_cuda ambidex_hdf5 ambidex_sparse_solver)  # The library looks for them in its own folder.
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

if(TARGET ambidex_cli)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(ambidex_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS ambidex_cli)
  if(TARGET ambidex_distributed_cli)
    set_target_properties(ambidex_distributed_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
    install(TARGETS ambidex_distributed_cli)
  endif()
  install(TARGETS ambidex_drawing LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
