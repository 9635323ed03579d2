starling_layer(engine
  SOURCES advance.cpp atlas.cpp balance.cpp blocks.cpp bounds.cpp bucket.cpp calls.cpp cell_maker.cpp charts.cpp
          crate.cpp dataflow.cpp dataflow_log.cpp decomposition.cpp displacement.cpp faults.cpp frame.cpp gravity_stages.cpp halo.cpp
          hydro_stages.cpp logbook.cpp news.cpp physics.cpp saved_cells.cpp saved_state.cpp simulation.cpp
          smooth_fields.cpp sorting.cpp step_choice.cpp stepper.cpp summary.cpp sweep.cpp workload_file.cpp
  USES starling_comm starling_gravity starling_io starling_mesh starling_partition starling_potentials
       starling_sph starling_tasks)
