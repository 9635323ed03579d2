starling_mpi_test(engine RANKS 3 SOURCES halo_test.cpp reach_test.cpp USES starling_engine)
