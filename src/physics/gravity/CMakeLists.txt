starling_layer(gravity USES starling_fmm starling_time)
