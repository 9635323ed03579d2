starling_layer(time SOURCES timeline.cpp USES starling_base)
