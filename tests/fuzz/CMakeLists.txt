# Built by `./dev fuzz`, with Clang.
if(STARLING_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_parsers parsers.cpp)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL parsers.cpp) # For clang-tidy.
endif()
target_link_libraries(fuzz_parsers PRIVATE starling_io)
