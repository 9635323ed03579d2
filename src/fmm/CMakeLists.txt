starling_layer(fmm SOURCES forest.cpp frontier.cpp traversal.cpp upward.cpp USES starling_space)
