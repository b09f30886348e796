# The libraries that the core needs.

find_package(Threads REQUIRED)
find_package(hwy REQUIRED)

# Only fmt's headers are used: src/base/text.cpp compiles what they declare.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)

find_library(SLEEF_LIBRARY sleef REQUIRED)

find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW_DOUBLE_LIBRARY fftw3 REQUIRED)
find_library(FFTW_SINGLE_LIBRARY fftw3f REQUIRED)

add_library(ambidex_fftw INTERFACE)
target_include_directories(ambidex_fftw SYSTEM INTERFACE ${FFTW_INCLUDE_DIR})
target_link_libraries(ambidex_fftw INTERFACE ${FFTW_DOUBLE_LIBRARY} ${FFTW_SINGLE_LIBRARY})

# libzip's own package file demands its command-line tools, which distributions ship apart.
find_package(ZLIB REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
# Debian keeps each flavour of HDF5 in a folder of its own.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)

add_library(ambidex_file_libraries INTERFACE)
target_include_directories(ambidex_file_libraries SYSTEM INTERFACE ${ZIP_INCLUDE_DIR} ${HDF5_INCLUDE_DIR})
target_link_libraries(ambidex_file_libraries INTERFACE ZLIB::ZLIB ${ZIP_LIBRARY} ${HDF5_LIBRARY})

# Set BLA_VENDOR to use another library.
if(NOT BLA_VENDOR)
  set(BLA_VENDOR OpenBLAS)
  find_package(BLAS QUIET)
  if(NOT BLAS_FOUND)
    unset(BLA_VENDOR)
  endif()
endif()
find_package(BLAS REQUIRED)
find_package(LAPACK REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
find_library(LAPACKE_LIBRARY lapacke)

add_library(ambidex_blas INTERFACE)
target_include_directories(ambidex_blas SYSTEM INTERFACE ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})
target_link_libraries(ambidex_blas INTERFACE BLAS::BLAS LAPACK::LAPACK)
if(LAPACKE_LIBRARY)  # Some builds of OpenBLAS contain it.
  target_link_libraries(ambidex_blas INTERFACE ${LAPACKE_LIBRARY})
endif()
