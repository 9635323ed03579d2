starling_mpi_test(mesh RANKS 1 2 5 SOURCES long_range_test.cpp windows_test.cpp USES starling_mesh)
