starling_layer(cli
  SOURCES placement_options.cpp placement_report.cpp topology_command.cpp
  USES starling_tasks CLI11::CLI11)
