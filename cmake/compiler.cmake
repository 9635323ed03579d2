set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Most of a file's compile time goes on the standard headers, so a target's files are compiled as one.
option(CMAKE_UNITY_BUILD "Compile each target as one file: four times quicker from scratch" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Highway includes a SIMD file once for each instruction set, which works only if it is compiled alone.
function(starling_keep_simd_apart)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} is_simd REGEX "hwy/foreach_target.h")
    if(is_simd)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# No -march: Highway picks the instruction set at run time. No -ffast-math: sums keep their order.
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno -fno-semantic-interposition)

if(STARLING_SANITIZE)
  add_compile_options(-fsanitize=${STARLING_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${STARLING_SANITIZE})
endif()
