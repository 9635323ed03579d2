starling_layer(fmm USES starling_space)
