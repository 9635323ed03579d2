if(TARGET starling_engine)
  starling_layer(app
    SOURCES console.cpp cosmology_keys.cpp foreign_keys.cpp options.cpp outputs.cpp physics_keys.cpp placement_options.cpp run.cpp
            setup.cpp topology_command.cpp
    USES starling_engine starling_io starling_numa starling_simd starling_tasks
    PRIVATE CLI11::CLI11)

  add_executable(starling main.cpp)
  target_link_libraries(starling PRIVATE starling_app)
endif()
