# The libraries that the core and its HDF5 module need.

find_package(Threads REQUIRED)
find_package(hwy QUIET)
ambidex_require(Highway hwy_FOUND)

# Only fmt's headers are used: src/base/text.cpp compiles what they declare.
find_path(FMT_INCLUDE_DIR fmt/core.h)
ambidex_require(fmt FMT_INCLUDE_DIR)

find_library(SLEEF_LIBRARY sleef)
ambidex_require(SLEEF SLEEF_LIBRARY)

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_DOUBLE_LIBRARY fftw3)
find_library(FFTW_SINGLE_LIBRARY fftw3f)
ambidex_require(FFTW FFTW_INCLUDE_DIR FFTW_DOUBLE_LIBRARY FFTW_SINGLE_LIBRARY)

add_library(ambidex_fftw INTERFACE)
target_include_directories(ambidex_fftw SYSTEM INTERFACE ${FFTW_INCLUDE_DIR})
target_link_libraries(ambidex_fftw INTERFACE ${FFTW_DOUBLE_LIBRARY} ${FFTW_SINGLE_LIBRARY})

# libzip's own package file demands its command-line tools, which distributions ship apart.
find_package(ZLIB)
find_path(ZIP_INCLUDE_DIR zip.h)
find_library(ZIP_LIBRARY zip)
ambidex_require("zlib and libzip" ZLIB_FOUND ZIP_INCLUDE_DIR ZIP_LIBRARY)

add_library(ambidex_file_libraries INTERFACE)
target_include_directories(ambidex_file_libraries SYSTEM INTERFACE ${ZIP_INCLUDE_DIR})
target_link_libraries(ambidex_file_libraries INTERFACE ZLIB::ZLIB ${ZIP_LIBRARY})

# Debian keeps each flavour of HDF5 in a folder of its own.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5)
ambidex_require(HDF5 HDF5_INCLUDE_DIR HDF5_LIBRARY)

find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
ambidex_require("the headers of CBLAS and LAPACKE" CBLAS_INCLUDE_DIR LAPACKE_INCLUDE_DIR)
add_library(ambidex_cpu_blas INTERFACE)
target_include_directories(ambidex_cpu_blas SYSTEM INTERFACE ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})

if(AMBIDEX_PREFIXED_BLAS)
  include(PrefixedBlas)
  return()
endif()

# Set BLA_VENDOR to use another library.
if(NOT BLA_VENDOR)
  set(BLA_VENDOR OpenBLAS)
  find_package(BLAS QUIET)
  if(NOT BLAS_FOUND)
    unset(BLA_VENDOR)
  endif()
endif()
find_package(BLAS)
find_package(LAPACK)
ambidex_require("a BLAS and LAPACK" BLAS_FOUND LAPACK_FOUND)

# We call a few dozen thin wrappers. The shared LAPACKE would load three more libraries for them.
find_library(AMBIDEX_LAPACKE NAMES liblapacke.a lapacke DOC "LAPACKE. A static one must be position-independent")
if(AMBIDEX_LAPACKE)  # Some builds of OpenBLAS contain it.
  target_link_libraries(ambidex_cpu_blas INTERFACE ${AMBIDEX_LAPACKE})
endif()
target_link_libraries(ambidex_cpu_blas INTERFACE BLAS::BLAS LAPACK::LAPACK)
