starling_layer(galaxies USES starling_io starling_module)
