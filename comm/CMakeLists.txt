# A target that includes comm/native.hpp links MPI::MPI_CXX itself.
starling_layer(comm USES starling_base starling_tasks
  PRIVATE MPI::MPI_CXX)
