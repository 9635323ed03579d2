starling_layer(time SOURCES cosmology.cpp timeline.cpp USES starling_simd)
