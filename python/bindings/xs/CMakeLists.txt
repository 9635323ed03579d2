starling_module(xs SOURCES module.cpp USES starling_xs)
