# starling_layer(NAME USES ... PRIVATE ...) makes the current folder, with its subfolders, the target starling_NAME.
#
# A layer's headers are reached by their paths from src/, through a link in an include directory of its own,
# so including a layer that is not listed under USES, directly or not, fails to compile.
function(starling_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE")
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "^src/" "${include_dir}/" link ${folder})
  cmake_path(ABSOLUTE_PATH link BASE_DIRECTORY ${include_dir})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(sources)
    add_library(starling_${name} STATIC ${sources})
    starling_keep_simd_apart(${sources})
    target_link_libraries(starling_${name} PRIVATE ${layer_PRIVATE})
    set(scope PUBLIC)
  else()
    add_library(starling_${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(starling_${name} ${scope} ${include_dir})
  target_link_libraries(starling_${name} ${scope} ${layer_USES})
endfunction()
