starling_layer(about PRIVATE starling_simd CLI11::CLI11 HDF5::HDF5 MPI::MPI_CXX hwloc::hwloc metis::metis ${fftw_LIBRARY})
target_include_directories(starling_about SYSTEM PRIVATE ${fftw_INCLUDE_DIR})
