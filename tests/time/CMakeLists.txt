starling_test(time SOURCES cosmology_test.cpp time_test.cpp USES starling_time)
