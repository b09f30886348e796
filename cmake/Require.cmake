# Stopping for a missing dependency, with the command that installs all that is missing.

# Stops unless each of the variables named after `what` is true.
function(ambidex_require what)
  foreach(variable IN LISTS ARGN)
    if(${variable})
      continue()
    endif()
    set(kinds build)
    if(AMBIDEX_PYTHON)
      list(APPEND kinds python)
    endif()
    execute_process(COMMAND bash ${PROJECT_SOURCE_DIR}/tools/install-packages --missing ${kinds}
      OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT packages)
      message(FATAL_ERROR "Ambidex cannot find ${what} (${variable}), although its package is installed. "
        "Delete the build folder, or name the place in CMAKE_PREFIX_PATH.")
    endif()
    # CMake leaves an indented line unbroken.
    message(FATAL_ERROR "Ambidex needs ${what}. On Debian or Ubuntu, this installs all that is missing:\n"
      "  sudo apt-get install ${packages}\n")
  endforeach()
endfunction()
