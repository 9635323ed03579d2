# Debian's FFTW ships no CMake package. Only its serial single-precision library is used.
find_path(fftw_INCLUDE_DIR fftw3.h REQUIRED)
find_library(fftw_LIBRARY fftw3f REQUIRED)

starling_layer(mesh USES starling_base starling_comm starling_simd starling_space starling_tasks
  PRIVATE ${fftw_LIBRARY})
target_include_directories(starling_mesh SYSTEM PRIVATE ${fftw_INCLUDE_DIR})
