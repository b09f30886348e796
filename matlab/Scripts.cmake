# Fills the folder DESTINATION with the .m files: those of m/, and those that Methods.cmake lists.
# MAKERS is the module that src/builtin_makers.cpp gives.
#
#   cmake -DDESTINATION=build/matlab -DMAKERS=libambidex_makers.so -P matlab/Scripts.cmake

include(${CMAKE_CURRENT_LIST_DIR}/Methods.cmake)

function(generate template folder)
  foreach(name IN LISTS ARGN)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/templates/${template}.m.in ${DESTINATION}/${folder}/${name}.m @ONLY)
  endforeach()
endfunction()

file(GLOB_RECURSE outdated ${DESTINATION}/*.m)
if(outdated)
  file(REMOVE ${outdated})
endif()
file(COPY ${CMAKE_CURRENT_LIST_DIR}/m/ DESTINATION ${DESTINATION})
generate(operator @gpuArray ${operator_methods})
generate(plain @gpuArray ${plain_methods})
generate(host @gpuArray ${host_methods})
generate(range @gpuArray ${range_methods})
generate(solver @function_handle ${solver_functions})
generate(gathering @gpuArray ${gathering_methods})
# A method of double is found before the built-in function, and unlike a plain file draws no warning.
foreach(name IN LISTS compiled_makers)
  configure_file(${MAKERS} ${DESTINATION}/@double/${name}.oct COPYONLY)
endforeach()
