starling_layer(app
  SOURCES box_limits.cpp checkpoints.cpp conservation.cpp console.cpp earlier_outputs.cpp cosmology_keys.cpp cpu_share.cpp effort_report.cpp foreign_keys.cpp group_output.cpp
          continuation.cpp
          memory_estimate.cpp model_command.cpp options.cpp outputs.cpp physics_keys.cpp potential_keys.cpp power_output.cpp
          restart_settings.cpp resumption.cpp run.cpp saved_run.cpp setup.cpp shell.cpp
          signals.cpp simulation_command.cpp trace.cpp
  USES starling_about starling_cli starling_engine starling_groups starling_io starling_model starling_numa starling_potentials starling_power
       starling_simd starling_tasks)
