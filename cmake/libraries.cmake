# Each library NAME is also looked for under NAME_ROOT, a CMake or an environment variable.
if(POLICY CMP0144)
  cmake_policy(SET CMP0144 NEW)
endif()
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/find)

find_package(Threads REQUIRED)
find_package(fmt 9.1 REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)
if(STARLING_KERNELS_ONLY)
  return()
endif()

find_package(CLI11 2.1 REQUIRED)
find_package(METIS 5.1 REQUIRED)
find_package(HWLOC 2.1 REQUIRED)
find_package(FFTW REQUIRED)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS CXX)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "Starling needs an HDF5 built with MPI. Set HDF5_ROOT to one.")
endif()
