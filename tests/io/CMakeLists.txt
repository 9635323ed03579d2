starling_test(io SOURCES output_times_test.cpp parameters_test.cpp units_test.cpp USES starling_io)
