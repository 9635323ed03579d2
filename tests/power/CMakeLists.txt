starling_mpi_test(power RANKS 1 2 5 SOURCES spectrum_test.cpp USES starling_power)
