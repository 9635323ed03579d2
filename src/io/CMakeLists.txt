starling_layer(io USES starling_comm starling_hydro
  PRIVATE starling_about HDF5::HDF5 MPI::MPI_CXX)
