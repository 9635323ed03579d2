starling_layer(potentials SOURCES centred.cpp planar.cpp profiles.cpp USES starling_base)
