starling_layer(power USES starling_io starling_mesh)
