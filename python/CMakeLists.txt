# The Python package, as an importable folder: lib/python/ambidex in the build tree, and ambidex in a wheel.
# Python_EXECUTABLE chooses the interpreter, which must have nanobind and NumPy.

find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
ambidex_require("Python 3.11 or later, with its headers and NumPy" Python_FOUND)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/ambidex)

file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS src/*.cpp)
# The module adds to nanobind's type of functions, which the domain keeps apart from other packages'.
nanobind_add_module(ambidex_python_core NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN ambidex ${module_sources})
set_target_properties(ambidex_python_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN")
target_compile_definitions(ambidex_python_core PRIVATE AMBIDEX_VERSION="${PROJECT_VERSION}")
target_compile_options(ambidex_python_core PRIVATE -O2)
target_include_directories(ambidex_python_core PRIVATE src)
target_link_libraries(ambidex_python_core PRIVATE ambidex Python::NumPy)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ambidex ambidex/*.py ambidex/*.pyi ambidex/py.typed)
foreach(script IN LISTS scripts)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/ambidex/${script})
  add_custom_command(OUTPUT ${package}/${script} DEPENDS ${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package}/${script})
endforeach()
list(TRANSFORM scripts PREPEND ${package}/)

nanobind_add_stub(ambidex_python MODULE ambidex._core OUTPUT ${package}/_core.pyi INCLUDE_PRIVATE
  PYTHON_PATH ${package}/.. PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
  DEPENDS ambidex_python_core ${scripts} ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt)

# A wheel holds no links, so the library goes in under the name that the module asks for.
set(into_wheel DESTINATION ambidex COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS ambidex_python_core LIBRARY ${into_wheel})
install(DIRECTORY ambidex/ ${into_wheel} PATTERN __pycache__ EXCLUDE)
install(FILES ${package}/_core.pyi ${into_wheel})
install(FILES $<TARGET_FILE:ambidex> RENAME $<TARGET_SONAME_FILE_NAME:ambidex> ${into_wheel})

# The modules and the programs lie beside the library, where they look for each other.
foreach(part ambidex_blas ambidex_cuda ambidex_hdf5 ambidex_sparse_solver ambidex_drawing)
  if(TARGET ${part})
    add_dependencies(ambidex_python ${part})
    install(TARGETS ${part} LIBRARY ${into_wheel})
  endif()
endforeach()
if(TARGET ambidex_distributed)
  nanobind_add_module(ambidex_python_distributed NB_SUPPRESS_WARNINGS NB_DOMAIN ambidex mpi/module.cpp)
  set_target_properties(ambidex_python_distributed PROPERTIES
    OUTPUT_NAME _distributed LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_options(ambidex_python_distributed PRIVATE ${ambidex_quick_build})
  target_include_directories(ambidex_python_distributed PRIVATE src)
  target_link_libraries(ambidex_python_distributed PRIVATE ambidex_distributed)
  add_dependencies(ambidex_python ambidex_python_distributed)
  install(TARGETS ambidex_python_distributed LIBRARY ${into_wheel})
  install(FILES $<TARGET_FILE:ambidex_distributed> RENAME $<TARGET_SONAME_FILE_NAME:ambidex_distributed> ${into_wheel})
endif()
if(NOT SKBUILD)
  return()
endif()
install(FILES _ambidex_command.py DESTINATION . COMPONENT python)
foreach(part ambidex_cli ambidex_distributed_cli ambidex_bench ambidex_baselines)
  if(TARGET ${part})
    add_dependencies(ambidex_python ${part})
    install(TARGETS ${part} ${into_wheel})
    set_target_properties(${part} PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
endforeach()
if(TARGET ambidex_baselines)  # It links NVIDIA's libraries, which the extra [cuda] or else the toolkit holds.
  set_target_properties(ambidex_baselines PROPERTIES
    INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;${CUDAToolkit_LIBRARY_DIR}")
endif()
