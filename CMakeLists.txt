cmake_minimum_required(VERSION 3.22)
file(STRINGS include/starling/version.hpp version REGEX "string_view version")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(starling VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Smoothed particle hydrodynamics and self-gravity on clusters")

option(STARLING_TESTS "Build the tests (needs GoogleTest)" OFF)
option(STARLING_PYTHON "Build the Python package, in python/ of the build directory (needs nanobind)" OFF)
option(STARLING_BENCHMARKS "Build the micro-benchmarks (needs Google Benchmark, OpenMP and oneTBB)" OFF)
set(STARLING_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread or address,undefined")
set(STARLING_SKIP_SIMD "" CACHE STRING "Instruction sets to leave out, by Highway's names, such as AVX3;SSE4")

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/layers.cmake)

foreach(layer IN ITEMS src/base src/numa src/tasks partition comm src/simd src/time src/space src/sph
                       src/fmm src/gravity src/mesh src/potentials src/about src/io src/groups src/power src/engine
                       src/model src/cli src/coulomb src/coulomb_command src/xs src/xs_command src/app src/library
                       src/main)
  add_subdirectory(${layer})
endforeach()

include(cmake/install.cmake)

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
