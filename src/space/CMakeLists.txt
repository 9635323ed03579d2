starling_layer(space SOURCES cell_tree.cpp kd_order.cpp lists.cpp points.cpp regions.cpp search.cpp USES starling_simd)
