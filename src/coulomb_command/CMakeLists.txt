starling_layer(coulomb_command SOURCES command.cpp files.cpp PRIVATE starling_cli starling_coulomb starling_io)
