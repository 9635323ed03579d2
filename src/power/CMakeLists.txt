starling_layer(power
  SOURCES census.cpp files.cpp folded_field.cpp settings.cpp shells.cpp spectrum.cpp
  USES starling_io starling_mesh)
