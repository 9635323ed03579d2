starling_test(xs SOURCES kernels_test.cpp USES starling_simd starling_xs_command)
