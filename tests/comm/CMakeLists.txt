starling_test(comm_alone SOURCES bytes_test.cpp session_test.cpp USES starling_comm)
starling_mpi_test(comm RANKS 1 2 5 SOURCES mailbox_test.cpp world_test.cpp USES starling_comm MPI::MPI_CXX)
