# A target that includes comm/native.hpp links MPI::MPI_CXX itself.
starling_layer(comm
  SOURCES mailbox.cpp native.cpp session.cpp traffic.cpp watchdog.cpp world.cpp
  USES starling_base starling_tasks
  PRIVATE MPI::MPI_CXX)
