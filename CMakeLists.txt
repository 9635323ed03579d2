cmake_minimum_required(VERSION 3.22)
file(STRINGS include/starling/version.hpp version REGEX "string_view version")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(starling VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Smoothed particle hydrodynamics and self-gravity on clusters")

option(STARLING_TESTS "Build the tests (needs GoogleTest)" OFF)
option(STARLING_PYTHON "Build the Python package, in python/ of the build directory (needs nanobind)" OFF)
option(STARLING_BENCHMARKS "Build the micro-benchmarks (needs Google Benchmark, OpenMP and oneTBB)" OFF)
option(STARLING_KERNELS_ONLY "Build only the SIMD kernels, which need no MPI, as for a test of another processor" OFF)
set(STARLING_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread or address,undefined")
set(STARLING_SKIP_SIMD "" CACHE STRING "Instruction sets to leave out, by Highway's names, such as AVX3;SSE4")

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/layers.cmake)

foreach(layer IN ITEMS src/base src/numa src/tasks partition comm src/simd src/params src/particles src/time src/space
                       src/fmm src/mesh src/physics/eos src/physics/hydro src/physics/gravity src/physics/potentials
                       src/module src/physics/modules src/about src/io src/galaxies
                       src/analysis/groups src/analysis/power src/domain src/exchange src/step src/model src/cli
                       src/solvers/coulomb src/solvers/coulomb_command src/solvers/xs src/solvers/xs_command
                       src/run src/app src/library src/main)
  if(NOT STARLING_KERNELS_ONLY OR layer MATCHES "^src/(base|simd|params|particles|time|space|fmm|physics/(eos|hydro|gravity))$")
    add_subdirectory(${layer})
  endif()
endforeach()

if(NOT STARLING_KERNELS_ONLY)
  include(cmake/install.cmake)
endif()

if(STARLING_PYTHON)
  add_subdirectory(python)
endif()

if(STARLING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(STARLING_BENCHMARKS)
  add_subdirectory(bench/micro)
  add_subdirectory(bench/network)
endif()
