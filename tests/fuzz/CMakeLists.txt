# Built by `./dev fuzz`, with Clang. It compiles only the sources that the parsers need.
set(parsers faults hdf5 key_table keys output_list output_times parameter_syntax parameters selection
            snapshot_fields text units)
list(TRANSFORM parsers REPLACE ".+" ${PROJECT_SOURCE_DIR}/src/io/\\0.cpp)
if(STARLING_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_parsers parsers.cpp ${parsers} ${PROJECT_SOURCE_DIR}/src/time/cosmology.cpp)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL parsers.cpp) # For clang-tidy.
endif()
target_include_directories(fuzz_parsers PRIVATE $<TARGET_PROPERTY:starling_io,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(fuzz_parsers PRIVATE fmt::fmt HDF5::HDF5 MPI::MPI_CXX)
