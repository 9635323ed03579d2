starling_test(sph SOURCES loops_test.cpp view_test.cpp USES starling_sph)
