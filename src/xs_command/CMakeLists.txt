starling_layer(xs_command
  SOURCES command.cpp flags.cpp reactor.cpp scoring.cpp table_file.cpp transport.cpp verification.cpp
  USES starling_xs
  PRIVATE starling_cli starling_comm starling_simd)
