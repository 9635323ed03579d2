starling_layer(space USES starling_simd)
