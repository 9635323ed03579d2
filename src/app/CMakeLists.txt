starling_layer(app
  SOURCES console.cpp cosmology_keys.cpp dump_command.cpp foreign_keys.cpp group_output.cpp memory_estimate.cpp
          options.cpp outputs.cpp physics_keys.cpp placement_options.cpp potential_keys.cpp power_output.cpp run.cpp
          setup.cpp topology_command.cpp
  USES starling_engine starling_groups starling_io starling_numa starling_potentials starling_power starling_simd
       starling_tasks
  PRIVATE CLI11::CLI11)

add_executable(starling main.cpp)
target_link_libraries(starling PRIVATE starling_app)
