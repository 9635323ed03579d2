starling_test(sph SOURCES loops_test.cpp USES starling_sph)
