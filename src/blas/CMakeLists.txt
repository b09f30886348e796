# The drop-in BLAS. It is preloaded into programs that may carry a C++ library of their own, so it needs none.
add_library(ambidex_blas SHARED cblas.cpp dispatch.cpp fortran.cpp program_blas.cpp)
add_library(ambidex::blas ALIAS ambidex_blas)
set_target_properties(ambidex_blas PROPERTIES EXPORT_NAME blas CXX_VISIBILITY_PRESET hidden)
target_link_libraries(ambidex_blas PRIVATE ambidex_internals ${CMAKE_DL_LIBS})
target_compile_definitions(ambidex_blas PRIVATE AMBIDEX_CORE_FILE="$<TARGET_SONAME_FILE_NAME:ambidex>")
# A program's xerbla may throw through these frames.
target_compile_options(ambidex_blas PRIVATE -fno-exceptions -funwind-tables)
target_link_options(ambidex_blas PRIVATE LINKER:--as-needed LINKER:-z,nodelete)
add_dependencies(ambidex_blas ambidex)
