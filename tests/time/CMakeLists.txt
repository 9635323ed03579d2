starling_test(time SOURCES time_test.cpp USES starling_time)
