starling_test(fmm SOURCES fmm_test.cpp USES starling_gravity)
