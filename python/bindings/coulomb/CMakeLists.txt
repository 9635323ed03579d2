starling_module(coulomb SOURCES module.cpp USES starling_coulomb)
