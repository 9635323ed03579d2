starling_test(io SOURCES output_times_test.cpp parameters_test.cpp units_test.cpp USES starling_io)
starling_mpi_test(row_router RANKS 1 4 SOURCES row_router_test.cpp USES starling_io)
