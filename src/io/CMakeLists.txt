starling_layer(io
  SOURCES cell_index.cpp checkpoint_file.cpp draft.cpp faults.cpp file_lock.cpp hdf5.cpp
          initial_geometry.cpp initial_header.cpp initial_labels.cpp initial_omissions.cpp initial_paths.cpp
          initial_files.cpp initial_matter.cpp initial_particles.cpp initial_scale.cpp initial_settings.cpp
          key_table.cpp keys.cpp logs.cpp output_list.cpp output_times.cpp parameter_syntax.cpp parameters.cpp particle_ids.cpp
          row_router.cpp selection.cpp set_aside.cpp snapshot.cpp snapshot_contents.cpp snapshot_fields.cpp
          snapshot_header.cpp snapshot_physics.cpp star_kernel.cpp statistics.cpp text.cpp text_file.cpp units.cpp
  USES starling_base starling_comm starling_time
  PRIVATE starling_about HDF5::HDF5 MPI::MPI_CXX)
