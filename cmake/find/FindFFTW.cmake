# Only the serial single-precision library is used.
include(${CMAKE_CURRENT_LIST_DIR}/plain_library.cmake)
starling_find_plain_library(FFTW fftw3.h fftw3f)
