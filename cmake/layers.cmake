# starling_layer(NAME SOURCES ... USES ... PRIVATE ...) makes the current folder the target starling_NAME.
#
# A layer's headers are reached as "NAME/file.hpp" through a link in an include directory of its own,
# so including a layer that is not listed under USES, directly or not, fails to compile.
function(starling_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;PRIVATE")
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_dir}/${name} SYMBOLIC)

  if(layer_SOURCES)
    add_library(starling_${name} STATIC ${layer_SOURCES})
    starling_keep_simd_apart(${layer_SOURCES})
    target_link_libraries(starling_${name} PRIVATE ${layer_PRIVATE})
    set(scope PUBLIC)
  else()
    add_library(starling_${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(starling_${name} ${scope} ${include_dir})
  target_link_libraries(starling_${name} ${scope} ${layer_USES})
endfunction()
