find_package(GTest REQUIRED)

# starling_test(NAME SOURCES ... USES ...) is a GoogleTest program that runs in one process.
function(starling_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
  add_executable(test_${name} ${test_SOURCES})
  starling_keep_simd_apart(${test_SOURCES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${test_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

if(STARLING_KERNELS_ONLY)
  foreach(suite IN ITEMS simd space fmm hydro gravity)
    add_subdirectory(${suite})
  endforeach()
  return()
endif()

add_library(mpi_test_main STATIC mpi_main.cpp)
target_link_libraries(mpi_test_main PUBLIC starling_comm GTest::gmock)

# starling_mpi_test(NAME RANKS ... SOURCES ... USES ...) is a GoogleTest program whose tests run on all
# ranks at once, inside a comm::Session. Each count R under RANKS makes a test NAME_npR.
function(starling_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "RANKS;SOURCES;USES")
  add_executable(test_${name} ${test_SOURCES})
  starling_keep_simd_apart(${test_SOURCES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${test_USES} mpi_test_main)
  foreach(ranks IN LISTS test_RANKS)
    add_test(NAME ${name}_np${ranks}
             COMMAND ${PROJECT_SOURCE_DIR}/tests/mpirun-local -np ${ranks} $<TARGET_FILE:test_${name}>)
    set_tests_properties(${name}_np${ranks} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks}
                                                       ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
