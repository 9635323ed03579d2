starling_module(simulation SOURCES module.cpp USES starling_app)
