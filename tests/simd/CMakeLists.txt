starling_test(simd SOURCES lanes_test.cpp USES starling_simd)
