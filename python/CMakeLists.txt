find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The package as the tests import it: links to the sources, beside the modules.
set(package ${CMAKE_CURRENT_BINARY_DIR}/starling)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/starling starling/[a-z]* starling/_*.py*)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starling/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

add_custom_target(python_package)

# starling_module(NAME SOURCES ... USES ...) is the extension module starling._NAME, and the target python_NAME.
function(starling_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;USES")
  nanobind_add_module(python_${name} NB_SUPPRESS_WARNINGS ${module_SOURCES})
  target_compile_options(nanobind-static PRIVATE -Wno-shadow)
  target_link_libraries(python_${name} PRIVATE ${module_USES})
  set_target_properties(python_${name} PROPERTIES OUTPUT_NAME _${name} LIBRARY_OUTPUT_DIRECTORY ${package})
  set_target_properties(python_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(python_package python_${name})
  install(TARGETS python_${name} LIBRARY DESTINATION starling COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS bindings/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  get_filename_component(folder ${module} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

if(SKBUILD)
  install(TARGETS starling RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
