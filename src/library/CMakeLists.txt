# libstarling: all that include/starling declares.
add_library(library SHARED simulation.cpp task_graph.cpp)
add_library(Starling::starling ALIAS library)
target_link_libraries(library PRIVATE starling_app starling_tasks)
target_include_directories(library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(library PUBLIC cxx_std_20)
target_link_options(library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(library PROPERTIES
  OUTPUT_NAME starling EXPORT_NAME starling LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# These layers define their parts of the API themselves, and nothing here calls them.
foreach(layer IN ITEMS starling_coulomb starling_xs)
  target_sources(library PRIVATE $<TARGET_OBJECTS:${layer}>)
  target_link_libraries(library PRIVATE ${layer})
endforeach()
