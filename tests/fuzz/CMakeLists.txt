# Built by `./dev fuzz`, with Clang. It compiles only the sources that the parsers need.
file(GLOB parsers ${PROJECT_SOURCE_DIR}/src/params/*.cpp)
foreach(source IN ITEMS files/hdf5 output_list output_times snapshot/fields snapshot/selection)
  list(APPEND parsers ${PROJECT_SOURCE_DIR}/src/io/${source}.cpp)
endforeach()
if(STARLING_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_parsers parsers.cpp ${parsers} ${PROJECT_SOURCE_DIR}/src/time/cosmology.cpp)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL parsers.cpp) # For clang-tidy.
endif()
target_include_directories(fuzz_parsers PRIVATE $<TARGET_PROPERTY:starling_io,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(fuzz_parsers PRIVATE fmt::fmt HDF5::HDF5 MPI::MPI_CXX)
